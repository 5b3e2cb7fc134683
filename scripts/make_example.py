#!/usr/bin/env python3
"""Write media/examples/tiny_lm.onnx: a two-layer language model with the habits of a real export.

Each layer has its own copies of the same small constants, and the tied embedding is stored twice.
`temperature` equals a constant too, but a caller can override it, so it must not merge.
"""

from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

VOCABULARY, WIDTH, LAYERS = 96, 32, 2

random = np.random.default_rng(0)
nodes: list[onnx.NodeProto] = []
initializers: list[TensorProto] = []


def call(operator: str, output: str, *inputs: str, **attributes: object) -> str:
    label = "/" + output.replace("_", "/", 1)
    nodes.append(helper.make_node(operator, inputs, [output], label, **attributes))
    return output


def constant(name: str, value: float) -> str:
    return call("Constant", name, value=numpy_helper.from_array(np.array(value, np.float32)))


def weight(name: str, values: np.ndarray) -> str:
    initializers.append(numpy_helper.from_array(values.astype(np.float32), name))
    return name


def layer(name: str, x: str) -> str:
    up = weight(f"{name}_w_up", random.normal(0, 0.2, (WIDTH, 2 * WIDTH)))
    down = weight(f"{name}_w_down", random.normal(0, 0.2, (2 * WIDTH, WIDTH)))
    hidden = call("MatMul", f"{name}_up", x, up)
    scaled = call("Div", f"{name}_scaled", hidden, constant(f"{name}_sqrt2", 2**0.5))
    erf = call("Erf", f"{name}_erf", scaled)
    gate = call("Add", f"{name}_gate", erf, constant(f"{name}_one", 1))
    gated = call("Mul", f"{name}_gated", hidden, gate)
    gelu = call("Mul", f"{name}_gelu", gated, constant(f"{name}_half", 0.5))
    return call("Add", f"{name}_out", x, call("MatMul", f"{name}_down", gelu, down))


embedding = random.normal(0, 0.5, (VOCABULARY, WIDTH))
state = call("Gather", "embedded", weight("embedding", embedding), "tokens")
for index in range(LAYERS):
    state = layer(f"l{index}", state)
head = call("Transpose", "head_columns", weight("head_weight", embedding), perm=[1, 0])
logits = call("MatMul", "head_logits", state, head)
tempered = call("Div", "head_tempered", logits, weight("temperature", np.array(1)))
call("Softmax", "probabilities", tempered, axis=-1)

graph = helper.make_graph(
    nodes,
    "tiny_lm",
    [
        helper.make_tensor_value_info("tokens", TensorProto.INT64, ["batch", "length"]),
        helper.make_tensor_value_info("temperature", TensorProto.FLOAT, []),
    ],
    [helper.make_tensor_value_info("probabilities", TensorProto.FLOAT, ["batch", "length", VOCABULARY])],
    initializers,
)
model = helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 20)])
onnx.checker.check_model(model, full_check=True)
onnx.save(model, Path(__file__).parent.parent / "media/examples/tiny_lm.onnx")
