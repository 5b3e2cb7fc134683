"""Prints what ONNX Runtime's transformer optimizer, quantization preprocessing and 4-bit quantizer make of three models.

It writes the two-layer perceptron `mlp` itself, if that file is not there.
"""

import json
import logging
import sys
from pathlib import Path

import numpy as np
import onnx
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
from onnxruntime.quantization.shape_inference import quant_pre_process
from onnxruntime.transformers.optimizer import optimize_model

logging.disable(logging.CRITICAL)
paths = json.load(sys.stdin)
folder = Path(paths["folder"])
folder.mkdir()

if not Path(paths["mlp"]).exists():
    mlp = onnx.parser.parse_model(
        """<ir_version: 10, opset_import: ["" : 21]> g (float[n,64] x) => (float[n,64] y) {
            p = MatMul (x, w1)  q = Add (p, b1)  r = Relu (q)  s = MatMul (r, w2)  y = Add (s, b2)
        }"""
    )
    random = np.random.default_rng(0)
    for name, shape in {"w1": (64, 64), "b1": 64, "w2": (64, 64), "b2": 64}.items():
        mlp.graph.initializer.append(onnx.numpy_helper.from_array(random.standard_normal(shape, np.float32), name))
    onnx.save(mlp, paths["mlp"])

fused = optimize_model(paths["bert"], "bert", num_heads=12, hidden_size=384, opt_level=0)
quant_pre_process(paths["decoder"], folder / "preprocessed.onnx", skip_optimization=True, auto_merge=True)
quantizer = MatMulNBitsQuantizer(onnx.load(paths["mlp"]), block_size=32)
quantizer.process()
results = {
    "attention": len(fused.get_nodes_by_op_type("Attention")),
    "preprocessed": (folder / "preprocessed.onnx").exists(),
    "quantized": sum(node.op_type == "MatMulNBits" for node in quantizer.model.model.graph.node),
}
print(json.dumps(results))
