"""Runs ONNX Runtime on broken models, some of which crash it."""

import contextlib
import os
import signal
import sys

import onnx.parser
import onnxruntime as ort

# A case takes milliseconds. Some broken ones spin, and others block.
SPIN_SECONDS, BLOCK_SECONDS = 1, 20


def open_session(source):
    """It starts no thread, so a process can fork after it."""
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    return ort.InferenceSession(source, options)


# The first session registers all the operators, which each child would otherwise do again.
FIRST_MODEL = '<ir_version: 10, opset_import: ["" : 21]> g (float x) => (float y) { y = Neg (x) }'
open_session(onnx.parser.parse_model(FIRST_MODEL).SerializeToString())


def steps_passed(cases, attempt):
    """For each case, how often the generator `attempt(case)` yields before it ends, raises or crashes.

    A child tries the cases, and another goes on where it has died.
    """
    counts = []
    while len(counts) < len(cases):
        reader, writer = os.pipe()
        if (child := os.fork()) == 0:
            try:
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
                for case in cases[len(counts) :]:
                    signal.setitimer(signal.ITIMER_PROF, SPIN_SECONDS)
                    signal.alarm(BLOCK_SECONDS)
                    with contextlib.suppress(Exception):
                        for _ in attempt(case):
                            os.write(writer, b".")
                    os.write(writer, b"\n")
            finally:
                os._exit(0)
        os.close(writer)
        with os.fdopen(reader, "rb") as steps:
            lines = steps.read().split(b"\n")
        # A case may have damaged the memory on which a later one dies, so that one gets a second try, as the first.
        counts += map(len, lines[:-1] or lines)
        os.waitpid(child, 0)
    return counts
