"""Reads [original, other, drops_notes] triples, and prints those in which the two models differ in meaning.

A text file is read by ONNX's own parser. With drops_notes, what text cannot hold is left out of the comparison.
"""

import filecmp
import json
import re
import sys
from functools import lru_cache
from pathlib import Path

import onnx
from google.protobuf.message import Message
from onnx import numpy_helper

NOTES = {"doc_string", "metadata_props"}
DATA = {"raw_data", "float_data", "int32_data", "int64_data", "uint64_data", "double_data", "data_location"}


def load(path):
    if not path.endswith(".onnxtxt"):
        return onnx.load(path)
    model = onnx.parser.parse_model(Path(path).read_bytes().decode())
    onnx.load_external_data_for_model(model, str(Path(path).parent))
    return model


def meaning(message, drops_notes, in_attribute=False):
    """The set fields as plain data. An empty string counts as absent, and a tensor's encoding does not count."""
    fields = {}
    for field, value in message.ListFields():
        if drops_notes and field.name in NOTES and not isinstance(message, onnx.ModelProto):
            continue
        if value == "" or (field.name == "model_version" and value == 0):
            continue
        items = [value] if isinstance(value, (Message, str, bytes, int, float)) else value
        inner = isinstance(message, onnx.AttributeProto)
        fields[field.name] = [meaning(item, drops_notes, inner) if isinstance(item, Message) else repr(item) for item in items]
    if isinstance(message, onnx.TensorProto) and message.data_type != onnx.TensorProto.STRING:
        fields = {name: value for name, value in fields.items() if name not in DATA}
        fields["bytes"] = numpy_helper.to_array(message).tobytes()
    if drops_notes and in_attribute and isinstance(message, (onnx.TensorProto, onnx.GraphProto)):
        if not re.fullmatch(r"[A-Za-z_]\w*", message.name) or message.name.startswith("graph_"):
            fields.pop("name", None)
    return fields


@lru_cache(maxsize=1)
def meaning_of_original(path, drops_notes):
    return meaning(load(path), drops_notes)


def difference(original, other, drops_notes):
    try:
        # A data file could differ though the models' own bytes do not.
        if filecmp.cmp(original, other, shallow=False) and b"location" not in Path(other).read_bytes():
            return None
        same = meaning_of_original(original, drops_notes) == meaning(load(other), drops_notes)
    except Exception as error:
        return f"{other} from {original}: {str(error)[:300]}"
    return None if same else f"{other} differs from {original}"


print(json.dumps([found for triple in json.load(sys.stdin) if (found := difference(*triple))]))
