"""Changes one size, rank or integer at a time in models of one node, and notes what ONNX Runtime makes of each.

Reads {"folder", "backend": [paths], "texts": [models], "share"} and writes the changed models into the folder.
Prints a list of {"path", "operator", "change", "outcome"}, where the outcome is "runs", "fails" or "unloadable".
"""

import json
import os
import random
import sys
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import onnxruntime as ort
from onnx import helper, numpy_helper
from sandbox import open_session, steps_passed

OUTCOMES = ["unloadable", "fails", "runs"]
OLDER_OPSETS = [9, 11, 13, 18]
VARIANTS_PER_OPERATOR = 3
LARGEST_CONSTANT = 8


def build(case, types=None):
    node, opset, arrays, constants = case
    inputs = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(array.dtype), array.shape)
        for name, array in arrays.items()
        if name not in constants
    ]
    stored = [numpy_helper.from_array(arrays[name], name) for name in constants]
    outputs = [helper.make_value_info(name, (types or {}).get(name, onnx.TypeProto())) for name in node.output if name]
    imports = [helper.make_opsetid(domain, version) for domain, version in {"": 21, node.domain: opset}.items()]
    return helper.make_model(helper.make_graph([node], "g", inputs, outputs, stored), opset_imports=imports, ir_version=10)


def output_types(case):
    """Real models declare these, and a runtime forgives more then."""
    outputs = [each for each in open_session(build(case).SerializeToString()).get_outputs() if each.type.startswith("tensor(")]
    codes = {each.name: onnx.TensorProto.DataType.Value(each.type[len("tensor(") : -1].upper()) for each in outputs}
    return {name: helper.make_tensor_type_proto(code, None) for name, code in codes.items()}


def outcomes_of(cases, types=None):
    def load_and_run(case):
        _, _, arrays, constants = case
        yield (session := open_session(build(case, types).SerializeToString()))
        yield session.run(None, {name: array for name, array in arrays.items() if name not in constants})

    return [OUTCOMES[steps] for steps in steps_passed(cases, load_and_run)]


def runs(case):
    return outcomes_of([case]) == ["runs"]


def backend_cases(paths):
    """For each operator, the tests that differ most in their inputs and attributes."""
    found = {}
    for path in paths:
        model = onnx.load(path)
        if len(model.graph.node) != 1 or model.graph.initializer or model.graph.node[0].domain not in ("", "ai.onnx.ml"):
            continue
        if not all(each.type.HasField("tensor_type") for each in model.graph.input):
            continue
        [node] = model.graph.node
        files = [Path(path).parent / f"test_data_set_0/input_{index}.pb" for index in range(len(model.graph.input))]
        arrays = {each.name: numpy_helper.to_array(onnx.load_tensor(file)) for each, file in zip(model.graph.input, files)}
        if any(array.size == 0 or array.size > 100_000 or array.dtype.kind == "V" for array in arrays.values()):
            continue
        traits = {*(each.name for each in node.attribute), *(index for index, name in enumerate(node.input) if name)}
        constants = [name for name, array in arrays.items() if is_parameter(node, name, array)]
        opset = next(each.version for each in model.opset_import if each.domain == node.domain)
        found.setdefault(node.op_type, []).append((traits, (node, min(opset, 24), arrays, constants)))
    for variants in found.values():
        seen, count = set(), 0
        for traits, case in sorted(variants, key=lambda variant: -len(variant[0])):
            if count < VARIANTS_PER_OPERATOR and (count == 0 or traits - seen) and runs(case):
                seen, count = seen | traits, count + 1
                yield case
                yield from older_versions(case) if count == 1 else []


def is_parameter(node, name, array):
    is_list = array.ndim <= 1 and array.size <= LARGEST_CONSTANT
    return is_list and (array.dtype.kind == "i" or (array.dtype.kind == "f" and name != node.input[0]))


def older_versions(case):
    node, opset, *rest = case
    versions = {onnx.defs.get_schema(node.op_type, opset, node.domain).since_version}
    for older in OLDER_OPSETS:
        if node.domain == "" and older < opset and onnx.defs.has(node.op_type, older):
            version = onnx.defs.get_schema(node.op_type, older).since_version
            if version not in versions and runs((node, older, *rest)):
                versions.add(version)
                yield (node, older, *rest)


def text_case(text):
    model = onnx.parser.parse_model(text)
    [node] = model.graph.node
    arrays = {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    constants = list(arrays)
    for each in model.graph.input:
        kind = each.type.tensor_type
        dtype = helper.tensor_dtype_to_np_dtype(kind.elem_type)
        arrays[each.name] = np.full([dim.dim_value for dim in kind.shape.dim], int(dtype.kind == "f"), dtype)
    case = (node, next(each.version for each in model.opset_import if each.domain == node.domain), arrays, constants)
    return case


def other_shapes(shape):
    for axis, size in enumerate(shape):
        for other in {size + 1, 1} - {size}:
            yield (*shape[:axis], other, *shape[axis + 1 :])
    yield from {(1, *shape), (*shape, 2), shape[1:], shape[-1:], ()} - {shape}


def other_lists(numbers):
    for index in sorted({0, len(numbers) - 1}):
        for other in sorted({0, -1, numbers[index] + 1, numbers[-1], 9, -9} - {numbers[index]}):
            yield [*numbers[:index], other, *numbers[index + 1 :]]


def changes(case):
    node, opset, arrays, constants = case
    for name, array in arrays.items():
        others = [np.resize(array, shape) for shape in other_shapes(array.shape)]
        if name in constants and array.dtype.kind in "if" and 0 < array.size <= LARGEST_CONSTANT:
            lists = other_lists(array.ravel().tolist())
            others += [np.array(numbers).astype(array.dtype).reshape(array.shape) for numbers in lists]
        for other in others:
            what = other.tolist() if other.shape == array.shape else f"of shape {list(other.shape)}"
            change = f"input {list(node.input).index(name)} {what}"
            yield change, (node, opset, {**arrays, name: other}, constants)
    for index, attribute in enumerate(node.attribute):
        value = helper.get_attribute_value(attribute)
        if attribute.type == attribute.INT and attribute.name not in ("to", "dtype", "output_dtype", "output_datatype"):
            values = [numbers[0] for numbers in other_lists([value])]
        elif attribute.type in (attribute.INTS, attribute.FLOATS, attribute.STRINGS) and value:
            values = [[*value, value[-1]], value[1:], *(other_lists(value) if attribute.type == attribute.INTS else [])]
        else:
            continue
        for other in (each for each in values if each != []):
            changed = onnx.NodeProto()
            changed.CopyFrom(node)
            changed.attribute[index].CopyFrom(helper.make_attribute(attribute.name, other))
            yield f"{attribute.name} = {other}", (changed, opset, arrays, constants)


def main():
    request = json.load(sys.stdin)
    chance = random.Random(0)
    results = []
    ort.set_default_logger_severity(4)
    for case in [*map(text_case, request["texts"]), *backend_cases(request["backend"])]:
        tried = [("none", case), *(each for each in changes(case) if chance.random() < request["share"])]
        types = output_types(case) if len(tried) > 1 else None
        for (change, changed), outcome in zip(tried, outcomes_of([changed for _, changed in tried], types)):
            path = os.path.join(request["folder"], f"{len(results)}.onnx")
            onnx.save(build(changed, types), path)
            operator = f"{case[0].domain} {case[0].op_type} {case[1]}".strip()
            results.append({"path": path, "operator": operator, "change": change, "outcome": outcome})
    print(json.dumps(results))


main()
