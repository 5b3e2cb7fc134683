"""Writes the tables of kernels of ONNX Runtime Web, as server/targets/generated/TARGET-kernels.ts.

    LAB/newest-onnx/bin/python scripts/generate-web-kernels.py LAB [wasm] [webgpu] [webgpu-native]

The registries are compiled into WebAssembly, so each is asked: about every operator, opset and combination of types, in
models of unconnected nodes. The release is the project's `onnxruntime-web`. The schemas are those of this Python's
`onnxruntime`, which must not be older.
"""

import functools
import importlib
import itertools
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from subprocess import PIPE

import onnx
from kernel_table import element_type, write
from onnx import helper

native = importlib.import_module("generate-runtime-kernels")
ROOT = Path(__file__).resolve().parent.parent
ABSENT = re.compile(r"Could not find an implementation|No Op registered|not a registered function")
NEWEST_IR = 13
# The runtime uses neither WebGPU provider for an older model.
OLDEST_GPU_OPSET = 7

# Inference needs these values. Any other required attribute gets a plain one of its kind.
ATTRIBUTES = {
    "BitShift": {"direction": "LEFT"},
    "Einsum": {"equation": "ij->ji"},
    "LinearAttention": {"update_rule": "linear"},
    "MatMulNBits": {"K": 16, "block_size": 16},
    "NGramHashMapping": {"max_ngram_size": 2},
    "PackedSparseAttentionIndexer": {"policy_mode": "qsa"},
    "SparseAttentionIndexer": {"policy_mode": "qsa"},
    "Split": {"num_outputs": 1},
    "VarlenNGramHashMapping": {"max_ngram_size": 2},
}
PLAIN = {"INT": 1, "INTS": [1, 1], "FLOAT": 1.0, "FLOATS": [1.0], "STRING": "", "STRINGS": ["a"]}
# These attributes choose the type of the output.
RETYPING = {"BitCast": "to", "Cast": "to", "ConstantOfShape": "value"}


class Build:
    def __init__(self, target, lab, folder):
        self.path = Path(folder) / "model.onnx"
        command = ["node", ROOT / "test/lab/web_placement.mjs", target, lab, "disabled"]
        environment = os.environ | {"LD_LIBRARY_PATH": f"{lab}/lavapipe/lib"}
        self.start = lambda: subprocess.Popen(command, stdin=PIPE, stdout=PIPE, text=True, env=environment)
        self.process = self.start()

    def ask(self, nodes, inputs, opsets):
        outputs = [onnx.ValueInfoProto(name=name) for node in nodes for name in node.output]
        imports = [helper.make_opsetid(*each) for each in ({"": 21} | opsets).items()]
        graph = helper.make_graph(nodes, "survey", inputs, outputs)
        onnx.save(helper.make_model(graph, opset_imports=imports, ir_version=NEWEST_IR), self.path)
        print(json.dumps({"path": str(self.path)}), file=self.process.stdin, flush=True)
        if line := self.process.stdout.readline():
            return json.loads(line)
        if self.process.wait() >= 0:
            sys.exit("The runtime did not start.")
        self.process = self.start()
        return {"error": "The runtime crashed."}

    def ask_about(self, schema, opset, bindings):
        calls = [call_of(schema, binding, f"n{index}") for index, binding in enumerate(bindings)]
        return self.ask([node for node, _ in calls], [each for _, inputs in calls for each in inputs], {schema.domain: opset})

    @functools.cache
    def knows(self, type_name):
        """A build may lack a type altogether, and then refuses every model that has it."""
        node = helper.make_node("Shape", ["x"], ["y"])
        return "lacking" in self.ask([node], [native.declared("x", type_name)], {"": 25})

    def newest_opset(self):
        node, inputs = helper.make_node("Identity", ["x"], ["y"]), [native.declared("x", native.FLOAT)]
        return next(opset for opset in itertools.count(21) if "error" in self.ask([node], inputs, {"": opset + 1}))


def tensor_types(types):
    return sorted(each for each in types if each.startswith("tensor(") and "complex" not in each)


def chosen_variables(schema):
    """The type variables that a call can choose, with the tensor types of each."""
    used = {formal.typeStr for formal in [*schema.inputs, *(schema.outputs if schema.name in RETYPING else [])]}
    variables = {name: tensor_types(types) for name, types in native.variables_of(schema).items() if name in used}
    return {name: types for name, types in variables.items() if types}


def attributes_of(schema, binding, name):
    required = {key: spec.type.name for key, spec in schema.attributes.items() if spec.required}
    attributes = {key: PLAIN[kind] for key, kind in required.items() if kind in PLAIN}
    attributes |= {key: value for key, value in ATTRIBUTES.get(schema.name, {}).items() if key in schema.attributes}
    if schema.name == "If":
        for key in required:
            constant = helper.make_node("Constant", [], [name + key], value=helper.make_tensor("", 1, [], [0]))
            attributes[key] = helper.make_graph([constant], key, [], [native.declared(name + key, native.FLOAT)])
    if schema.name in RETYPING and schema.attributes[RETYPING[schema.name]].type.name != "STRING":
        code = onnx.TensorProto.DataType.Value(element_type(binding[schema.outputs[0].typeStr]).upper())
        attributes[RETYPING[schema.name]] = onnx.TensorProto(data_type=code, dims=[1], raw_data=bytes(8)) if schema.name == "ConstantOfShape" else code
    return attributes


def call_of(schema, binding, name):
    """A node with these types, and its inputs. It has an optional input only where that brings in a variable."""
    inputs, seen = [], set()
    shapes = native.SHAPES.get(schema.name, []) if schema.domain == "" else []
    for index, formal in enumerate(schema.inputs):
        is_given = formal.option.name != "Optional" or formal.typeStr in binding.keys() - seen
        shape = shapes[index] if index < len(shapes) else None
        inputs.append(native.declared(f"{name}x{index}", binding.get(formal.typeStr, formal.typeStr), shape) if is_given else None)
        seen.add(formal.typeStr)
    while inputs and inputs[-1] is None:
        inputs.pop()
    outputs = [f"{name}y{index}" for index in range(2 if schema.name == "EmbedLayerNormalization" else max(1, schema.min_output))]
    names = [each.name if each else "" for each in inputs]
    node = helper.make_node(schema.name, names, outputs, name, domain=schema.domain, **attributes_of(schema, binding, name))
    return node, [each for each in inputs if each]


def bindings_of(variables):
    return [dict(zip(variables, choice)) for choice in itertools.product(*variables.values())]


def by_halves(bindings, decide):
    """`decide` gives those of some bindings that have a kernel, or None if a fault of one hides the others."""
    found = decide(bindings) if bindings else []
    if found is not None or len(bindings) == 1:
        return found or []
    middle = len(bindings) // 2
    return by_halves(bindings[:middle], decide) + by_halves(bindings[middle:], decide)


def gpu_kernels(build, schema, opset):
    """The provider logs each node for which it has no kernel."""
    errors = []

    def decide(bindings):
        answer = build.ask_about(schema, opset, bindings)
        errors.append(None if "lacking" in answer else answer["error"])
        if "lacking" not in answer:
            return [] if ABSENT.search(answer["error"]) or "crashed" in answer["error"] else None
        lacking = set(answer["lacking"])
        return [each for index, each in enumerate(bindings) if f"n{index}" not in lacking]

    variables = {name: [each for each in types if build.knows(each)] for name, types in chosen_variables(schema).items()}
    found = by_halves(bindings_of(variables), decide)
    if errors and all(errors) and not ABSENT.search(errors[-1]):
        print(f"No valid call of {schema.name} at opset {opset}: {errors[-1][-150:]}", file=sys.stderr)
    kernels = native.merged([{name: {each} for name, each in binding.items()} for binding in found])
    return [{name: {*types} for name, types in kernel.items() if types != chosen_variables(schema)[name]} for kernel in kernels]


def cpu_kernels(build, schema, opset, of_native):
    """The native CPU's kernels, less those for which loading fails for want of a kernel."""

    def decide(bindings):
        is_absent = ABSENT.search(build.ask_about(schema, opset, bindings).get("error", ""))
        return None if is_absent else bindings

    variables, kernels = chosen_variables(schema), []
    for kernel in of_native:
        tried = {name: tensor_types(kernel.get(name, types)) for name, types in variables.items()}
        if not all(tried.values()) or kernel == {} or not can_call(schema):
            kernels.append(kernel)
            continue
        for binding in by_halves(bindings_of(tried), decide):
            kernels.append({name: {binding[name]} if name in binding else types for name, types in kernel.items()})
    return kernels


def can_call(schema):
    """Whether `call_of` can give each required input a type."""
    chosen = chosen_variables(schema)
    typed = all(f.typeStr in chosen or f.typeStr.startswith("tensor(") for f in schema.inputs if f.option.name != "Optional")
    return typed and schema.name not in ("Loop", "Scan")


def survey(target, build):
    newest = build.newest_opset()
    registry = native.registry()
    operators, asked = defaultdict(dict), {}
    for name, opset, schema in native.schemas_by_opset(newest):
        if schema.domain not in ("", "com.microsoft", *(["ai.onnx.ml"] if target == "wasm" else [])):
            continue
        if target != "wasm" and schema.domain == "" and opset < OLDEST_GPU_OPSET:
            continue
        # Only what the runtime expands can differ between two opsets that share a schema.
        key = (name, opset if target == "wasm" and native.is_function(schema) else schema.since_version)
        if key not in asked and target == "wasm":
            asked[key] = cpu_kernels(build, schema, opset, native.kernels_of(schema, opset, registry))
        elif key not in asked:
            asked[key] = gpu_kernels(build, schema, opset) if can_call(schema) and schema.name != "Constant" else []
        if asked[key]:
            operators[name][opset] = native.as_rows(schema, asked[key])
    release = json.loads((ROOT / "node_modules/onnxruntime-web/package.json").read_text())["version"]
    return {"release": release, "newestOpset": newest, "operators": operators}


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    native.import_runtime()
    for target in sys.argv[2:] or ["wasm", "webgpu", "webgpu-native"]:
        with tempfile.TemporaryDirectory() as folder:
            build = Build(target, sys.argv[1], folder)
            write(ROOT / f"server/targets/generated/{target}-kernels.ts", __file__, [survey(target, build)])
            build.process.communicate()
