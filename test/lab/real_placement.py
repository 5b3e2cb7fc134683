#!/usr/bin/env python3
"""Say which nodes of a model a real back end takes, and what it computes. No accelerator is needed.

Usage: real_placement.py qnn|openvino|cpu|reference [MODEL.onnx [INPUTS.npz OUTPUTS.npz]]

Run it with the lab's Python for that back end, such as qnn/bin/python. It prints
{"accepted": [name], "refused": [{"name", "reason"}], "partitions": N}, or {"error"} with the exit status 1. A node
without a name is called `OpType#position`. A node that ONNX Runtime removes or fuses first is in neither list, and the
lists may name nodes that it made. QNN runs models on its emulator. `cpu` lists nothing: it takes every node, or fails.

Without a model it answers the probe's questions, one a line: see test/probe/back-end.ts.
"""

import itertools
import json
import os
import re
import sys
import tempfile

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
import onnxruntime

CPU = "CPUExecutionProvider"
NUMPY_TYPES = {"float": "float32", "double": "float64"}


def original_name(name: str) -> str:
    return re.sub(r"(_token_\d+)+$", "", name)  # The change to channels-last layout appends this.


def qnn_reasons(log: str) -> dict[str, str]:
    reasons: dict[str, str] = {}
    for before, record in itertools.pairwise(re.split(r"\[V:onnxruntime", log)):
        if reason := re.search(r"Validation FAILED.*REASON : ([^\n]*)", record, re.DOTALL):
            code = re.search(r"backendValidateOpConfig.* error code (\d+)", before)
            text = f"The HTP library refuses it with error {code[1]}." if code else reason[1]
            reasons |= {original_name(name): text for name in re.findall(r"Node name: (.*) Node index", record)}
    return reasons


class BackEnd:
    def __init__(self, name: str) -> None:
        self.name = name
        self.kept: onnxruntime.InferenceSession | None = None
        # The libraries print to both standard streams, so these lead to a file, and answers go to a copy.
        self.answers, sys.stderr = os.fdopen(os.dup(1), "w"), os.fdopen(os.dup(2), "w")
        self.log = tempfile.TemporaryFile("a+", errors="replace")
        for descriptor in (1, 2):
            os.dup2(self.log.fileno(), descriptor)
        if name == "qnn":
            import onnxruntime_qnn as qnn

            onnxruntime.register_execution_provider_library(qnn.EP_NAME, qnn.get_library_path())
            self.devices = [device for device in onnxruntime.get_ep_devices() if device.ep_name == qnn.EP_NAME]
            self.library = qnn.get_qnn_htp_path()

    def load(self, model: str | bytes) -> onnxruntime.InferenceSession:
        levels = onnxruntime.GraphOptimizationLevel
        options = onnxruntime.SessionOptions()
        on_cpu = {"cpu": levels.ORT_ENABLE_ALL, "reference": levels.ORT_DISABLE_ALL}
        options.graph_optimization_level = on_cpu.get(self.name, levels.ORT_ENABLE_BASIC)
        options.intra_op_num_threads = 1
        options.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
        providers = [CPU]
        if self.name == "qnn":
            options.log_severity_level = 0
            options.add_provider_for_devices(self.devices, {"backend_path": self.library, "soc_model": "69"})
            providers = None
        elif self.name == "openvino":
            providers = [("OpenVINOExecutionProvider", {"device_type": "CPU", "num_of_threads": "1"})]
        self.log.truncate(0)
        session = onnxruntime.InferenceSession(model, options, providers, enable_fallback=False)
        if self.name not in on_cpu and session.get_providers() == [CPU]:
            sys.exit(f"The {self.name} provider did not start.")
        return session

    def placement(self, session: onnxruntime.InferenceSession) -> dict:
        if self.name == "cpu":
            return {}
        self.log.seek(0)
        reasons = qnn_reasons(self.log.read())
        groups = [
            (group.ep_name, [original_name(node.name) for node in group.get_nodes()])
            for group in session.get_provider_graph_assignment_info()
        ]
        partitions = [names for provider, names in groups if provider != CPU]
        refused = {name: reasons.get(name) for provider, names in groups if provider == CPU for name in names}
        return {
            "accepted": [name for names in partitions for name in names if name not in refused],
            "refused": [{"name": name, "reason": reason} for name, reason in refused.items()],
            "partitions": len(partitions),
        }

    def ask(self, model: str | bytes, feeds: dict[str, np.ndarray] | None) -> tuple[dict, dict[str, np.ndarray]]:
        answer: dict = {}
        try:
            session = self.load(model)
            answer = self.placement(session)
            # While one session with a partition lives, QNN stays initialized, and small cases are five times faster.
            if self.kept is None and answer.get("partitions"):
                self.kept = session
            names = [output.name for output in session.get_outputs()]
            return answer, {} if feeds is None else dict(zip(names, session.run(None, feeds)))
        except Exception as error:  # ONNX Runtime's errors have no common class.
            message = re.sub(r"/onnxruntime/onnxruntime/core/.*(?=\[OpenVINO-EP\])", "", str(error))  # C++ signatures.
            return answer | {"error": message[:1000]}, {}

    def tell(self, answer: dict, indent: int | None = None) -> None:
        print(json.dumps(answer, indent=indent), file=self.answers, flush=True)


def as_array(data: dict) -> np.ndarray:
    return np.array(data["values"]).astype(NUMPY_TYPES.get(data["type"], data["type"])).reshape(data["dims"])


def as_data(array: np.ndarray) -> dict:
    values = [float(f"{value:.6g}") if np.isfinite(value) else None for value in array.astype("float64").flat]
    return {"type": array.dtype.name, "dims": array.shape, "values": values}


def answer_probe(back_end: BackEnd) -> None:
    for line in sys.stdin:
        question = json.loads(line)
        feeds = {name: as_array(data) for name, data in question["feeds"].items()} if "feeds" in question else None
        answer, outputs = back_end.ask(question["path"], feeds)
        back_end.tell(answer | ({"outputs": [as_data(array) for array in outputs.values()]} if outputs else {}))


def answer_user(back_end: BackEnd, path: str, inputs: str | None = None, results: str | None = None) -> None:
    import onnx

    model = onnx.load(path)
    for position, node in enumerate(model.graph.node):
        node.name = node.name or f"{node.op_type}#{position}"
    answer, outputs = back_end.ask(model.SerializeToString(), dict(np.load(inputs)) if inputs else None)
    if outputs:
        np.savez(results, **outputs)
    back_end.tell(answer, indent=2)
    sys.exit(1 if "error" in answer else 0)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3, 5) or sys.argv[1] not in ("qnn", "openvino", "cpu", "reference"):
        sys.exit(__doc__)
    if len(sys.argv) == 2:
        answer_probe(BackEnd(sys.argv[1]))
    else:
        answer_user(BackEnd(sys.argv[1]), *sys.argv[2:])
