"""Reads [before, after, inputs], checks the quantized model with ONNX, and prints how it fares in ONNX Runtime."""

import json
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

before, after, inputs = json.load(sys.stdin)
onnx.checker.check_model(after, full_check=True)
optimized = Path(after).with_suffix(".optimized.onnx")


def run(path):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    if path == after:
        options.optimized_model_filepath = str(optimized)
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"]).run(None, dict(np.load(inputs)))


def largest_pair(graph):
    """Without VNNI, the sum of two neighbouring weights times 255 has to fit into 16 bits."""
    read = {node.input[1] for node in graph.node if node.op_type == "MatMulInteger"}
    weights = [onnx.numpy_helper.to_array(each).astype(int) for each in graph.initializer if each.name in read]
    return max((int(abs(each[:-1:2] + each[1::2]).max()) for each in weights), default=0)


sqnr = min(10 * np.log10(np.square(x).sum() / np.square(y - x).sum()) for x, y in zip(run(before), run(after)))
operators = sorted({node.op_type for node in onnx.load(optimized).graph.node})
print(json.dumps({"sqnr": float(sqnr), "operators": operators, "largestPair": largest_pair(onnx.load(after).graph)}))
