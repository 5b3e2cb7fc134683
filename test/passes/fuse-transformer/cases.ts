// Layers with 4 heads of width 4, written as exporters write them.
const CONSTANTS: Record<string, string> = {
  four: "int64[4] four = {0,0,4,4}",
  two: "int64[4] two = {0,0,2,4}",
  one: "int64[4] one = {0,0,1,4}",
  rows: "int64[3] rows = {0,0,16}",
  third: "float third = {0.33}",
  zero: "float zero = {0}",
  unit: "float unit = {1}",
  square: "float square = {2}",
  tiny: "float tiny = {0.001}",
  never: "float never = {-inf}",
  lowest: "float lowest = {-3.4028235e38}",
  billion: "float billion = {-1e9}",
  mild: "float mild = {-100}",
  halves: "int64[2] halves = {2,2}",
  at0: "int64[1] at0 = {0}",
  at1: "int64[1] at1 = {1}",
  at2: "int64[1] at2 = {2}",
  at3: "int64[1] at3 = {3}",
  at4: "int64[1] at4 = {4}",
  last: "int64[1] last = {-1}",
  twice: "int64[5] twice = {1,1,2,1,1}",
  repeated: "int64[4] repeated = {0,4,-1,4}",
  packed: "int64[5] packed = {0,0,3,4,4}",
  wide: "int64[4] wide = {0,0,4,12}",
  thirds: "int64[3] thirds = {4,4,4}",
  windows: "int64[5] windows = {-1,2,4,3,3}",
  flat: "int64[4] flat = {-1,4,3,3}",
  ...Object.fromEntries(["first", "second", "final"].map((name, index) => [name, `int64 ${name} = {${index}}`])),
  ...Object.fromEntries(
    [
      ["wq", 16, 16],
      ["wk", 16, 16],
      ["wv", 16, 16],
      ["bq", 16],
      ["gain", 16],
      ["shift", 16],
    ].map(([name, ...dims]: [string, ...number[]], seed) => {
      const elements = Array.from(
        { length: dims.reduce((a, b) => a * b) },
        (_, at) => ((at * 7 + seed * 3) % 11) / 10 - 0.5,
      );
      return [name, `float[${dims}] ${name} = {${elements.map((each) => each.toFixed(1))}}`];
    }),
  ),
};

/** A graph with those of the constants that its nodes name. */
export function graph(inputs: string, outputs: string, nodes: string) {
  const used = Object.keys(CONSTANTS).filter((name) => new RegExp(`[ (]${name}[,)]`).test(nodes));
  const constants = used.length > 0 ? `<${used.map((name) => CONSTANTS[name]).join(", ")}>` : "";
  return `g (${inputs}) => (${outputs}) ${constants} {\n${nodes}\n}`;
}

const heads = (name: string, from: string, shape = "four", perm = "0,2,1,3") =>
  `${name}_split = Reshape (${from}, ${shape})\n${name} = Transpose <perm = [${perm}]> (${name}_split)\n`;
const SELF = heads("q", "x") + heads("k", "x", "four", "0,2,3,1") + heads("v", "x");
const SOFTMAX = "p = Softmax <axis = -1> (masked)";
const GUARDED = "raw = Softmax <axis = -1> (masked)\nbad = IsNaN (raw)\np = Where (bad, zero, raw)";
const MERGE = "o = MatMul (p, v)\nback = Transpose <perm = [0,2,1,3]> (o)\ny = Reshape (back, rows)";
const [X, Y] = ["float[b,s,16] x", "float[b,s,16] y"];

function attention({
  inputs = "",
  outputs = "",
  operands = SELF,
  masking = "masked = Mul (scores, third)",
  softmax = SOFTMAX,
}) {
  return graph(X + inputs, Y + outputs, `${operands}\nscores = MatMul (q, k)\n${masking}\n${softmax}\n${MERGE}`);
}

const repeat = (name: string, from: string) =>
  `${name}_5 = Unsqueeze (${from}, at2)\n${name}_all = Expand (${name}_5, twice)\n${name} = Reshape (${name}_all, repeated)\n`;
const SWAP_KEYS = "k = Transpose <perm = [0,1,3,2]> (keys)\n";
const NARROW =
  "nk, nv = Split <axis = 2, num_outputs = 2> (x)\n" +
  heads("q", "x") +
  heads("k2", "nk", "two") +
  heads("v2", "nv", "two");
const GROUPED = NARROW + repeat("keys", "k2") + SWAP_KEYS + repeat("v", "v2");
const KEEP = ", bool[b,1,s,s] keep";
const ADD_MASK = "masked = Add (scores, mask)";

export const attentionCases: Record<string, string> = {
  "scaled after the product": attention({}),
  "scaled on both sides before it": attention({
    operands:
      heads("q0", "x") +
      heads("k0", "x", "four", "0,2,3,1") +
      heads("v", "x") +
      "q = Mul (q0, third)\nk = Div (k0, square)",
    masking: "masked = Identity (scores)",
  }),
  "a mask of the keys alone": attention({ inputs: ", float[b,1,1,s] mask", masking: ADD_MASK }),
  "a mask of the lowest float": attention({ inputs: KEEP, masking: `mask = Where (keep, zero, lowest)\n${ADD_MASK}` }),
  "a boolean mask with its guard": attention({
    inputs: KEEP,
    masking: `mask = Where (keep, zero, never)\n${ADD_MASK}`,
    softmax: GUARDED,
  }),
  "scores replaced with -1e9": attention({ inputs: KEEP, masking: "masked = Where (keep, scores, billion)" }),
  "a relative bias, scaled, then replaced scores": attention({
    inputs: `${KEEP}, float[4,s,s] bias`,
    masking: "biased = Add (bias, scores)\nscaled = Mul (biased, third)\nmasked = Where (keep, lowest, scaled)",
  }),
  "a mask of another batch": graph(
    "float[1,s,16] x, float[n,1,1,s] mask",
    "float[n,s,16] y",
    `${SELF}scores = MatMul (q, k)\n${ADD_MASK}\n${SOFTMAX}\n${MERGE}`,
  ),
  "keys of another input": attention({
    inputs: ", float[b,t,16] memory",
    operands: heads("q", "x") + heads("k", "memory", "four", "0,2,3,1") + heads("v", "memory"),
  }),
  "grouped heads": attention({
    inputs: KEEP,
    operands: GROUPED,
    masking: `mask = Where (keep, zero, lowest)\n${ADD_MASK}`,
  }),
  "grouped heads with a bias for each": attention({
    inputs: ", float[1,4,s,s] mask",
    operands: GROUPED,
    masking: ADD_MASK,
  }),
  "one head of keys": attention({
    inputs: ", float[b,s,4] memory",
    operands: heads("q", "x") + heads("k", "memory", "one", "0,2,3,1") + heads("v", "memory", "one"),
  }),
  "a cache": attention({
    inputs: ", float[b,2,past,4] past_k, float[b,2,past,4] past_v",
    outputs: ", float[b,2,?,4] all_k, float[b,2,?,4] all_v",
    operands: `${NARROW}all_k = Concat <axis = 2> (past_k, k2)\nall_v = Concat <axis = 2> (past_v, v2)\n${repeat("keys", "all_k")}${SWAP_KEYS}${repeat("v", "all_v")}`,
  }),
  "one projection for all three": graph(
    "float[b,s,48] x",
    Y,
    `${heads("all", "x", "packed", "2,0,3,1,4")}q = Gather (all, first)\nkeys = Gather (all, second)\nv = Gather (all, final)
    ${SWAP_KEYS}masked = MatMul (q, k)\n${SOFTMAX}\n${MERGE}`,
  ),
  "one projection, divided within each head": graph(
    "float[b,s,48] x",
    Y,
    `${heads("all", "x", "wide")}q, keys, v = Split <axis = 3> (all, thirds)\n${SWAP_KEYS}masked = MatMul (q, k)\n${SOFTMAX}\n${MERGE}`,
  ),
  "a mask for each window": graph(
    "float[4,3,16] x, float[1,2,1,3,3] mask",
    "float[4,3,16] y",
    `${SELF}scores = MatMul (q, k)\nparts = Reshape (scores, windows)\nsum = Add (parts, mask)\nmasked = Reshape (sum, flat)\n${SOFTMAX}\n${MERGE}`,
  ),
  "rank 3": graph(
    "float[b,s,4] q, float[b,4,t] k, float[b,t,8] v, float[b,s,t] mask",
    "float[b,s,8] y",
    `scores = MatMul (q, k)\n${ADD_MASK}\n${SOFTMAX}\ny = MatMul (p, v)`,
  ),
  "rank 2": graph(
    "float[s,4] q, float[4,t] k, float[t,4] v",
    "float[s,4] y",
    `masked = MatMul (q, k)\n${SOFTMAX}\ny = MatMul (p, v)`,
  ),
};

export const projected = attention({
  operands: `pq = MatMul (x, wq)\nbiased = Add (bq, pq)\npk = MatMul (x, wk)\npv = MatMul (x, wv)
    ${heads("q", "biased")}${heads("k", "pk", "four", "0,2,3,1")}${heads("v", "pv")}`,
});

const TABLES = "c = Cos (angles)\nsn = Sin (angles)\nstraight = Mul (h, c)\ncrossed = Mul (turned, sn)\n";
const HALVES =
  "left, right = Split <axis = 3> (h, halves)\nneg = Neg (right)\nturned = Concat <axis = -1> (neg, left)\n";
const DOUBLED = "angles = Concat <axis = -1> (f, f)\n";
const rotary = (table: string, nodes: string, result = "float[b,4,s,4] y") =>
  graph(`${X}, float[${table}] f`, result, nodes.includes("y = ") ? nodes : `${nodes}y = Add (straight, crossed)`);

export const rotaryCases: Record<string, string> = {
  "one table for the batch": rotary("s,2", heads("h", "x") + HALVES + DOUBLED + TABLES),
  "a table for each sequence": rotary("b,1,s,2", heads("h", "x") + HALVES + DOUBLED + TABLES),
  interleaved: rotary(
    "1,s,1,2,1",
    `h = Reshape (x, four)\neven = Slice (h, at0, at4, at3, at2)\nodd = Slice (h, at1, at4, at3, at2)\nneg = Neg (odd)
    left = Unsqueeze (neg, last)\nright = Unsqueeze (even, last)\npairs = Concat <axis = -1> (left, right)\nturned = Reshape (pairs, four)
    both = Concat <axis = -1> (f, f)\nangles = Reshape (both, one)\n${TABLES}`,
    "float[b,s,4,4] y",
  ),
  "half of the channels": rotary(
    "s,1",
    `${heads("whole", "x")}h, rest = Split <axis = 3> (whole, halves)\n${HALVES.replace("<axis = 3> (h, halves)", "<axis = 3, num_outputs = 2> (h)")}
    ${DOUBLED}${TABLES}sum = Add (straight, crossed)\ny = Concat <axis = 3> (sum, rest)`,
  ),
};

const normalized = (from: string) => `squares = Pow (${from}, square)\nvariance = ReduceMean (squares, last)
  padded = Add (variance, tiny)\nroot = Sqrt (padded)\nunitary = Div (${from}, root)\n`;
export const skipRms = graph(
  "float[2,3,16] x, float[2,3,16] r",
  "float[2,3,16] y, float[2,3,16] sum",
  `sum = Add (x, r)\n${normalized("sum")}y = Mul (gain, unitary)`,
);
export const loneRms = (shape: string) =>
  graph(`float[${shape}] x`, `float[${shape}] y`, `${normalized("x")}y = Mul (gain, unitary)`);
export const skipLayer = graph(
  "float[2,3,16] x, float[2,3,16] r",
  "float[2,3,16] y",
  "biased = Add (x, bq)\nsum = Add (r, biased)\ny = LayerNormalization (sum, gain, shift)",
);

/** The code, the model, the node at fault, and the target. */
export const refusalCases: [string, string, string, string?][] = [
  ["attention-interrupted", attention({ masking: "[cap] masked = Tanh (scores)" }), "cap"],
  ["attention-interrupted", attention({ softmax: "raw = Softmax (masked)\n[gate] p = Mul (raw, third)" }), "gate"],
  ["attention-softmax-axis", attention({ softmax: "[soft] p = Softmax <axis = 2> (masked)" }), "soft"],
  ["attention-mask-fill", attention({ inputs: KEEP, masking: "[fill] masked = Where (keep, scores, mild)" }), "fill"],
  [
    "attention-shape",
    graph(
      "float[b,h,s,4] x",
      "float[b,h,s,4] y",
      `[own] q = Relu (x)\nk = Transpose <perm = [0,1,3,2]> (x)\nmasked = MatMul (q, k)\n${SOFTMAX}\ny = MatMul (p, x)`,
    ),
    "own",
  ],
  [
    "attention-type",
    graph(
      "double[3,4] q, double[4,3] k",
      "double[3,4] y",
      `[product] masked = MatMul (q, k)\n${SOFTMAX}\ny = MatMul (p, q)`,
    ),
    "product",
  ],
  [
    "fuse-transformer-value-is-shared",
    attention({ outputs: ", float[b,4,s,s] z", softmax: `${SOFTMAX}\n[also] z = Neg (p)` }),
    "also",
  ],
  ["rotary-table", rotary("s,4", `${heads("h", "x")}${HALVES}angles = Abs (f)\n[cosines] ${TABLES}`), "cosines"],
  ["no-faster-fused", skipLayer.replace("sum = ", "[residual] sum = "), "residual"],
  ["needs-newer-opset", attention({}).replace("y = ", "[end] y = "), "end", "tensorrt"],
];
