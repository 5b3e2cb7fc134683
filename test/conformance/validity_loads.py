"""Reads a JSON list of model paths, and prints the list of those that ONNX Runtime loads."""

import json
import sys
from pathlib import Path

import onnx.parser
from sandbox import open_session, steps_passed


def source_of(path):
    return onnx.parser.parse_model(Path(path).read_text()).SerializeToString() if path.endswith(".onnxtxt") else path


def load(source):
    yield open_session(source)


paths = json.load(sys.stdin)
print(json.dumps([path for path, loaded in zip(paths, steps_passed([*map(source_of, paths)], load)) if loaded]))
