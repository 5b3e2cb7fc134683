"""Writes server/ops/generated/runtime-kernels.ts: the operators, opsets and types that ONNX Runtime runs on the CPU.

    python scripts/generate-runtime-kernels.py OLDEST/bin/python NEWEST/bin/python

Each argument is a Python with `onnx` and one release of `onnxruntime`: the oldest that we support, and the newest.
Kernels come from the runtime's registry. An operator that ONNX defines by a function also runs wherever the runtime
can expand it, which is found by loading a model of one node.
"""

import functools
import itertools
import json
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

from kernel_table import compact, element_type, write

TARGET = Path(__file__).resolve().parent.parent / "server/ops/generated/runtime-kernels.ts"
UNBOUNDED = 2**31 - 1
FLOAT, HALF = "tensor(float)", "tensor(float16)"

# The runtime expands some functions only if these suit the operator. Other inputs need no shape.
SHAPES = {
    "AffineGrid": [[1, 2, 3], [4]],
    "Attention": [[1, 2, 2, 2]] * 3,
    "CausalConvWithState": [[1, 2, 2], [2, 1, 2]],
    "CenterCropPad": [[2, 2], [2]],
    "Clip": [[2], [], []],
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
            # It changes a `dtype` of float16 too, where it casts the input.
            if "dtype" in schema.attributes and of_inputs and all(FLOAT in each for each in types.values()):
                yield {variable: {HALF} for variable in types}


def expanded(schema, opset, kernels):
    """The types of the required inputs, beyond those of `kernels`, with which the operator's function loads."""
    formals = schema.inputs[: max(schema.min_input, len(SHAPES.get(schema.name, [])))]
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


def as_rows(schema, kernels):
    is_standard = schema.domain == "" and onnx.defs.has(schema.name)
    return merged(kernels if is_standard else [by_position(schema, kernel) for kernel in kernels])


def registry():
    kernels = defaultdict(list)
    for kernel in state.get_all_opkernel_def():
        if kernel.provider == "CPUExecutionProvider":
            kernels[kernel.domain, kernel.op_name].append(kernel)
    return kernels


def schemas_by_opset(newest_standard):
    """Each operator's full name, with each opset of its domain and the schema that holds there."""
    versions, newest = defaultdict(list), {}
    for schema in sorted(state.get_all_operator_schema(), key=lambda each: each.since_version):
        versions[schema.domain, schema.name].append(schema)
        newest[schema.domain] = schema.since_version
    for (domain, name), schemas in sorted(versions.items()):
        for opset in range(1, 1 + (newest[domain] if domain else newest_standard)):
            schema = next((each for each in reversed(schemas) if each.since_version <= opset), None)
            if schema and not schema.deprecated:
                yield f"{domain}.{name}".lstrip("."), opset, schema


@functools.cache
def function_names():
    schemas = onnx.defs.get_all_schemas_with_history()
    return {each.name for each in schemas if each.has_function or each.has_context_dependent_function}


def is_function(schema):
    return schema.domain == "" and schema.name in function_names()


def kernels_of(schema, opset, kernels_by_operator):
    # A Constant becomes an initializer, and a SequenceMap becomes a Loop, whatever their types.
    if schema.domain == "" and schema.name in ("Constant", "SequenceMap"):
        return [{}]
    kernels = list(registered(schema, kernels_by_operator[schema.domain, schema.name]))
    return kernels + list(expanded(schema, opset, kernels)) if is_function(schema) and {} not in kernels else kernels


def survey():
    """What the installed runtime runs, by operator and opset."""
    identity, x = helper.make_node("Identity", ["x"], ["y"]), [declared("x", FLOAT)]
    newest = next(opset for opset in itertools.count(21) if not loads(identity, x, opset + 1))
    kernels_by_operator, operators = registry(), defaultdict(dict)
    for name, opset, schema in schemas_by_opset(newest):
        if kernels := kernels_of(schema, opset, kernels_by_operator):
            operators[name][opset] = as_rows(schema, kernels)
    release = ".".join(onnxruntime.__version__.split(".")[:2])
    return {"release": release, "newestOpset": newest, "operators": operators}


def import_runtime():
    """The Python that joins the surveys needs none of these."""
    global onnx, onnxruntime, helper, state
    import onnx
    import onnxruntime
    from onnx import helper
    from onnxruntime.capi import _pybind_state as state

    onnxruntime.set_default_logger_severity(4)


if __name__ == "__main__":
    if sys.argv[1:] == ["--survey"]:
        import_runtime()
        print(compact(survey()))
    else:
        write(TARGET, __file__, [json.loads(subprocess.check_output([python, __file__, "--survey"])) for python in sys.argv[1:]])
