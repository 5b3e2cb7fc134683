"""The backend tests that ONNX Runtime passes, before and after they are simplified.

Reads {"tests": folder, "into": folder} and writes each passing test there, also with its inputs as constants; or
reads {"check": [[test folder, model], ...]} and prints the models that no longer pass.
"""

import json
import sys
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

sys.path.insert(0, str(Path(__file__).parent.parent / "lab"))
from same_outputs import real_inputs, runner  # noqa: E402


def read(path: Path, declared: onnx.ValueInfoProto):
    kind = declared.type.WhichOneof("value")
    if kind == "sequence_type":
        return numpy_helper.to_list(onnx.SequenceProto.FromString(path.read_bytes()))
    if kind == "optional_type":
        return numpy_helper.to_optional(onnx.OptionalProto.FromString(path.read_bytes()))
    return numpy_helper.to_array(onnx.load_tensor(path))


def assert_same(actual, expected):
    if isinstance(expected, list):
        for pair in zip(actual, expected, strict=True):
            assert_same(*pair)
        return
    assert actual.shape == expected.shape and actual.dtype == expected.dtype, "type or shape"
    if expected.dtype.kind == "f":
        np.testing.assert_allclose(actual, expected, rtol=1e-3, atol=1e-7)
    else:
        np.testing.assert_array_equal(actual, expected)


def failure(test: Path, model: onnx.ModelProto) -> str | None:
    data = test / "test_data_set_0"
    try:
        onnx.checker.check_model(model, full_check=True)
        feed = {value.name: read(data / f"input_{i}.pb", value) for i, value in enumerate(real_inputs(model))}
        for i, actual in enumerate(runner(model).run(None, feed)):
            assert_same(actual, read(data / f"output_{i}.pb", model.graph.output[i]))
    except Exception as error:
        return " ".join(str(error).split())[:200] or "failed"
    return None


def with_constant_inputs(test: Path, model: onnx.ModelProto) -> onnx.ModelProto | None:
    inputs = real_inputs(model)
    if not inputs or any(not value.type.HasField("tensor_type") for value in inputs):
        return None
    frozen = onnx.ModelProto.FromString(model.SerializeToString())
    for i, value in enumerate(inputs):
        tensor = onnx.load_tensor(test / "test_data_set_0" / f"input_{i}.pb")
        tensor.name = value.name
        frozen.graph.initializer.append(tensor)
    if model.ir_version >= 4:
        del frozen.graph.input[:]
    return frozen


def passing(tests: Path, into: Path):
    for path in sorted(tests.glob("*/*/model.onnx")):
        test, model = path.parent, onnx.load(path)
        if failure(test, model):
            continue
        for suffix, variant in (("", model), ("-constant", with_constant_inputs(test, model))):
            if variant is model or (variant and not failure(test, variant)):
                saved = into / f"{test.parent.name}-{test.name}{suffix}.onnx"
                onnx.save(variant, saved)
                yield str(test), str(saved)


request = json.load(sys.stdin)
if "check" in request:
    causes = ((path, failure(Path(test), onnx.load(path))) for test, path in request["check"])
    print(json.dumps([f"{Path(path).name}: {cause}" for path, cause in causes if cause]))
else:
    print(json.dumps(list(passing(Path(request["tests"]), Path(request["into"])))))
