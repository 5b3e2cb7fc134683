"""Reads paths, and prints those that ONNX Runtime cannot load at its default options, reading data files itself."""

import json
import sys

import onnxruntime

onnxruntime.set_default_logger_severity(4)
failures = []
for path in json.load(sys.stdin):
    try:
        onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    except Exception as error:
        failures.append(f"{path}: {str(error)[:300]}")
print(json.dumps(failures))
