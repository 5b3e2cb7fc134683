"""Reads [job, pairs]. "write" saves the first model of each pair as the second, in the form that its ending names.
"compare" prints the pairs that ONNX does not load as the very same message."""

import json
import sys

import onnx


def difference(original, other):
    try:
        first, second = (onnx.load(path).SerializeToString() for path in (original, other))
    except Exception as error:
        return f"{other} from {original}: {str(error)[:300]}"
    return None if first == second else f"{other} differs from {original}"


def write(original, other):
    onnx.save(onnx.load(original), other)


job, pairs = json.load(sys.stdin)
action = {"write": write, "compare": difference}[job]
print(json.dumps([found for pair in pairs if (found := action(*pair))]))
