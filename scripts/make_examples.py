#!/usr/bin/env python3
"""Write the models in media/examples, which the walkthrough and `npm start` open."""

from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, ValueInfoProto, helper, numpy_helper

EXAMPLES = Path(__file__).parent.parent / "media/examples"


class Builder:
    """Collects nodes and weights. Each method returns the name of the value that it adds."""

    def __init__(self) -> None:
        self.random = np.random.default_rng(0)
        self.nodes: list[onnx.NodeProto] = []
        self.initializers: list[TensorProto] = []

    def call(self, operator: str, output: str, *inputs: str, **attributes: object) -> str:
        label = "/" + output.replace("_", "/", 1)
        self.nodes.append(helper.make_node(operator, inputs, [output], label, **attributes))
        return output

    def constant(self, name: str, value: float) -> str:
        return self.call("Constant", name, value=numpy_helper.from_array(np.array(value, np.float32)))

    def weight(self, name: str, values: np.ndarray) -> str:
        self.initializers.append(numpy_helper.from_array(values.astype(np.float32), name))
        return name

    def random_weight(self, name: str, *shape: int) -> str:
        return self.weight(name, self.random.normal(0, 0.2, shape))

    def save(self, name: str, inputs: list[ValueInfoProto], output: ValueInfoProto) -> None:
        graph = helper.make_graph(self.nodes, name, inputs, [output], self.initializers)
        model = helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 20)])
        onnx.checker.check_model(model, full_check=True)
        onnx.save(model, EXAMPLES / f"{name}.onnx")


def write_language_model() -> None:
    """Two layers with the habits of a real export.

    Each layer has its own copies of the same small constants, and the tied embedding is stored twice.
    `temperature` equals a constant too, but a caller can override it, so it must not merge.
    """
    vocabulary, width = 96, 32
    g = Builder()

    def layer(name: str, x: str) -> str:
        up = g.random_weight(f"{name}_w_up", width, 2 * width)
        down = g.random_weight(f"{name}_w_down", 2 * width, width)
        hidden = g.call("MatMul", f"{name}_up", x, up)
        scaled = g.call("Div", f"{name}_scaled", hidden, g.constant(f"{name}_sqrt2", 2**0.5))
        erf = g.call("Erf", f"{name}_erf", scaled)
        gate = g.call("Add", f"{name}_gate", erf, g.constant(f"{name}_one", 1))
        gated = g.call("Mul", f"{name}_gated", hidden, gate)
        gelu = g.call("Mul", f"{name}_gelu", gated, g.constant(f"{name}_half", 0.5))
        return g.call("Add", f"{name}_out", x, g.call("MatMul", f"{name}_down", gelu, down))

    embedding = g.random.normal(0, 0.5, (vocabulary, width))
    state = g.call("Gather", "embedded", g.weight("embedding", embedding), "tokens")
    for index in range(2):
        state = layer(f"l{index}", state)
    head = g.call("Transpose", "head_columns", g.weight("head_weight", embedding), perm=[1, 0])
    logits = g.call("MatMul", "head_logits", state, head)
    tempered = g.call("Div", "head_tempered", logits, g.weight("temperature", np.array(1)))
    g.call("Softmax", "probabilities", tempered, axis=-1)
    g.save(
        "tiny_lm",
        [
            helper.make_tensor_value_info("tokens", TensorProto.INT64, ["batch", "length"]),
            helper.make_tensor_value_info("temperature", TensorProto.FLOAT, []),
        ],
        helper.make_tensor_value_info("probabilities", TensorProto.FLOAT, ["batch", "length", vocabulary]),
    )


def write_classifier() -> None:
    """Three residual blocks. Core ML refuses the `HardSwish` in each, which `legalize` can spell out."""
    channels, classes = 8, 10
    g = Builder()

    def block(name: str, x: str) -> str:
        widen = g.random_weight(f"{name}_w_widen", 2 * channels, channels, 3, 3)
        narrow = g.random_weight(f"{name}_w_narrow", channels, 2 * channels, 1, 1)
        wide = g.call("Conv", f"{name}_wide", x, widen, pads=[1, 1, 1, 1])
        active = g.call("HardSwish", f"{name}_active", wide)
        return g.call("Add", f"{name}_out", x, g.call("Conv", f"{name}_narrow", active, narrow))

    state = g.call("Conv", "stem", "image", g.random_weight("stem_w", channels, 3, 2, 2), strides=[2, 2])
    for index in range(3):
        state = block(f"b{index}", state)
    scores = g.call("Conv", "head_scores", state, g.random_weight("head_w", classes, channels, 1, 1))
    g.call("GlobalAveragePool", "logits", scores)
    g.save(
        "tiny_cnn",
        [helper.make_tensor_value_info("image", TensorProto.FLOAT, [1, 3, 64, 64])],
        helper.make_tensor_value_info("logits", TensorProto.FLOAT, [1, classes, 1, 1]),
    )


write_language_model()
write_classifier()
