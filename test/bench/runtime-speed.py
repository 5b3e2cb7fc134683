"""Usage: runtime-speed.py BEFORE AFTER SAMPLE ... Prints the medians, in seconds, of each pair's runs in ONNX Runtime."""

import json
import statistics
import sys
import time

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


def medians(before: str, after: str, sample: str) -> list[float]:
    feed = dict(np.load(sample))
    sessions = [session(before), session(after)]
    runs = [[seconds(each, feed) for each in sessions] for _ in range(RUNS + 2)]
    return [statistics.median(times) for times in zip(*runs[2:], strict=True)]


print(json.dumps([medians(*sys.argv[start : start + 3]) for start in range(1, len(sys.argv), 3)]))
