"""Usage: quantize_peers.py FUNCTION STEM OUT  Optimizes or quantizes STEM.onnx with a peer. Its samples are in STEM.calibration."""

import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import onnx
import onnx.version_converter


def runtime_basic(stem, target):
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = target
    onnxruntime.InferenceSession(f"{stem}.onnx", options, providers=["CPUExecutionProvider"])


def runtime_transformer(stem, target):
    from onnxruntime.transformers.optimizer import optimize_model

    family = "gpt2" if Path(stem).name == "smollm2" else "bert"
    optimize_model(f"{stem}.onnx", model_type=family).save_model_to_file(target)


def runtime_dynamic_default(stem, target):
    from onnxruntime.quantization import quantize_dynamic

    quantize_dynamic(f"{stem}.onnx", target)


def runtime_dynamic_per_channel(stem, target):
    from onnxruntime.quantization import quantize_dynamic

    quantize_dynamic(f"{stem}.onnx", target, per_channel=True, reduce_range=True)


def samples_of(stem):
    return [dict(np.load(path)) for path in sorted(Path(f"{stem}.calibration").glob("*.npz"))]


def runtime_static_default(stem, target, **options):
    from onnxruntime.quantization import quantize_static

    samples = iter(samples_of(stem))
    quantize_static(f"{stem}.onnx", target, SimpleNamespace(get_next=lambda: next(samples, None)), **options)


def runtime_static_per_channel(stem, target):
    from onnxruntime.quantization import QuantType

    runtime_static_default(stem, target, per_channel=True, reduce_range=True, activation_type=QuantType.QUInt8)


def runtime_4_bits(stem, target, bits=4, operators=("MatMul", "Gather")):
    from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

    # The quantizer would raise the opset without converting the nodes, and its result would not load.
    model = onnx.version_converter.convert_version(onnx.load(f"{stem}.onnx"), 21)
    quantizer = MatMulNBitsQuantizer(
        model, bits=bits, block_size=32, is_symmetric=True, accuracy_level=4, op_types_to_quantize=operators
    )
    quantizer.process()
    onnx.save(quantizer.model.model, target)


def runtime_8_bits(stem, target):
    """It gathers only from tables of 4 bits."""
    runtime_4_bits(stem, target, 8, ("MatMul",))


def with_onnxsim(stem, target, quantize):
    """Its quantizers leave the float weights in the file, which simplifying then removes."""
    import onnxsim

    model = quantize(onnxsim, onnxsim.simplify(f"{stem}.onnx")[0])
    onnx.save(onnxsim.simplify(model)[0], target)


def onnxsim_float(stem, target):
    import onnxsim

    onnx.save(onnxsim.simplify(f"{stem}.onnx")[0], target)


def onnxsim_dynamic(stem, target):
    with_onnxsim(stem, target, lambda onnxsim, model: onnxsim.quantize_dynamic(model))


def onnxsim_static(stem, target):
    with_onnxsim(stem, target, lambda onnxsim, model: onnxsim.quantize_static(model, samples_of(stem)))


def onnxsim_4_bits(stem, target):
    with_onnxsim(stem, target, lambda onnxsim, model: onnxsim.quantize_weight_only_matmul_nbits(model))


globals()[sys.argv[1]](*sys.argv[2:])
