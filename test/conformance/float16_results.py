"""Reads {original: [converted forms]}, and prints the forms that fail ONNX's checker, or do not load and run at the
runtime's default optimizations, or give other outputs, where the original has none of these faults.

Inputs come from a backend test's data set, or from NAME.inputs.npz beside the original.
"""

import copy
import json
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import numpy_helper

READERS = {
    "tensor_type": (onnx.TensorProto, numpy_helper.to_array),
    "sequence_type": (onnx.SequenceProto, numpy_helper.to_list),
    "optional_type": (onnx.OptionalProto, numpy_helper.to_optional),
}
# Rounding may flip a comparison or a step, so some elements may be far off.
TOLERANCE, SHARE_OFF = 0.02, 0.1
onnxruntime.set_default_logger_severity(4)


def attempt(action):
    try:
        return action(), None
    except Exception as error:
        return None, " ".join(str(error).split())[:260]


def load(path):
    """The backend tests come from a newer ONNX than the oldest runtime's, though most use nothing of its IR version."""
    model = onnx.load(path)
    model.ir_version = min(model.ir_version, onnx.IR_VERSION)
    return model


def feed_for(path, model):
    if path.with_suffix(".inputs.npz").exists():
        return dict(np.load(path.with_suffix(".inputs.npz")))
    given = {tensor.name for tensor in model.graph.initializer}
    feed = {}
    for index, value in enumerate(each for each in model.graph.input if each.name not in given):
        message, convert = READERS[value.type.WhichOneof("value")]
        feed[value.name] = convert(message.FromString((path.parent / f"test_data_set_0/input_{index}.pb").read_bytes()))
    return feed


def session_of(model):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"], enable_fallback=False)


def is_close(before, after):
    if isinstance(before, list):
        return len(before) == len(after) and all(map(is_close, before, after))
    if not isinstance(before, np.ndarray) or before.dtype.kind not in "fiub":
        return True
    if before.shape != after.shape or before.dtype != after.dtype:
        return False
    before, after = before.astype(float), after.astype(float)
    scale = np.abs(before[np.isfinite(before)]).max(initial=0)
    return before.size == 0 or (~np.isclose(after, before, 0, TOLERANCE * scale, equal_nan=True)).mean() <= SHARE_OFF


counts, faults = Counter(), []
job = json.load(sys.stdin)
for original, forms in job["forms"].items():
    before = load(original)
    feed, _ = attempt(lambda: feed_for(Path(original), before))
    session, _ = attempt(lambda: session_of(before))
    # The items of an output sequence can share memory with the feed, without keeping it alive.
    expected, _ = attempt(lambda: copy.deepcopy(session.run(None, feed)))
    for form in forms:
        name, after = Path(form).name, load(form)
        is_known = all(each.domain or each.version <= onnx.defs.onnx_opset_version() for each in after.opset_import)
        invalid = is_known and attempt(lambda: onnx.checker.check_model(after, full_check=True))[1]
        if invalid and not attempt(lambda: onnx.checker.check_model(before, full_check=True))[1]:
            faults.append(f"{name} is invalid: {invalid}")
            continue
        counts["checked"] += 1
        if session is None:
            continue
        converted, failure = attempt(lambda: session_of(after))
        actual = None
        if converted and expected is not None:
            actual, failure = attempt(lambda: copy.deepcopy(converted.run(None, feed)))
        counts["loaded"] += 1
        if failure:
            faults.append(f"{name} fails: {failure}")
        elif actual is not None and original not in job["uncompared"]:
            counts["compared"] += 1
            if not is_close(expected, actual):
                faults.append(f"{name} differs")
print(json.dumps({"runtime": onnxruntime.__version__, "counts": counts, "faults": faults}))
