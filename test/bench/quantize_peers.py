"""Usage: quantize_peers.py FUNCTION STEM OUT  Quantizes STEM.onnx with a peer. Its samples are in STEM.calibration."""

import sys

import onnx


def runtime_dynamic_default(stem, target):
    from onnxruntime.quantization import quantize_dynamic

    quantize_dynamic(f"{stem}.onnx", target)


def runtime_dynamic_per_channel(stem, target):
    from onnxruntime.quantization import quantize_dynamic

    quantize_dynamic(f"{stem}.onnx", target, per_channel=True, reduce_range=True)


def runtime_4_bits(stem, target):
    from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

    quantizer = MatMulNBitsQuantizer(
        f"{stem}.onnx", block_size=32, is_symmetric=True, accuracy_level=4, op_types_to_quantize=("MatMul", "Gather")
    )
    quantizer.process()
    onnx.save(quantizer.model.model, target)


def with_onnxsim(stem, target, quantize):
    """Its quantizers leave the float weights in the file, which simplifying then removes."""
    import onnxsim

    model = quantize(onnxsim, onnxsim.simplify(f"{stem}.onnx")[0])
    onnx.save(onnxsim.simplify(model)[0], target)


def onnxsim_dynamic(stem, target):
    with_onnxsim(stem, target, lambda onnxsim, model: onnxsim.quantize_dynamic(model))


def onnxsim_4_bits(stem, target):
    with_onnxsim(stem, target, lambda onnxsim, model: onnxsim.quantize_weight_only_matmul_nbits(model))


globals()[sys.argv[1]](*sys.argv[2:])
