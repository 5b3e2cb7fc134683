"""Print the median CPU time of a run of each model, in ms. The models take turns, so that load affects them alike.

Usage: recompute_time.py INPUTS.npz MODEL.onnx...
"""

import statistics
import sys
import time

import numpy as np
import onnxruntime

WARM_UP, ROUNDS = 2, 7

options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1  # An idle thread spins, and that would count as CPU time.
options.log_severity_level = 3
feed = dict(np.load(sys.argv[1]))
runners = [onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"]) for path in sys.argv[2:]]


def milliseconds(runner: onnxruntime.InferenceSession) -> float:
    start = time.process_time()
    runner.run(None, feed)
    return 1000 * (time.process_time() - start)


rounds = [[milliseconds(runner) for runner in runners] for _ in range(WARM_UP + ROUNDS)]
print(", ".join(str(round(statistics.median(times))) for times in zip(*rounds[WARM_UP:])))
