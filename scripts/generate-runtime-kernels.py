"""Writes server/ops/generated/runtime-kernels.ts: the operators, opsets and types that ONNX Runtime runs on the CPU.

    python scripts/generate-runtime-kernels.py OLDEST/bin/python NEWEST/bin/python

Each argument is a Python with `onnx` and one release of `onnxruntime`: the oldest that we support, and the newest.
Kernels come from the runtime's registry. An operator that ONNX defines by a function also runs wherever the runtime
can expand it, which is found by loading a model of one node.
"""

import itertools
import json
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

from kernel_table import compact, element_type, write

TARGET = Path(__file__).resolve().parent.parent / "server/ops/generated/runtime-kernels.ts"
UNBOUNDED = 2**31 - 1
OLDEST_OPSET = 7
FLOAT, HALF = "tensor(float)", "tensor(float16)"

# The runtime expands some functions only if these suit the operator. Other inputs need no shape.
SHAPES = {
    "AffineGrid": [[1, 2, 3], [4]],
    "Attention": [[1, 2, 2, 2]] * 3,
    "CausalConvWithState": [[1, 2, 2], [2, 1, 2]],
    "CenterCropPad": [[2, 2], [2]],
    "GroupNormalization": [[1, 1, 2], [1], [1]],
    "LayerNormalization": [[2, 2], [2]],
    "LinearAttention": [[1, 2, 2]] * 3,
    "NegativeLogLikelihoodLoss": [[2, 2], [2]],
    "RMSNormalization": [[2, 2], [2]],
    "RotaryEmbedding": [[1, 2, 2, 2], [1, 2, 1], [1, 2, 1]],
    "SoftmaxCrossEntropyLoss": [[2, 2], [2]],
}


def loads(node, inputs, opset):
    graph = helper.make_graph([node], "probe", inputs, [onnx.ValueInfoProto(name=name) for name in node.output])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=10)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    try:
        onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"], enable_fallback=False)
    except Exception:
        return False
    return True


def declared(name, type_name, shape=None):
    code = onnx.TensorProto.DataType.Value(element_type(type_name).upper())
    return helper.make_tensor_value_info(name, code, shape)


def variables_of(schema):
    return {each.type_param_str: set(each.allowed_type_strs) for each in schema.type_constraints}


def registered(schema, kernels):
    """The types that each kernel takes. A kernel with no last version serves only the schema that it was made for."""
    variables, since = variables_of(schema), schema.since_version
    of_inputs = {formal.typeStr for formal in schema.inputs}
    aliases = {formal.name: formal.typeStr for formal in [*schema.inputs, *schema.outputs]}
    for kernel in kernels:
        first, last = kernel.version_range
        if first != since and not first < since <= last < UNBOUNDED:
            continue
        types = {}
        for name, listed in kernel.type_constraints.items():
            variable = name if name in variables else aliases.get(name)
            if variable in variables:
                # The runtime casts float16 inputs to float where only that has a kernel.
                by_casting = {HALF} if FLOAT in listed and variable in of_inputs else set()
                types[variable] = ({*listed} | by_casting) & variables[variable]
        if all(types.values()):
            yield types


def expanded(schema, opset, kernels):
    """The types of the required inputs, beyond those of `kernels`, with which the operator's function loads."""
    formals = schema.inputs[: schema.min_input]
    variables = {name: types for name, types in variables_of(schema).items() if any(f.typeStr == name for f in formals)}
    attributes = {name: 1 for name, spec in schema.attributes.items() if spec.required}
    if schema.name == "LinearAttention":
        attributes["update_rule"] = "linear"
    names = [f"x{index}" for index in range(len(formals))]
    node = helper.make_node(schema.name, names, [f"y{index}" for index in range(schema.min_output)], **attributes)
    shapes = SHAPES.get(schema.name, [None] * len(formals))
    for choice in itertools.product(*map(sorted, variables.values())):
        bound = dict(zip(variables, choice))
        if any(all(bound[name] in kernel.get(name, types) for name, types in variables.items()) for kernel in kernels):
            continue
        inputs = [declared(name, bound.get(f.typeStr, f.typeStr), shape) for name, f, shape in zip(names, formals, shapes)]
        if loads(node, inputs, opset):
            yield {name: {type_name} for name, type_name in bound.items()}


def merged(kernels):
    """The same combinations of types, with kernels joined that differ in one variable."""
    for variable in sorted({name for kernel in kernels for name in kernel}):
        groups = {}
        for kernel in kernels:
            others = compact([variable in kernel, sorted((k, sorted(v)) for k, v in kernel.items() if k != variable)])
            group = groups.setdefault(others, dict(kernel))
            if variable in kernel:
                group[variable] = group[variable] | kernel[variable]
        kernels = list(groups.values())
    return sorted(({name: sorted(types) for name, types in sorted(kernel.items())} for kernel in kernels), key=compact)


def by_position(schema, types):
    """Names each type variable by the first input that has it, because we have no schemas of the runtime's operators."""
    variables = [formal.typeStr for formal in schema.inputs]
    return {str(variables.index(name)): listed for name, listed in types.items() if name in variables}


def other_operators(standard_opsets):
    """The kernels of operators that ONNX's standard domain lacks, by the operator's full name and its domain's opset."""
    registry, versions = defaultdict(list), defaultdict(list)
    for kernel in state.get_all_opkernel_def():
        if kernel.provider == "CPUExecutionProvider" and (kernel.domain or not onnx.defs.has(kernel.op_name)):
            registry[kernel.domain, kernel.op_name].append(kernel)
    for schema in sorted(state.get_all_operator_schema(), key=lambda each: each.since_version):
        versions[schema.domain, schema.name].append(schema)
    operators = defaultdict(dict)
    for (domain, name), kernels in registry.items():
        newest = max(schemas[-1].since_version for (other, _), schemas in versions.items() if other == domain and schemas)
        for opset in range(1, newest + 1) if domain else standard_opsets:
            schema = next((each for each in reversed(versions[domain, name]) if each.since_version <= opset), None)
            if schema and not schema.deprecated:
                by_inputs = [by_position(schema, kernel) for kernel in registered(schema, kernels)]
                operators[f"{domain}.{name}".lstrip(".")][opset] = merged(by_inputs)
    return operators


def survey():
    """What the installed runtime runs, by operator and opset."""
    onnxruntime.set_default_logger_severity(4)
    identity, x = helper.make_node("Identity", ["x"], ["y"]), [declared("x", FLOAT)]
    opsets = list(itertools.takewhile(lambda opset: loads(identity, x, opset), itertools.count(OLDEST_OPSET)))
    registry, versions = defaultdict(list), defaultdict(list)
    for kernel in state.get_all_opkernel_def():
        if kernel.provider == "CPUExecutionProvider" and kernel.domain == "":
            registry[kernel.op_name].append(kernel)
    for schema in sorted(state.get_all_operator_schema(), key=lambda each: each.since_version):
        if schema.domain == "" and onnx.defs.has(schema.name):
            versions[schema.name].append(schema)
    functions = {
        schema.name
        for schema in onnx.defs.get_all_schemas_with_history()
        if schema.has_function or schema.has_context_dependent_function
    }
    operators = other_operators(opsets)
    for (name, schemas), opset in itertools.product(versions.items(), opsets):
        schema = next((each for each in reversed(schemas) if each.since_version <= opset), None)
        if schema is None or schema.deprecated:
            continue
        # A Constant becomes an initializer, and a SequenceMap becomes a Loop, whatever their types.
        kernels = [{}] if name in ("Constant", "SequenceMap") else list(registered(schema, registry[name]))
        if name in functions and {} not in kernels:
            kernels += list(expanded(schema, opset, kernels))
        operators[name][opset] = merged(kernels)
    release = ".".join(onnxruntime.__version__.split(".")[:2])
    return {"release": release, "newestOpset": opsets[-1], "operators": operators}


if __name__ == "__main__":
    if sys.argv[1:] == ["--survey"]:
        import onnx
        import onnxruntime
        from onnx import helper
        from onnxruntime.capi import _pybind_state as state

        print(compact(survey()))
    else:
        write(TARGET, __file__, [json.loads(subprocess.check_output([python, __file__, "--survey"])) for python in sys.argv[1:]])
