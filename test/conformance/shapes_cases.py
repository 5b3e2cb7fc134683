"""Prints seeded small models with symbolic inputs, as text, each with what ONNX Runtime makes of it at many sizes.

Sizes include 0 and 1, and every symbol varies alone. A model that the runtime refuses at every size is left out.
Usage: shapes_cases.py ROUNDS
"""

import json
import random
import re
import sys

import numpy as np
import onnx
import onnxruntime as ort

from shapes_observed import observe
from shapes_operators import CASES

rng = random.Random(12)
pick, between = rng.choice, rng.randint
LARGEST = 2**63 - 1
DTYPES = {"float": np.float32, "int64": np.int64, "int32": np.int32, "uint8": np.uint8, "int8": np.int8, "bool": bool}
families = []


def family(make):
    families.append(make)
    return make


def ints(name, *values):
    return f"{name} = Constant <value = int64[{len(values)}] {{{', '.join(map(str, values))}}}> ()\n"


def size_of(name, source, axis):
    return f"{name} = Shape <start = {axis}, end = {axis + 1}> ({source})\n"


def arithmetic(name, depth=3):
    """A random int64[1] computed from the sizes of `x`, which has two axes or more."""
    if depth == 0 or rng.random() < 0.15:
        return size_of(name, "x", between(0, 1)) if rng.random() < 0.6 else ints(name, between(-3, 7))
    a, b = f"{name}a", f"{name}b"
    step = pick(["Add", "Sub", "Mul", "Div", "Mod", "Mod <fmod = 1>", "Min", "Max", "where", "Abs", "Neg", "float"])
    left = arithmetic(a, depth - 1)
    if step in ("Abs", "Neg"):
        return f"{left}{name} = {step} ({a})\n"
    if step == "float":
        return f"""{left}{name}f = Cast <to = 11> ({a})
            {b} = Constant <value = double {{{pick([0.5, 2.0, 3.0, 7.0, 1.25])}}}> ()
            {name}q = {pick(["Div", "Mul", "Add"])} ({name}f, {b})
            {name}r = {pick(["Floor", "Identity", "Neg"])} ({name}q)
            {name} = Cast <to = 7> ({name}r)\n"""
    # Dividing by zero would end the process.
    right = ints(b, pick([-3, 2, 3, 4, 7])) if step.startswith(("Div", "Mod")) else arithmetic(b, depth - 1)
    if step == "where":
        test = pick(["Equal", "Less", "Greater", "LessOrEqual", "GreaterOrEqual"])
        return (
            f"{left}{right}{name}c = {test} ({a}, {b})\n{name}n = Neg ({b})\n{name} = Where ({name}c, {a}, {name}n)\n"
        )
    return f"{left}{right}{name} = {step} ({a}, {b})\n"


def some_dims(rank):
    return ",".join(pick(["A", "B", "C", "1", "2", "3"]) for _ in range(rank))


@family
def sizes():
    return "float[A,B] x", arithmetic("n", 4) + "y = Identity (n)"


@family
def slices():
    def bound(name):
        return (
            arithmetic(name, 1)
            if rng.random() < 0.5
            else ints(name, pick([0, 1, 3, -1, -4, LARGEST, -LARGEST, 2**31 - 1]))
        )

    step = ints("step", pick([1, 1, 2, 3, -1, -2]))
    return "float[A,B] x", f"{bound('s')}{bound('e')}{ints('axis', 1)}{step}y = Slice (x, s, e, axis, step)"


@family
def ranges():
    scalars = "".join(f"{name}0 = Squeeze ({name})\n" for name in "sed")
    return (
        "float[A,B] x",
        f"{arithmetic('s', 1)}{arithmetic('e', 2)}{ints('d', pick([1, 2, -1, -3]))}{scalars}y = Range (s0, e0, d0)",
    )


@family
def broadcasts():
    inputs = ", ".join(f"float[{some_dims(between(1, 3))}] {name}" for name in "xzw")
    last = pick(["Mul (t, w)", "MatMul (t, w)", "Expand (w, s)", "Sum (w, x, t)", "PRelu (t, w)"])
    return inputs, f"t = Add (x, z)\ns = Shape (t)\ny = {last}"


@family
def reshapes():
    target = [pick(["a", "b", "ab", "less", "half", "zero", "two", "one"]) for _ in range(between(1, 3))]
    target.insert(between(0, len(target)), pick(["rest", "rest", "four"]))
    constants = "".join(ints(*named) for named in [("rest", -1), ("zero", 0), ("one", 1), ("two", 2), ("four", 4)])
    # A symbol that starts with P is never 0: docs/contributing/internals.md says what a computed 0 in a target means.
    return (
        "float[P,PP,4] x",
        f"""{constants}{size_of("a", "x", 0)}{size_of("b", "x", 1)}ab = Mul (a, b)
        shifted = Slice (x, one, b, one)
        {size_of("less", "shifted", 1)}half = Div (b, two)
        s = Concat <axis = 0> ({", ".join(target)})
        y = Reshape ({pick(["x", "shifted"])}, s)""",
    )


def window():
    kernel = between(1, 4)
    padding = pick(
        [f"pads = [{between(0, kernel - 1)}, {between(0, kernel - 1)}]"] * 3
        + [f'auto_pad = "{mode}"' for mode in ("SAME_UPPER", "SAME_LOWER", "VALID")]
    )
    dilation = f", dilations = [{pick([1, 1, 2])}]"
    return kernel, f"kernel_shape = [{kernel}], strides = [{between(1, 3)}], {padding}{dilation}"


@family
def pools():
    op = pick(["MaxPool", "AveragePool", "LpPool"])
    return "float[P,2,B] x", f"y = {op} <{window()[1]}, ceil_mode = {between(0, 1)}> (x)"


@family
def convolutions():
    kernel, attributes = window()
    op = pick(["Conv <", "ConvTranspose <", "ConvTranspose <output_padding = [1], "])
    return f"float[P,2,PP] x, float[2,2,{kernel}] w", f"y = {op}{attributes}> (x, w)"


@family
def resizes():
    scale = pick([0.5, 2.0, 1.5, 3.0, 0.25, 0.7])
    return (
        f"float[1,1,B,{between(5, 20)}] x",
        f"s = Constant <value = float[4] {{1, 1, {scale}, {scale}}}> ()\ny = Resize (x, , s)",
    )


@family
def layouts():
    steps = [
        "y, q = Split <axis = 1, num_outputs = 2> (x)",
        "y = Concat <axis = 1> (x, x, x)",
        "y = Flatten <axis = 2> (x)",
        f"{arithmetic('m', 1)}n = Abs (m)\nr = Concat <axis = 0> (n, n, n)\ny = Tile (x, r)",
        f"{arithmetic('n', 2)}{ints('o', 1)}p = Concat <axis = 0> (n, o)\ny = Pad (x, p, , o)",
        f"{ints('o', between(0, 2))}y = ReduceSum <keepdims = {between(0, 1)}> (x, o)",
        "y = Squeeze (x)",
        "i = NonZero (x)\nt = Transpose (i)\ny = GatherND (x, t)",
        f"s = SplitToSequence <axis = {between(0, 2)}, keepdims = {between(0, 1)}> (x)\ny = ConcatFromSequence <axis = 0, new_axis = {between(0, 1)}> (s)",
    ]
    return f"float[{some_dims(3)}] x", pick(steps)


@family
def never_empty():
    """On an empty operand, the runtime crashes in Einsum and TopK, and ignores a reduction's negative axis."""
    equation = pick(["abc,...c", "abc,adc->abd", "...a,...a->...", "aBc,dec"])
    steps = [f'y = Einsum <equation = "{equation}"> (x, z)', f"{arithmetic('k', 1)}y, i = TopK <axis = 1> (x, k)"]
    steps.append(f"{ints('o', between(-3, -1))}y = ReduceMean <keepdims = {between(0, 1)}> (x, o)")
    return "float[P,PP,3] x, float[PC,1,3] z", pick(steps)


@family
def loops():
    carried = pick(["Relu (v)", "Concat <axis = 0> (v, x)", "Transpose (v)", "Add (v, x)"])
    return (
        "float[A,B] x",
        f"""{arithmetic("n", 1)}
        go = Constant <value = bool {{1}}> ()
        y, all = Loop (n, go, x) <body = body (int64 i, bool c, float[] v) => (bool d, float[] u, float[] each) {{
            d = Identity (c)
            u = {carried}
            each = Neg (x)
        }}>""",
    )


@family
def branches():
    return (
        "float[A,B] x",
        f"""{arithmetic("a", 1)}{arithmetic("b", 1)}c = {pick(["Equal", "Less"])} (a, b)
        y = If (c) <then_branch = t () => (float[] p) {{ p = Relu (x) }},
                    else_branch = e () => (float[] q) {{ q = {pick(["Neg (x)", "Transpose (x)"])} }}>""",
    )


def main():
    ort.set_default_logger_severity(4)
    cases = [(inputs, body, True) for inputs, body in CASES]
    cases += [(*make(), False) for _ in range(int(sys.argv[1])) for make in families]
    records = []
    for inputs, body, must_run in cases:
        imports = '["" : 19, "com.microsoft" : 1, "ai.onnx.ml" : 3]'
        text = f"<ir_version: 9, opset_import: {imports}>\ng ({inputs}) => (y) {{\n{body}\n}}"
        model = onnx.parser.parse_model(text)
        try:
            runs = observe(model, [feeds_for(inputs) for _ in range(14)])
        except Exception:  # The runtime's errors have no narrower common class.
            if must_run:
                raise
            continue
        if runs or must_run:
            records.append({"text": text, "runs": runs, "isListed": must_run})
    json.dump(records, sys.stdout)


def feeds_for(inputs):
    sizes = {}

    def size(dim):
        if dim.isdigit():
            return int(dim)
        return sizes.setdefault(dim, pick([1, 1, 2, 3, 5, 8, 13] + ([] if dim.startswith("P") else [0])))

    return {
        name: np.ones([size(dim) for dim in dims.split(",") if dim], DTYPES[dtype])
        for dtype, dims, name in re.findall(r"(\w+)(?:\[([\w,]*)\])? (\w+)", inputs)
    }


if __name__ == "__main__":
    main()
