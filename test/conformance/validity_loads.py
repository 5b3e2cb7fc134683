"""Reads a JSON list of model paths, and prints the list of those that ONNX Runtime loads."""

import json
import os
import signal
import sys
from pathlib import Path

import onnx.parser
import onnxruntime as ort


def loads(path):
    source = onnx.parser.parse_model(Path(path).read_text()).SerializeToString() if path.endswith(".onnxtxt") else path
    # Some broken models crash the runtime, so each gets a process.
    child = os.fork()
    if child == 0:
        status = 1
        try:
            signal.alarm(20)
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
            options = ort.SessionOptions()
            options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
            options.intra_op_num_threads = 1
            ort.InferenceSession(source, options)
            status = 0
        finally:
            os._exit(status)
    return os.waitpid(child, 0)[1] == 0


print(json.dumps([path for path in json.load(sys.stdin) if loads(path)]))
