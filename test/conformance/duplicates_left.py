"""Reads paths, and prints the groups of equal constants that each model still has within one graph or function."""

import json
import sys
from collections import defaultdict

import numpy as np
import onnx
from onnx import helper, numpy_helper


def constants(body):
    for tensor in getattr(body, "initializer", []):
        yield tensor.name, numpy_helper.to_array(tensor)
    for node in body.node:
        for attribute in node.attribute:
            if attribute.HasField("g"):
                # A branch has to define what it returns.
                returned = {value.name for value in attribute.g.output}
                yield from ((name, array) for name, array in constants(attribute.g) if name not in returned)
            elif node.op_type == "Constant" and not attribute.ref_attr_name:
                value = helper.get_attribute_value(attribute)
                dtype = np.float32 if "float" in attribute.name else np.int64
                yield node.output[0], numpy_helper.to_array(value) if attribute.name == "value" else np.array(value, dtype)


def duplicates(path):
    model = onnx.load(path)
    for body in [model.graph, *model.functions]:
        groups = defaultdict(list)
        for name, array in constants(body):
            groups[array.dtype, array.shape, array.tobytes()].append(name)
        yield from (f"{path}: {names}" for names in groups.values() if len(names) > 1)


print(json.dumps([group for path in json.load(sys.stdin) for group in duplicates(path)]))
