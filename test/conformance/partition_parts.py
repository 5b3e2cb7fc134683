"""Reads [model, partitioned model, folder of exported parts or null] triples, and prints each way in which the
partitioned model, or the parts when they run in order, differ from the model.
"""

import json
import sys
from pathlib import Path

import onnx

sys.path.insert(0, str(Path(__file__).parent.parent / "lab"))
from same_outputs import agree, difference, load, original, runner, tensors  # noqa: E402


def difference_of_parts(path: Path, folder: Path) -> str | None:
    whole, runs, _ = original(path)
    if not runs:
        return "the original takes none of the inputs"
    states = [dict(feed) for feed, _ in runs]
    for part in json.loads((folder / "manifest.json").read_text())["parts"]:
        model = load(folder / part["file"])
        names = [tensor["name"] for tensor in part["outputs"]]
        try:
            # The checker refuses an input or output of unknown rank, which a runtime takes.
            if all(tensor["shape"] is not None for tensor in part["inputs"] + part["outputs"]):
                onnx.checker.check_model(model)
            session = runner(model)
            for state in states:
                given = [t["name"] for t in part["inputs"] if t["name"] in state or not t.get("optional")]
                state.update(zip(names, session.run(names, {name: state[name] for name in given}), strict=True))
        except Exception as error:
            return f"{part['name']} fails: {' '.join(repr(error).split())[:240]}"
    for state, (_, expected) in zip(states, runs, strict=True):
        for output, array in zip(whole.graph.output, expected, strict=True):
            [actual] = tensors([state[output.name]]) if output.name in state else [None]
            if actual is None or actual.shape != array.shape or not agree(array, actual, 0.0):
                return f"{output.name} differs"
    return None


def verdicts():
    for model, partitioned, folder in json.load(sys.stdin):
        yield partitioned, difference(Path(model), Path(partitioned), exact=True)
        yield folder, folder and difference_of_parts(Path(model), Path(folder))


print(json.dumps([f"{result}: {cause}" for result, cause in verdicts() if cause]))
