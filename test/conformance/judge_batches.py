"""Judge models whose batch was freed, by ONNX's checker and by ONNX Runtime with its optimizer off and on.

Usage: judge_batches.py STATIC FREED [STATIC FREED ...]

Each freed model runs batches of several sizes, and must give what the static one gives for each entry. It prints a line
for each model that does not.
"""

import sys

import numpy as np
import onnx
import onnxruntime

LEVELS = onnxruntime.GraphOptimizationLevel


def session(path, level):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = level
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


def sample(port, index, random):
    if port.type == "tensor(float)":
        return random.standard_normal(port.shape, dtype=np.float32)
    if "mask" not in port.name:
        return random.integers(5, 500, port.shape)
    return np.broadcast_to(np.arange(port.shape[-1]) < port.shape[-1] - index, port.shape).astype(np.int64)


def judge(static, freed):
    onnx.checker.check_model(freed, full_check=True)
    random = np.random.default_rng(0)
    original = session(static, LEVELS.ORT_DISABLE_ALL)
    feeds = [{port.name: sample(port, index, random) for port in original.get_inputs()} for index in range(5)]
    expected = [np.concatenate(outputs) for outputs in zip(*(original.run(None, feed) for feed in feeds))]
    whole = {name: np.concatenate([feed[name] for feed in feeds]) for name in feeds[0]}
    for level in (LEVELS.ORT_DISABLE_ALL, LEVELS.ORT_ENABLE_ALL):
        result = session(freed, level)
        for size in (5, 1, 2):
            actual = result.run(None, {name: array[:size] for name, array in whole.items()})
            for was, now in zip(expected, actual, strict=True):
                np.testing.assert_allclose(now, was[:size], rtol=1e-3, atol=1e-3 * np.abs(was).max(), strict=True)


for static, freed in zip(sys.argv[1::2], sys.argv[2::2], strict=True):
    try:
        judge(static, freed)
    except Exception as error:
        print(f"{freed}: {' '.join(str(error).split())[:400]}")
