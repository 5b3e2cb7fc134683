"""With {folder}, writes one float16 model of unconnected nodes, and inputs for it. With {folder, lab}, prints each node's
dB on the real WebGPU provider and in imitated.onnx, both against float32."""

import json
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import helper

sys.path.insert(0, str(Path(__file__).parent.parent / "lab"))
from on_webgpu import decibels, run_on_webgpu  # noqa: E402

random = np.random.default_rng(0)


def normal(*shape):
    return random.standard_normal(shape)


def uniform(*shape):
    return random.random(shape)


def attention(sharpness):
    weights = np.exp(sharpness * normal(16, 1500))
    return weights / weights.sum(-1, keepdims=True)


CASES = {
    "short sum": ("MatMul", [normal(16, 384), normal(384, 64)]),
    "long sum": ("MatMul", [normal(16, 1536), normal(1536, 64)]),
    "early outlier": ("MatMul", [normal(16, 1536) + 300 * (np.arange(1536) == 3), normal(1536, 64) / 8]),
    "positive terms": ("MatMul", [uniform(16, 1536), uniform(1536, 64)]),
    "many positive terms": ("MatMul", [uniform(16, 8192), uniform(8192, 64)]),
    "equal terms": ("MatMul", [np.ones((16, 512)), np.full((512, 64), 1.1)]),
    "soft attention": ("MatMul", [attention(1), normal(1500, 64) + 2 * normal(1, 64)]),
    "sharp attention": ("MatMul", [attention(3), normal(1500, 64) + 2 * normal(1, 64)]),
    "flat attention": ("MatMul", [attention(0.05), normal(1500, 64) / 20 + 2 * normal(1, 64)]),
    "convolution": ("Conv", [normal(1, 128, 8, 8).clip(0), normal(32, 128, 3, 3)]),
    "pooling": ("GlobalAveragePool", [uniform(1, 64, 7, 7)]),
    "overflowing mean": ("GlobalAveragePool", [100 * uniform(1, 64, 56, 56)]),
    "softmax": ("Softmax", [2 * normal(16, 1500)]),
    "normalization": ("LayerNormalization", [50 * normal(8, 768) + 20, np.ones(768)]),
    "exponential": ("Exp", [3 * normal(1000).clip(-3, 3)]),
    "small erf": ("Erf", [normal(1000) / 20]),
    "small tanh": ("Tanh", [normal(1000) / 50]),
    "product": ("Mul", [normal(1000), normal(1000)]),
}
feed = {f"{name} {at}": each.astype(np.float16) for name, (_, inputs) in CASES.items() for at, each in enumerate(inputs)}


def model_of(element_type):
    nodes = [helper.make_node(op, [f"{name} {at}" for at in range(len(inputs))], [name]) for name, (op, inputs) in CASES.items()]
    inputs = [helper.make_tensor_value_info(name, element_type, each.shape) for name, each in feed.items()]
    outputs = [helper.make_tensor_value_info(name, element_type, None) for name in CASES]
    graph = helper.make_graph(nodes, "kernels", inputs, outputs)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def on_cpu(model, inputs):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    return dict(zip(CASES, onnxruntime.InferenceSession(model, options).run(list(CASES), inputs)))


job = json.load(sys.stdin)
half, imitated = (str(Path(job["folder"], name)) for name in ("half.onnx", "imitated.onnx"))
if "lab" not in job:
    onnx.save(model_of(onnx.TensorProto.FLOAT16), half)
    print(json.dumps(half))
    sys.exit()
exact = on_cpu(model_of(onnx.TensorProto.FLOAT).SerializeToString(), {k: v.astype(np.float32) for k, v in feed.items()})
[real], on_the_cpu = run_on_webgpu(job["lab"], half, [feed])
ours = on_cpu(imitated, feed)
figures = {name: {"real": decibels([y], [real[name]]), "imitated": decibels([y], [ours[name]])} for name, y in exact.items()}
print(json.dumps({"figures": figures, "onCpu": on_the_cpu}))
