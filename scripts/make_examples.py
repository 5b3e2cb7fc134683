#!/usr/bin/env python3
"""Write the small models in media/examples, which the walkthrough, `npm start` and the guides use."""

from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, ValueInfoProto, helper, numpy_helper

EXAMPLES = Path(__file__).parent.parent / "media/examples"


class Builder:
    """Collects nodes and weights. Each method returns the name of the value that it adds."""

    def __init__(self, floats: type = np.float32) -> None:
        self.floats = floats
        self.random = np.random.default_rng(0)
        self.nodes: list[onnx.NodeProto] = []
        self.initializers: list[TensorProto] = []

    def call(self, operator: str, output: str, *inputs: str, **attributes: object) -> str:
        label = "/" + output.replace("_", "/", 1)
        self.nodes.append(helper.make_node(operator, inputs, [output], label, **attributes))
        return output

    def constant(self, name: str, value: float) -> str:
        return self.call("Constant", name, value=numpy_helper.from_array(np.array(value, self.floats)))

    def weight(self, name: str, values: np.ndarray) -> str:
        self.initializers.append(numpy_helper.from_array(values.astype(self.floats), name))
        return name

    def random_weight(self, name: str, *shape: int) -> str:
        return self.weight(name, self.random.normal(0, 0.2, shape))

    def save(self, name: str, inputs: list[ValueInfoProto], *outputs: ValueInfoProto) -> None:
        graph = helper.make_graph(self.nodes, name, inputs, outputs, self.initializers)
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
    """Three residual blocks. NNAPI refuses the `HardSwish` in each, which `legalize` can spell out."""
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


def write_encoder(name: str, floats: type) -> None:
    """Three layers whose residual grows, as T5's does. In float16, the third layer's norm overflows as it squares."""
    vocabulary, width = 64, 16
    g = Builder(floats)
    axes = g.call("Constant", "axes", value_ints=[-1])

    def norm(name: str, x: str) -> str:
        squares = g.call("Pow", f"{name}_squares", x, g.constant(f"{name}_two", 2))
        mean = g.call("ReduceMean", f"{name}_mean", squares, axes)
        padded = g.call("Add", f"{name}_padded", mean, g.constant(f"{name}_epsilon", 1e-4))
        return g.call("Div", f"{name}_normed", x, g.call("Sqrt", f"{name}_root", padded))

    def layer(name: str, x: str, gain: float) -> str:
        up = g.call("MatMul", f"{name}_up", norm(name, x), g.random_weight(f"{name}_w_up", width, 2 * width))
        down = g.weight(f"{name}_w_down", g.random.normal(0, 0.2 * gain, (2 * width, width)))
        return g.call("Add", f"{name}_out", x, g.call("MatMul", f"{name}_down", g.call("Relu", f"{name}_active", up), down))

    state = g.call("Gather", "embedded", g.random_weight("embedding", vocabulary, width), "tokens")
    for index, gain in enumerate([1, 400, 400]):
        state = layer(f"l{index}", state, gain)
    if floats is np.float32:
        g.call("Identity", "hidden", state)
    else:
        g.call("Cast", "hidden", state, to=TensorProto.FLOAT)
    g.save(
        name,
        [helper.make_tensor_value_info("tokens", TensorProto.INT64, ["batch", "length"])],
        helper.make_tensor_value_info("hidden", TensorProto.FLOAT, ["batch", "length", width]),
    )
    np.savez(EXAMPLES / "tiny_encoder.npz", tokens=g.random.integers(vocabulary, size=(4, 12)))


def write_training_step() -> None:
    """The forward and backward pass of a deep perceptron under a squared loss. It returns each weight's gradient."""
    depth, width = 24, 16
    g = Builder()
    states = ["x"]
    for index in range(depth):
        product = g.call("MatMul", f"l{index}_product", states[-1], g.random_weight(f"l{index}_w", width, width))
        states.append(g.call("Tanh", f"l{index}_out", product))

    gradient = g.call("Sub", "error", states[-1], "wanted")
    for index in reversed(range(depth)):
        name, result = f"l{index}", states[index + 1]
        damped = g.call("Mul", f"{name}_damped", gradient, g.call("Mul", f"{name}_square", result, result))
        gradient = g.call("Sub", f"{name}_product_grad", gradient, damped)
        g.call("Gemm", f"{name}_w_grad", states[index], gradient, transA=1)
        if index > 0:
            gradient = g.call("Gemm", f"{name}_in_grad", gradient, f"{name}_w", transB=1)
    g.save(
        "tiny_training",
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", width]) for name in ("x", "wanted")],
        *(helper.make_tensor_value_info(f"l{index}_w_grad", TensorProto.FLOAT, [width, width]) for index in range(depth)),
    )


write_language_model()
write_classifier()
write_encoder("tiny_encoder", np.float32)
write_encoder("tiny_encoder.half", np.float16)
write_training_step()
