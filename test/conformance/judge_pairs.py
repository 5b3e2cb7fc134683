"""Reads [before, after, exact] triples, and prints what the lab's judge has against each pair that it rejects."""

import json
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "lab"))
from same_outputs import difference  # noqa: E402

verdicts = ((before, difference(Path(before), Path(after), exact=exact)) for before, after, exact in json.load(sys.stdin))
print(json.dumps([f"{before}: {cause}" for before, cause in verdicts if cause]))
