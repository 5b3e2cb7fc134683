"""Usage: functions_results.py CASE MODEL ... Checks each model against the result in its case's leading comment."""

import json
import re
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

pairs = list(zip(sys.argv[1::2], sys.argv[2::2], strict=True))
for case, path in pairs:
    expected = json.loads(re.search(r"gives (\[.*\])", Path(case).read_text())[1])
    onnx.checker.check_model(path, full_check=True)
    [actual] = onnxruntime.InferenceSession(path).run(None, {"x": np.array([1, 2], np.float32)})
    np.testing.assert_allclose(actual, expected, rtol=1e-6, err_msg=case)
print(len(pairs), "right")
