"""Usage: runtime-speed.py BEFORE AFTER ... Prints the medians, in seconds, of each pair's runs in ONNX Runtime."""

import json
import statistics
import sys
import time
from pathlib import Path

import numpy as np
import onnxruntime

RUNS = 20


def session(path: str) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


def seconds(model: onnxruntime.InferenceSession, feed: dict) -> float:
    # CPU time, which on one thread is the wall time less what other processes take.
    start = time.process_time()
    model.run(None, feed)
    return time.process_time() - start


def medians(before: str, after: str) -> list[float]:
    feed = dict(np.load(Path(before).with_suffix(".inputs.npz")))
    sessions = [session(before), session(after)]
    runs = [[seconds(each, feed) for each in sessions] for _ in range(RUNS + 2)]
    return [statistics.median(times) for times in zip(*runs[2:], strict=True)]


print(json.dumps([medians(*pair) for pair in zip(sys.argv[1::2], sys.argv[2::2], strict=True)]))
