"""Writes seeded one-node models with awkward constant inputs, each with what ONNX Runtime makes of it.

The runtime's outputs are stored in the model as initializers named `expected0`, `expected1`...
Usage: evaluator_cases.py FOLDER
"""

import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime as ort
from onnx import helper, numpy_helper

rng = np.random.default_rng(7)
REALS = [np.float32, np.float64, np.float16]
INTEGERS = [np.int64, np.int32, np.int8, np.uint8, np.int16, np.uint32, np.uint64]
COMMON = [np.float32, np.float16, np.int64, np.int32]
ANY = [np.float32, np.int64, np.float16, np.uint8, np.bool_, np.str_]
SPECIALS = [0.0, -0.0, 0.5, -0.5, 1.0, -1.0, 1.5, 2.5, -2.5, 60000.0, np.inf, -np.inf, np.nan]


def pick(choices):
    return choices[rng.integers(len(choices))]


def between(low, high):
    return int(rng.integers(low, high + 1))


def ints(values):
    return np.array(values, np.int64)


def some_shape(least=0, most=4):
    return [pick([1, 2, 2, 3, 3, 4, 5]) if rng.random() > 0.03 else 0 for _ in range(between(least, most))]


def broadcastable(shape):
    return [dim if rng.random() < 0.6 else 1 for dim in shape[between(0, len(shape)) :]]


def data(dtype, shape, extreme=False):
    if dtype is np.bool_:
        return np.array(rng.random(shape) < 0.5)
    if dtype is np.str_:
        return np.array(rng.choice(["", "a", "bc"], shape), dtype=object)
    if dtype in REALS:
        return np.array(rng.choice(SPECIALS, shape) if extreme else rng.normal(0, 3, shape), dtype)
    info = np.iinfo(dtype)
    low, high = (info.min, info.max) if extreme else (max(info.min, -9), 9)
    return np.array(rng.integers(low, high, shape, dtype, endpoint=True))


def some_axis(shape):
    return between(-len(shape), len(shape) - 1)


def some_axes(rank):
    return [int(axis) - pick([0, rank]) for axis in rng.permutation(rank)[: between(1, rank)]]


def elementwise_cases():
    """Each case is (operator, opset, inputs, attributes) and perhaps a number of outputs."""
    extreme, shape, dtype = rng.random() < 0.5, some_shape(), pick(REALS + INTEGERS + [np.int64] * 3)
    x, y = data(dtype, shape, extreme), data(dtype, broadcastable(shape), extreme and rng.random() < 0.7)
    for op in "Add Sub Mul Div Max Min Sum Mean Equal Less GreaterOrEqual BitwiseAnd BitwiseXor PRelu".split():
        yield op, 21, [x, y], {}
    yield "Mod", 21, [x, y], {"fmod": between(0, 1)}
    yield "Pow", 21, [x, data(pick(COMMON), broadcastable(shape))], {}
    yield "BitShift", 21, [x, np.array(between(0, 7), dtype)], {"direction": pick(["LEFT", "RIGHT"])}
    yield "Clip", 21, [x, *(pick([None, data(dtype, [])]) for _ in range(2))], {}
    yield "Clip", 10, [x], {"min": -1.5}
    yield "Where", 21, [data(np.bool_, broadcastable(shape)), y, x], {}
    for op in (
        "Abs Neg Sign Round Floor Ceil Sqrt Reciprocal Exp Log Erf Sin Tanh Relu Sigmoid Softplus Softsign Elu Selu "
        "Gelu HardSwish HardSigmoid LeakyRelu Mish IsNaN IsInf BitwiseNot"
    ).split():
        yield op, 21, [x], {}
    for target in REALS + INTEGERS + [np.bool_]:
        yield "Cast", 21, [x], {"to": helper.np_dtype_to_tensor_dtype(np.dtype(target))}


def movement_cases():
    shape, dtype = some_shape(1), pick(ANY)
    rank, x, axis, axes = len(shape), data(dtype, shape), some_axis(shape), some_axes(len(shape))
    size = max(shape[axis], 1)
    bounds = [[pick([between(-7, 7)] * 4 + [2**63 - 1, -(2**63), 2**31 - 1]) for _ in axes] for _ in range(2)]
    yield "Slice", 21, [x, *map(ints, bounds), ints(axes), ints([pick([1, 2, -1, -2]) for _ in axes])], {}
    yield "Slice", 9, [x], {"starts": bounds[0], "ends": bounds[1], "axes": [axis % rank for axis in axes]}
    yield "Transpose", 21, [x], {"perm": rng.permutation(rank).tolist()}
    yield "Concat", 21, [x, data(dtype, shape), x], {"axis": axis}
    yield "Expand", 21, [data(dtype, broadcastable(shape)), ints(broadcastable(shape))], {}
    yield "Tile", 21, [x, ints([between(0, 3) for _ in shape])], {}
    yield "Reshape", 21, [x, ints(pick([[0, -1], [-1], [-1, 1, shape[-1]]]))], {"allowzero": between(0, 1)}
    yield "Flatten", 21, [x], {"axis": axis}
    yield "Squeeze", 21, [x, pick([None, ints([axis]), ints([])])], {}
    yield "Unsqueeze", 11, [x], {"axes": axes}
    yield "Shape", 21, [x], {"start": between(-5, 5), "end": between(-5, 5)}
    yield "Split", 21, [x], {"axis": axis, "num_outputs": 2}, 2
    yield "Split", 11, [x], {"axis": axis, "split": [1, size - 1]}, 2
    yield "Trilu", 21, [x, ints(between(-3, 3))], {"upper": between(0, 1)}
    for mode in ["constant", "edge", "reflect", "wrap"]:
        pads = ints([between(pick([0, -1]), 3) for _ in range(2 * len(axes))])
        yield "Pad", 21, [x, pads, pick([None, data(dtype, [])]), ints(axes)], {"mode": mode}
    yield "Gather", 21, [x, ints(rng.integers(-size, size, some_shape(0, 2)))], {"axis": axis}
    indices = ints(rng.integers(-size, size, [between(min(dim, 1), dim) for dim in shape]))
    yield "GatherElements", 21, [x, indices], {"axis": axis}
    reduction = pick(["none", "add", "mul", "max", "min"])
    yield "ScatterElements", 21, [x, indices, data(dtype, indices.shape)], {"axis": axis, "reduction": reduction}
    depth = between(1, rank)
    rows = ints([[between(-dim, max(dim - 1, 0)) for dim in shape[:depth]] for _ in range(2)])
    yield "GatherND", 21, [x, rows], {}
    yield "ScatterND", 21, [x, rows, data(dtype, [2, *shape[depth:]])], {"reduction": reduction}
    yield "NonZero", 21, [x], {}
    yield "Compress", 21, [x, data(np.bool_, [size])], {"axis": axis}
    yield "OneHot", 21, [data(np.int64, shape), ints(5), data(dtype, [2])], {"axis": axis}


def summary_cases():
    shape, dtype, extreme = some_shape(1), pick(COMMON + [np.int64]), rng.random() < 0.3
    x, axis, axes = data(dtype, shape, extreme), some_axis(shape), some_axes(len(shape))
    for name in "Sum Mean Max Min Prod L1 L2 SumSquare LogSumExp".split():
        flags = {"keepdims": between(0, 1), "noop_with_empty_axes": between(0, 1)}
        yield f"Reduce{name}", 21, [x, pick([None, ints([]), ints(axes), ints(axes)])], flags
        yield f"Reduce{name}", 11, [x], {"axes": axes}
    yield pick(["ArgMax", "ArgMin"]), 21, [x], {"axis": axis, "select_last_index": between(0, 1)}
    yield "TopK", 21, [x, ints([between(0, shape[axis])])], {"axis": axis, "largest": between(0, 1)}, 2
    yield "CumSum", 21, [x, ints(axis)], {"exclusive": between(0, 1), "reverse": between(0, 1)}
    yield pick(["Softmax", "LogSoftmax", "Hardmax"]), pick([11, 21]), [x], {"axis": axis}
    yield "MatMul", 21, [x, data(dtype, pick([[shape[-1]], [*broadcastable(shape[:-2]), shape[-1], 2]]))], {}
    matrices = [data(dtype, dims) for dims in ([3, 2], [3, 4], broadcastable([2, 4]))]
    yield "Gemm", 21, matrices, {"transA": 1, "alpha": 0.5, "beta": -2.0}
    yield "Range", 21, [data(dtype, []) for _ in range(3)], {}


def write_case(path, op, opset, inputs, attributes, output_count=1):
    while inputs[-1] is None:
        inputs = inputs[:-1]
    names = ["" if value is None else f"input{index}" for index, value in enumerate(inputs)]
    outputs = [f"output{index}" for index in range(output_count)]
    graph = helper.make_graph(
        [helper.make_node(op, names, outputs, **attributes)],
        op,
        [],
        [helper.make_empty_tensor_value_info(name) for name in outputs],
        [numpy_helper.from_array(value, name) for name, value in zip(names, inputs) if name],
    )
    model = helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", opset)])
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    try:
        results = ort.InferenceSession(model.SerializeToString(), options).run(None, {})
    except Exception:  # The runtime has no kernel for this type, or the case is invalid.
        return
    for index, result in enumerate(results):
        model.graph.initializer.append(numpy_helper.from_array(result, f"expected{index}"))
    onnx.save(model, path)


def is_beyond_runtime(op, inputs):
    """Whether ONNX Runtime would crash, or is known to be wrong."""
    if op in ("Div", "Mod") and inputs[1].dtype not in REALS:
        return (inputs[1] == 0).any() or (inputs[1] == -1).any()
    mishandles_empty = op.startswith("Reduce") or op in ("Pad", "GatherND", "ScatterND", "OneHot", "TopK", "MatMul")
    return mishandles_empty and inputs[0].size == 0


ort.set_default_logger_severity(4)
for trial in range(100):
    for number, case in enumerate([*elementwise_cases(), *movement_cases(), *summary_cases()]):
        if not is_beyond_runtime(case[0], case[2]):
            write_case(Path(sys.argv[1]) / f"{case[0]}_{trial}_{number}.onnx", *case)
