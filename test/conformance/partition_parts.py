"""Reads [model, folder of exported parts] pairs, runs the parts in order, and prints each way in which they differ."""

import json
import sys
from functools import lru_cache
from pathlib import Path

import onnx

sys.path.insert(0, str(Path(__file__).parent.parent / "lab"))
from same_outputs import agree, feeds, load, runner  # noqa: E402


@lru_cache(maxsize=1)
def expected_runs(path: Path) -> list[tuple[dict, dict]]:
    """Each feed that the model takes, with its outputs by name."""
    model = load(path)
    session = runner(model)
    names = [output.name for output in model.graph.output]
    runs = []
    for feed in feeds(path, model):
        try:
            runs.append((feed, dict(zip(names, session.run(names, feed), strict=True))))
        except Exception:  # Seeded sizes may break a relation that the model needs.
            continue
    return runs


def difference(path: Path, folder: Path) -> str | None:
    runs = expected_runs(path)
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
        for name, array in expected.items():
            if name not in state or state[name].shape != array.shape or not agree(array, state[name], 0.0):
                return f"{name} differs"
    return None


verdicts = ((folder, difference(Path(model), Path(folder))) for model, folder in json.load(sys.stdin))
print(json.dumps([f"{folder}: {cause}" for folder, cause in verdicts if cause]))
