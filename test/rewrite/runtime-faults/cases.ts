import type { runtimeFaults } from "../../../server/rewrite/runtime-faults/table";
import { withHeader } from "../../support/models";

export interface FaultCase {
  /** A model that ONNX Runtime gets right. */
  readonly before: string;
  /** What a careless rewrite would make of it: equal by ONNX's text, and not in the releases that have the fault. */
  readonly careless: string;
  /** The operators of our result. */
  readonly operators: string;
  /** The first release in which this case shows, if that is later than for the fault as a whole. */
  readonly since?: string;
}

/** `external.bin` lies beside the models, with the int64 numbers 3 and 4. */
export const EXTERNAL_DATA = new Uint8Array(BigInt64Array.of(3n, 4n).buffer);

/** In `text`, `«a|b»` stands for `a` before the careless rewrite and for `b` after it. */
function pair(text: string, operators: string, opset = 18): FaultCase {
  const side = (which: string) => withHeader(text.replace(/«([^|]*)\|([^»]*)»/g, which), opset);
  return { before: side("$1"), careless: side("$2"), operators };
}

/** A Max of one input, which `simplify` removes and the runtime does not. */
const COPY = "«Max|Identity»";
const IMAGE = "g (float[n,1,3,3] x) => (float[?,?,?,?] y)";
const ONES = "int64[8] pads = {0,0,1,1,0,0,1,1}";
const COMPUTED_PADS = `s = Shape <start = 2> (x)  m = Mod (s, two)  «computed = Concat <axis = 0> (z, m, z, m)|»
  p = Pad (x, «computed|pads»)`;
const PAD_CONSTANTS = `<int64[2] z = {0,0}, int64 two = {2}, ${ONES}>`;
const withFunction = (graph: string, body: string) => `<ir_version: 10, opset_import: ["" : 18, "house" : 1]> ${graph}
  <domain: "house", opset_import: ["" : 18]> F ${body}`;
const untaken = (type: string, constants: string, nodes: string, outside = "") =>
  `g (${type}[n,2] x) => (${type}[?,?] y) <${constants}, ${type} large = {1000}> { ${outside}
    most = ReduceMax <keepdims = 0> (x)  c = Greater (most, large)
    y = If (c) <then_branch = t () => (a) { ${nodes} }, else_branch = e () => (b) { b = Neg (x) }> }`;
const STORED = '<int64[2] stored = ["location": "external.bin"]>';
/** Makes `t` hold `k` in every element, in a way that no optimizer sees through. */
const ALL_K = "d = Sub (x, x)  t = Add (d, k)";

export const faultCases: Record<keyof typeof runtimeFaults, FaultCase[]> = {
  "pad-before-max-pool": [
    pair(
      `${IMAGE} ${PAD_CONSTANTS} { ${COMPUTED_PADS}  y = MaxPool <kernel_shape = [2,2]> (p) }`,
      "Pad Expand MaxPool",
    ),
    pair(
      `${IMAGE} ${PAD_CONSTANTS} { ${COMPUTED_PADS}  c = Cast <to = 11> (p)  q = MaxPool <kernel_shape = [2,2]> (c)
        y = Cast <to = 1> (q) }`,
      "Pad Cast Expand MaxPool Cast",
    ),
    pair(
      withFunction(
        `${IMAGE} ${PAD_CONSTANTS} { ${COMPUTED_PADS}  y = house.F (p) }`,
        "(v) => (r) { r = MaxPool <kernel_shape = [2,2]> (v) }",
      ),
      "Pad F Constant Expand MaxPool",
    ),
    pair(
      `${IMAGE} <${ONES}> { p = Pad (x, pads)  c = ${COPY} (p)  y = MaxPool <kernel_shape = [2,2]> (c) }`,
      "Pad Expand MaxPool",
    ),
    pair(
      `${IMAGE} <${ONES}> { p = Pad (x, pads)  «unused = Neg (p)|»  y = MaxPool <kernel_shape = [2,2]> (p) }`,
      "Pad Expand MaxPool",
    ),
  ],
  "pad-before-average": [
    pair(
      `g (float[1,1,0,3] x) => (float[?,?,?,?] y) <${ONES}> {
        p = Pad (x, pads)  c = ${COPY} (p)  y = AveragePool <kernel_shape = [2,2]> (c) }`,
      "Pad Expand AveragePool",
    ),
  ],
  "padded-weight": [
    pair(
      `g (float[1,1,4,4] x, float[1,1,1,1] w) => (float[?,?,?,?] y) <${ONES}> {
        p = Pad (w, pads)  c = ${COPY} (p)  y = Conv (x, c) }`,
      "Pad Expand Conv",
    ),
  ],
  "average-with-end-pads": [
    pair(
      `${IMAGE} <int64[8] pads = {0,0,0,0,0,0,1,1}> { «p = Pad (x, pads)|»
        y = AveragePool <kernel_shape = [2,2]«> (p)|, pads = [0,0,1,1], count_include_pad = 1> (x)» }`,
      "Pad AveragePool",
      21,
    ),
  ],
  "dilated-average-between-pairs": [
    pair(
      `${IMAGE} <float s = {0.125}, uint8 z = {128}> { q = QuantizeLinear (x, s, z)  d = DequantizeLinear (q, s, z)
        c = ${COPY} (d)  p = AveragePool <kernel_shape = [2,2], dilations = [2,2]> (c)
        r = QuantizeLinear (p, s, z)  y = DequantizeLinear (r, s, z) }`,
      "QuantizeLinear DequantizeLinear Expand AveragePool QuantizeLinear DequantizeLinear",
      19,
    ),
  ],
  "average-of-nothing": [
    pair(
      `g (float[1,1,0] x) => (float[1,1,1] y) <int64[6] pads = {0,0,1,0,0,1}> { «p = Pad (x, pads)|»
        y = AveragePool <kernel_shape = [2]«> (p)|, pads = [1,1], count_include_pad = 1> (x)» }`,
      "Pad AveragePool",
    ),
  ],
  "normalization-far-from-zero": [
    pair(
      `g (float[n,4] x) => (float[n,4] y) <float far = {10000}, float two = {2}, float e = {1e-5}, float[4] g = {1,2,3,4}> {
        f = Add (x, far)
        «m = ReduceMean <axes = [-1]> (f)  c = Sub (f, m)  p = Pow (c, two)  v = ReduceMean <axes = [-1]> (p)
        a = Add (v, e)  r = Sqrt (a)  q = Div (c, r)  y = Mul (q, g)|y = LayerNormalization (f, g)» }`,
      "Add ReduceMean Sub Pow ReduceMean Add Sqrt Div Mul",
      17,
    ),
  ],
  "add-before-wide-normalization": [
    pair(
      `g (float[2,3,4] x, float[2,3,4] u, float[1] g) => (float[2,3,4] y) {
        s = Add (x, u)  c = ${COPY} (s)  y = LayerNormalization (c, g) }`,
      "Add Expand LayerNormalization",
    ),
  ],
  "reciprocal-product": [
    pair(
      `g (int64[n] x) => (int64[n] y) <int64 two = {2}, int64 one = {1}> { v = Add (x, two)
        «s = Shape (v)  ones = ConstantOfShape <value = int64[1] {1}> (s)|»  d = Div («ones|one», v)  y = Mul (d, v) }`,
      "Add Div Expand Mul",
    ),
    pair(
      `g (float[n] x, float[n] u) => (float[1,n] y) <float[1,1] one = {1}> { d = Div (one, x)  c = ${COPY} (d)  y = Mul (c, u) }`,
      "Div Expand Mul",
    ),
    pair(
      `g (float[n] x) => (float[n] y) <float one = {1}, float k = {41}> { ${ALL_K}
        r = Div (one, t)  c = ${COPY} (r)  m = Mul (c, t)  y = Floor (m) }`,
      "Sub Add Div Expand Mul Floor",
    ),
  ],
  "scale-before-step": [
    pair(
      `g (float[n,1] x) => (float[n,1] y) <float[1,1] w = {1}, float k = {41}> { ${ALL_K}
        m = MatMul (t, w)  c = ${COPY} (m)  q = Div (c, k)  y = Floor (q) }`,
      "Sub Add MatMul Expand Div Floor",
    ),
  ],
  "float16-not-rounded": [
    // The text gives the bits of 2047 and 0.75, whose sum rounds to 2048.
    pair(
      `g (float16[n] x) => (float16[n] y) <float16 k = {26623}, float16 part = {14848}, int64[1] last = {-1}> {
        d = Sub (x, x)  t = Add (d, k)  a = Add (t, part)
        «u = Unsqueeze (a, last)  r = Reshape (u, last)|»  f = Floor («r|a»)  y = Sub (f, t) }`,
      "Sub Add Add Unsqueeze Reshape Floor Sub",
    ),
  ],
  "empty-operand": [
    pair(
      `g (float[n,1] x) => (float[?,?] y) <float[0] none = {}, int64[4] pads = {0,0,0,1}> {
        «s = Shape <end = 0> (x)  e = Cast <to = 1> (s)|»  a = Add (x, «e|none»)  y = Pad (a, pads) }`,
      "Slice Pad",
    ),
  ],
  "expand-to-nothing": [
    pair(
      `g (float[n,1] x, float[n,0] u) => (float[?,?] y) <int64[1] none = {0}, int64[4] pads = {0,0,0,1}> {
        «s = Shape <start = 1> (u)|»  a = Neg (x)  e = Expand (a, «s|none»)  y = Pad (e, pads) }`,
      "Neg Slice Pad",
    ),
  ],
  "zero-beside-computed-size": [
    pair(
      `g (float[0,m,2] x, float[n] u) => (float[?,?,?] y) <int64[1] copied = {0}, int64[1] two = {2}, int64[6] pads = {1,0,0,0,0,0}> {
        n = Shape (u)  «last = Shape <start = 2> (x)|»
        t = Concat <axis = 0> (copied, n, «last|two»)  r = Reshape (x, t)  y = Pad (r, pads) }`,
      "Shape Concat Expand Reshape Pad",
    ),
  ],
  "lossy-cast-before-cast": [
    // As a float, k is 3.
    pair(
      `g (double[n] x) => (int8[n] y) <double k = {2.999999999}> { ${ALL_K}
        f = Cast <to = 1> (t)  «c = Identity (f)|»  y = Cast <to = 3> («c|f») }`,
      "Sub Add Cast Expand Cast",
    ),
  ],
  "cast-before-normalization": [
    pair(
      `g (int64[n,4] x) => (float[n,4] y) <float two = {2}, float e = {0.25}, float[4] g = {1,2,3,4}> {
        u = Neg (x)  f = Cast <to = 1> (u)  «k = Max (f)|»  m = ReduceMean <axes = [1]> («k|f»)  c = Sub («k|f», m)  p = Pow (c, two)
        v = ReduceMean <axes = [1]> (p)  a = Add (v, e)  r = Sqrt (a)  q = Div (c, r)  s = Mul (q, g)  y = Add (s, g) }`,
      "Neg Cast Expand ReduceMean Sub Pow ReduceMean Add Sqrt Div Mul Add",
      13,
    ),
  ],
  "normalization-of-nothing": [
    pair(
      `g (float[2,0] x) => (float[?,?] y) <float two = {2}, float[1] e = {0.25}, float[1] gain = {3}, int64[4] pads = {0,0,0,1}> {
        p = Pow (x, two)  v = ReduceMean <axes = [1]> (p)  a = Add (v, e)  r = Sqrt (a)  q = Div (x, r)  c = ${COPY} (q)
        m = Mul (c, gain)  y = Pad (m, pads) }`,
      "Pow ReduceMean Add Sqrt Div Expand Mul Pad",
      17,
    ),
  ],
  "inference-unlike-kernel": [
    pair(
      `g (float[1,1,4] x) => (float[?,?] y) <int64[3] sizes = {1,1,4}, float[2] w = {1,2}> { «s = Max (sizes)|»
        r = Reshape (x, «s|sizes»)  p = MaxPool <kernel_shape = [1], strides = [2], ceil_mode = 1> (r)  y = MatMul (p, w) }`,
      "Max Reshape MaxPool MatMul",
      13,
    ),
    pair(
      `g (float[2,3] x, float[0] u) => (float[?,?] y) <int64[2] sizes = {0,5}> {
        «s = Max (sizes)|»  e = Reshape <allowzero = 1> (u, «s|sizes»)  y = Concat <axis = 0> (x, e) }`,
      "Max Reshape Concat",
    ),
  ],
  "slope-enlarges-data": [
    pair(
      `g (float[1,3] x, float[2,3] slope) => (float[2,3] y) <int64[1] flat = {3}> {
        «s = Max (flat)|»  r = Reshape (x, «s|flat»)  y = PRelu (r, slope) }`,
      "Reshape Expand PRelu",
      12,
    ),
  ],
  "relu-before-clip": [
    pair(
      `g (double[n] x) => (double[n] y) <double low = {-1}> { r = Relu (x)  c = ${COPY} (r)  y = Clip (c, low) }`,
      "Relu Expand Clip",
    ),
    pair(
      `g (float[8] x, float u) => (float[8] y) <float low = {-3}> { a = Abs (u)  m = Neg (a)  r = Relu (m)  c = ${COPY} (r)
        y = Clip (x, low, c) }`,
      "Abs Neg Relu Expand Clip",
    ),
  ],
  "transpose-before-matmul": [
    pair(
      `g (float[3,3] x, float[3] v) => (float[3] y) { t = Transpose (x)  c = ${COPY} (t)  y = MatMul (c, v) }`,
      "Transpose Expand MatMul",
    ),
  ],
  "empty-product-before-add": [
    pair(
      `g (float[2,0,3] x, float[3,3] w, float[3] b) => (float[2,0,3] y) { m = MatMul (x, w)  c = ${COPY} (m)  y = Add (c, b) }`,
      "MatMul Expand Add",
    ),
  ],
  "gather-of-range": [
    pair(
      `g (float[n,2] x) => (float[?,2] y) <int64 zero = {0}, int64 back = {-1}> { s = Shape (x)  n = Gather (s, zero)
        last = Add (n, back)  r = Range (last, back, back)  c = ${COPY} (r)  y = Gather (x, c) }`,
      "Shape Gather Add Range Expand Gather",
    ),
  ],
  "relayout-before-batch-normalization": [
    pair(
      `g (float[2,2] x) => (float[2,2] y) <float[2,2] w = {1,2,3,4}, float[2] k = {2,9}> {
        m = MatMul (x, w)  c = ${COPY} (m)  t = Transpose (c)  y = BatchNormalization (t, k, k, k, k) }`,
      "MatMul Transpose Expand BatchNormalization",
    ),
  ],
  "double-swish": [
    pair(`g (double[n] x) => (double[n] y) { s = Sigmoid (x)  c = ${COPY} (s)  y = Mul (x, c) }`, "Sigmoid Expand Mul"),
  ],
  "external-sizes": [
    pair(
      `g (float[2,6] x) => (float[?,?] y) ${STORED} { «sizes = Identity (stored)|»  y = Reshape (x, «sizes|stored») }`,
      "Reshape",
    ),
    pair(
      withFunction(
        `g (float[2,6] x) => (float[?,?] y) ${STORED} { «sizes = Identity (stored)|»  y = house.F (x, «sizes|stored») }`,
        "(v, s) => (r) { r = Reshape (v, s) }",
      ),
      "F Reshape",
    ),
  ],
  "missing-kernel": [
    pair(
      `g (int32[n,2] x) => (int32[n,2] y) <int32[2,2] w = {1,2,3,4}, int32[2] b = {5,6}> {
        «m = MatMul (x, w)  y = Add (m, b)|y = Gemm (x, w, b)» }`,
      "MatMul Add",
    ),
  ],
  "failure-in-untaken-branch": [
    {
      since: "1.29",
      ...pair(
        untaken(
          "int64",
          "int64 zero = {0}",
          "a = Div (x, «none|zero»)",
          "«s = Shape <start = 1> (x)  none = Sub (s, s)|»",
        ),
        "Shape Sub ReduceMax Greater If Div Neg",
      ),
    },
    pair(
      untaken(
        "float",
        "int32[1] narrow = {1}, int64[1] wide = {1}",
        "«axes = Cast <to = 7> (narrow)|»  s = Squeeze (x, «axes|wide»)  a = Unsqueeze (s, wide)",
      ),
      "ReduceMax Greater If Cast Squeeze Unsqueeze Neg",
    ),
    pair(
      untaken(
        "float",
        "float[3] w = {1,2,3}, int64[2] fixed = {-1,2}",
        "a = Add (r, w)",
        "«shape = Max (fixed)|»  r = Reshape (x, «shape|fixed»)",
      ),
      "Max Reshape ReduceMax Greater If Add Neg",
    ),
  ],
};
