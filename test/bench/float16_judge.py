"""For the float16 benchmark.

    float16_judge.py onnxruntime|onnxsim IN OUT            converts with a peer, and keeps the interface
    float16_judge.py cpu ORIGINAL SAMPLE RESULT            prints the share of the weights' bytes, and any fault
    float16_judge.py webgpu LAB ORIGINAL RESULT SAMPLE...  prints the lowest figures of any output on the real provider
"""

import json
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

sys.path.insert(0, str(Path(__file__).parent.parent / "lab"))
from on_webgpu import decibels, run_on_webgpu  # noqa: E402

WIDTHS = {onnx.TensorProto.FLOAT: 4, onnx.TensorProto.FLOAT16: 2}
onnxruntime.set_default_logger_severity(4)


def convert(peer, source, target):
    if peer == "onnxsim":
        from onnxsim import quantize_fp16 as converter
    else:
        from onnxruntime.transformers.float16 import convert_float_to_float16 as converter
    onnx.save(converter(onnx.load(source), keep_io_types=True), target)


def session_of(path):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"], enable_fallback=False)


def float_bytes(path):
    tensors = onnx.external_data_helper._get_all_tensors(onnx.load(path, load_external_data=False))
    return sum(WIDTHS.get(tensor.data_type, 0) * int(np.prod(tensor.dims)) for tensor in tensors)


def on_cpu(original, sample, result):
    figures = {"share": float_bytes(result) / float_bytes(original)}
    for fault, action in {
        "does not run": lambda: session_of(result).run(None, dict(np.load(sample))),
        "invalid": lambda: onnx.checker.check_model(result, full_check=True),
    }.items():
        try:
            action()
        except Exception as error:
            return {**figures, "fault": fault, "message": " ".join(str(error).split())[:200]}
    return figures


def on_webgpu(lab, original, result, *samples):
    feeds = [dict(np.load(sample)) for sample in samples]
    try:
        actual, on_the_cpu = run_on_webgpu(lab, result, feeds)
    except RuntimeError as error:
        return {"fault": "does not run", "message": str(error)[:200]}
    session = session_of(original)
    expected = [session.run(None, feed) for feed in feeds]
    mask_axes = next((each.shape for each in session.get_inputs() if each.name == "attention_mask"), None)
    figures = {"sqnr": np.inf, "onCpu": on_the_cpu}
    for index, output in enumerate(session.get_outputs()):
        unpadded = [feed["attention_mask"] == 1 if output.shape[:2] == mask_axes else ... for feed in feeds]
        before = [each[index][rows] for each, rows in zip(expected, unpadded)]
        after = [each[output.name][rows] for each, rows in zip(actual, unpadded)]
        figures["sqnr"] = min(figures["sqnr"], decibels(before, after))
        if output.name == "logits":
            same = np.concatenate([(a.argmax(-1) == b.argmax(-1)).ravel() for a, b in zip(before, after)])
            figures["top1"] = 100 * same.mean()
    return figures


task, *paths = sys.argv[1:]
print(json.dumps({"cpu": on_cpu, "webgpu": on_webgpu}.get(task, lambda *both: convert(task, *both))(*paths)))
