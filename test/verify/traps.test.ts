import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { describe, expect, test } from "vitest";
import { expectSameOutputs, verifyWarm } from "../support/run-models";

const folder = join(__dirname, "../cases/traps");
const traps = readdirSync(folder).map((file) => basename(file, ".onnxtxt"));
const textOf = (trap: string) => readFileSync(join(folder, `${trap}.onnxtxt`), "utf8");

/** A wrong rewrite: what it does, what the report must say, and pairs of old and new text. */
type Mistake = [what: string, reason: RegExp, ...edits: [string | RegExp, string][]];

const mistakes: Record<string, Mistake[]> = {
  ceil_mode_pool_shape: [
    ["folds the width to 4", /`y` differs/, ["Shape <start = 3> (pooled)", "Constant <value_ints = [4]> ()"]],
  ],
  constant_if_branch_initializer: [
    [
      "leaves the branch's initializers behind",
      /does not load/,
      [/r = If[^]*\}>\n/, "shuffled = Gather <axis = 1> (x, order)\n r = Mul (shuffled, gain)\n"],
      ["int64 second = {1}", "float[4] gain, int64[4] order, int64 second = {1}"],
    ],
    ["takes the other branch", /`y` differs/, [/r = If[^]*\}>\n/, "r = Neg (x)\n"]],
  ],
  conv_bn_shared_weight: [
    ["uses the default epsilon", /`yp` differs/, ["<epsilon = 0.25> ", ""]],
    [
      "fuses into the shared weights",
      /^The output `yq` differs.*\nThe output `yr` differs[^\n]*$/,
      [
        "w = {1.0, -2.0, 0.5, 3.0}, float[2] b = {0.25, -0.75}",
        "w = {2.0, -4.0, 0.125, 0.75}, float[2] b = {-1.4, 0.2625}",
      ],
      [/cp = Conv.*\n.*\n/, "yp = Conv (p, w, b)\n"],
    ],
  ],
  cse_lookalike_nodes: [
    ["merges the splits", /`halves` has the shape|does not load/, ["Sub (h0, h1)", "Sub (t0, t1)"]],
    ["ignores a tensor attribute", /`filled` differs/, ["Add (scaled, sevens)", "Add (scaled, twos)"]],
    ["ignores operand order", /`ordered` differs/, ["Mul (both, zx)", "Mul (both, xz)"]],
  ],
  custom_domain_namesake: [
    ["removes house.Identity", /`y` differs/, ["house.Identity (x)", "Identity (x)"]],
    ["merges the two kinds of Relu", /`y` differs/, ["Sum (b, d, e)", "Sum (b, b, e)"]],
    ["folds house.Relu as Relu", /`y` differs/, ["house.Relu (c)", "Relu (c)"]],
  ],
  dedupe_lookalike_constants: [
    ["ignores rank", /does not load/, ["(x, at_list)", "(x, at)"]],
    ["ignores shape", /`grid` differs/, ["Add (a, col)", "Add (a, row)"]],
    ["ignores type", /does not load/, ["Add (k, one_bits)", "Add (k, one)"]],
    ["ignores the sign of zero", /`signs` differs/, ["Div (x, minus_zero)", "Div (x, plus_zero)"]],
  ],
  empty_optional_slots: [
    ["closes up the inputs", /`band` differs/, ['Clip (x, "", limit)', "Clip (x, limit)"]],
    ["closes up the outputs", /`inv_std` differs/, ['band, "", inv_std', "band, inv_std"]],
  ],
  fold_integer_arithmetic: [
    ["floors the quotient", /`quotient` differs/, ["Div (a, b)", "Constant <value_ints = [-3, -3, 2]> ()"]],
    ["ignores fmod", /`trunc_rem` differs/, ["<fmod = 1>", "<fmod = 0>"]],
    ["rounds through a double", /`low_bits` differs/, ["72057594037927939", "72057594037927936"]],
  ],
  fp16_round_trip: [
    ["drops the casts of the input", /`lost` differs/, ["Sub (x, wide)", "Sub (x, x)"]],
    ["drops the casts of the constant", /`shifted` differs/, ["Sub (fine_wide, fine)", "Sub (fine, fine)"]],
  ],
  function_attribute_refs: [
    ["loses the slope that is passed on", /`nested` differs/, ["<slope: float = @leak> ", ""]],
    ["merges the calls", /`defaulted` differs/, ["defaulted = blocks.Act (x)", "defaulted = Identity (direct)"]],
    ["inlines without the default", /`defaulted` differs/, ["defaulted = blocks.Act (x)", "defaulted = LeakyRelu (x)"]],
  ],
  gemm_scaled_then_bn: [
    ["ignores transB", /`normed` differs/, [", transB = 1", ""]],
    ["ignores beta", /`shifted` differs/, ["{-2.5, 0.75}", "{1.5, -2.25}"], ["Add (e, extra)", "Identity (e)"]],
  ],
  initializer_as_input: [
    ["folds gain", /`y` differs.*overriding/, ["Mul (gain, gain)", "Constant <value_floats = [1.0, 4.0, 9.0]> ()"]],
    ["drops offset as a no-op", /`y` differs.*overriding/, ["Add (a, offset)", "Identity (a)"]],
    ["merges gain with the constant", /`y` differs.*overriding/, ["Sub (b, fixed)", "Sub (b, gain)"]],
    ["changes a default", /`y` differs[^(]*\(N=2\)/, ["offset = {0.0}", "offset = {1.0}"]],
    [
      "makes offset required",
      /`offset` is float\[\] instead of float\[\] with a default/,
      ["offset = {0.0}", "offset"],
    ],
  ],
  layernorm_lookalikes: [
    [
      "fuses the first",
      /`y` differs/,
      ["Add (scaled, shift)", "LayerNormalization <epsilon = 0.001> (x, gain, shift)"],
    ],
    [
      "fuses the second",
      /`z` differs/,
      ["Add (scaled4, shift)", "LayerNormalization <epsilon = 0.001> (y, gain, shift)"],
    ],
  ],
  loop_captures_outer: [
    [
      "removes what only the body reads",
      /does not load/,
      ["squashed = Tanh (x)", ""],
      ["bool go", "float[N,3] squashed, bool go"],
    ],
    ["treats the capture as constant", /`y` differs/, ["Tanh (x)", "Sub (x, x)"]],
  ],
  minus_one_dimension: [
    ["takes -1 for the size", /`y` differs/, ["Gather (s, first)", "Constant <value_int = -1> ()"]],
    ["takes 1 for the size", /`y` differs/, ["Gather (s, first)", "Constant <value_int = 1> ()"]],
  ],
  output_names_survive: [
    ["drops a duplicate", /lacks the output `score_copy`/, ["float[N,3] score_copy, ", ""]],
    ["returns the input itself", /lacks the output `echo`/, ["float[N,3] echo", "float[N,3] x"]],
    ["reorders them", /changed their order/, ["echo, float[N,3] same", "same, float[N,3] echo"]],
  ],
  pad_before_conv: [
    ["gives a Conv negative pads", /negative pads/, ["Conv (inner, w)", "Conv <pads = [-1, -1, -1, -1]> (x, w)"]],
    ["takes a reflection for zeros", /`mirrored` differs/, ["Conv (mirror, w)", "Conv <pads = [1, 1, 1, 1]> (x, w)"]],
    [
      "puts pads beside auto_pad",
      /`valid` has the shape|does not load/,
      ['"VALID"> (zeros', '"VALID", pads = [1, 1, 1, 1]> (x'],
    ],
  ],
  pad_before_pool: [
    ["pads the maximum", /`peak` differs/, ["]> (padded_below)", "], pads = [1, 1, 1, 1]> (below)"]],
    ["pads the average", /`mean` differs/, ["]> (padded)", "], pads = [1, 1, 1, 1]> (x)"]],
  ],
  qdq_weights_and_activations: [
    ["bypasses the activation pair", /`y` differs/, ["MatMul (xd, w)", "MatMul (x, w)"]],
    [
      "folds the weights",
      /^The original needs 2 `DequantizeLinear` nodes, and the result has 1.$/,
      [/w = Deq.*/, "w = Constant <value = float[3,2] {0.375, -0.703125, 1.40625, 0.0546875, -4.0, 0.9921875}> ()"],
    ],
  ],
  random_two_draws: [
    ["merges the draws", /`y` differs/, ["Sub (first, second)", "Sub (first, first)"]],
    [
      "folds the draws",
      /needs 2 `RandomNormal` nodes/,
      [/first = [^]*gate = .*/, "gate = Constant <value_float = 1.0> ()"],
    ],
  ],
  reshape_zero_chain: [["keeps the 0", /`y` has the shape|does not/, ["Reshape (a, flatten)", "Reshape (x, flatten)"]]],
  shared_dynamic_shape: [
    [
      "gives the Expand a -1",
      /does not (load|run)/,
      ["Concat <axis = 0> (n, tail)", "Constant <value_ints = [-1, 2, 3]> ()"],
    ],
    [
      "fixes N",
      /`tiled` has the shape/,
      ["Expand (bias, target)", "Expand (bias, one)"],
      ["int64[1] first", "int64[3] one = {1, 2, 3}, int64[1] first"],
    ],
  ],
  transpose_chain_square: [
    ["composes in the wrong order", /`y` differs/, ["<perm = [0, 2, 1]> (a)", "<perm = [2, 0, 1]> (x)"]],
    ["takes the identity for transA", /`z` differs/, ["Add (product, bias)", "Gemm <transA = 1> (m, w, bias)"]],
  ],
};

test("every trap has a planted mistake", () => {
  expect(Object.keys(mistakes).sort()).toEqual(traps.toSorted());
});

describe.each(traps)("%s", (trap) => {
  const original = textOf(trap);

  test("is the same as itself", () => expectSameOutputs(original, original, { exact: true }));

  test.each(mistakes[trap] ?? [])("is different after a rewrite that %s", async (_, reason, ...edits) => {
    const wrong = edits.reduce((text, [old, replacement]) => {
      expect(text).toMatch(old);
      return text.replace(old, replacement);
    }, original);
    const report = await verifyWarm(original, wrong);
    expect(report.reasons.join("\n")).toMatch(reason);
    expect(report.verdict).toBe("different");
  });
});
