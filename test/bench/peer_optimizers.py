"""Usage: peer_optimizers.py onnxscript|onnxruntime IN OUT  For the peers that have no command of their own."""

import sys

peer, source, target = sys.argv[1:]
if peer == "onnxscript":
    import onnx_ir
    import onnxscript.optimizer

    onnx_ir.save(onnxscript.optimizer.optimize(onnx_ir.external_data.load_to_model(onnx_ir.load(source))), target)
else:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = target
    onnxruntime.InferenceSession(source, options, providers=["CPUExecutionProvider"])
