"""Usage: judge_quantized.py STEM MODEL...  Compares each model with STEM.onnx on STEM.evaluation, and prints JSON.

Errors leave out padding. Top-1 is agreement with the original, and for MiniLM whether a sentence keeps its nearest
neighbour. Time is the median processor time of interleaved runs on one thread. A model that does not run gives null.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
import onnxruntime

ROUNDS = 60
stem, *paths = sys.argv[1:]
name = Path(stem).name
feeds = [dict(np.load(path)) for path in sorted(Path(f"{stem}.evaluation").glob("*.npz"))][: 8 if name == "smollm2" else None]


def session_of(path):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


def outputs_of(session):
    """The output's real rows, and the answers."""
    rows, sentences = [], []
    for feed in feeds:
        output = session.run(None, feed)[0]
        real = feed["attention_mask"] == 1 if output.ndim == 3 else slice(None)
        rows.append(output[real])
        if name == "minilm":
            sentences += [tokens[mask].mean(0) for tokens, mask in zip(output, real)]
    rows = np.concatenate(rows)
    if not sentences:
        return rows, rows.argmax(-1)
    units = np.stack(sentences) / np.linalg.norm(sentences, axis=1, keepdims=True)
    return rows, (units @ units.T - 2 * np.eye(len(units))).argmax(-1)


def timed_feed():
    if "input_ids" not in feeds[0]:
        return {key: array[:1] for key, array in feeds[0].items()}
    shape = (1, 32 if name == "smollm2" else 128)
    return {key: np.resize(array[feeds[0]["attention_mask"] == 1], shape) for key, array in feeds[0].items()}


expected, answers = outputs_of(session_of(f"{stem}.onnx"))
results, sessions = [], []
for path in paths:
    try:
        session = session_of(path)
        actual, own = outputs_of(session)
    except Exception:
        results.append(None)
        continue
    signal, noise = np.square(expected).sum(dtype=float), np.square(actual - expected).sum(dtype=float)
    # JSON has no infinity, so identical outputs get 300 dB.
    sqnr = 10 * np.log10(signal / max(noise, 1e-30 * signal))
    results.append({"sqnr": sqnr, "top1": 100 * np.mean(own == answers), "megabytes": Path(path).stat().st_size / 1e6})
    sessions.append((results[-1], session, []))

feed = timed_feed()
for _ in range(ROUNDS):
    for _, session, times in sessions:
        start = time.thread_time()
        session.run(None, feed)
        times.append(time.thread_time() - start)
for result, _, times in sessions:
    result["seconds"] = np.median(times)
print(json.dumps(results))
