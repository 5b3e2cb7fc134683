import { DUMP_MARK } from "../../../server/ir/graphengine-dump";
import { withHeader } from "../../support/models";

export interface ValidityCase {
  readonly name: string;
  readonly text: string;
  /** `severity code at subjects`, for every finding. */
  readonly findings: readonly string[];
  /** Part of the first finding's message. */
  readonly says?: string;
  /** The text after the first finding's fix. */
  readonly fixed?: string;
}

const graph = (body: string, stored = "", opset = 18) =>
  withHeader(`g (float[2] x, bool c) => (float[2] y) ${stored && `<${stored}>`} { ${body} }`, opset);

const imports = 'opset_import: ["" : 18, "l" : 1]';
const fn = (text: string) => `\n<domain: "l", ${imports}> ${text}`;
const calling = (body: string, ...functions: string[]) =>
  `<ir_version: 10, ${imports}> g (float[2] x) => (float[2] y) { ${body} }${functions.map(fn).join("")}`;
const flip = "Flip (a) => (r) { r = Neg (a) }";

const branch = (body: string, output = "float[2] r") =>
  `y = If (c) <then_branch = t () => (${output}) { ${body} }, else_branch = e () => (float[2] s) { s = Neg (x) }>`;

const three = "float[3] w = {1, 2, 3}";
const signature = (text: string) => withHeader(text, 18);

/** The conformance suite also gives each of these to ONNX Runtime, which must refuse those that have an error. */
export const validityCases: readonly ValidityCase[] = [
  {
    name: "a misspelt name",
    text: graph("hidden = Relu (x) a = Neg (hiden) y = Add (a, hiden)"),
    findings: ["error undefined-name at a.input0, y.input1"],
    says: "Did you mean `hidden`?",
    fixed: graph("hidden = Relu (x) a = Neg (hidden) y = Add (a, hidden)"),
  },
  {
    name: "a dump of GraphEngine, whose operators are not ONNX's",
    text: `<ir_version: 10, opset_import: ["" : 18], metadata_props: ["${DUMP_MARK[0]}" : "${DUMP_MARK[1]}"]>
      g (float[2] x) => (float[2] y) { y = NetOutput (x) }`,
    findings: ["info graphengine-dump at model"],
  },
  {
    name: "an output that nothing defines",
    text: graph("z = Relu (x)"),
    findings: ["error undefined-name at output y"],
  },
  {
    name: "a name from the other branch",
    text: graph(branch("r = Neg (s)")),
    findings: ["error undefined-name at r.input0"],
  },
  {
    name: "a function that reads its caller's name",
    text: calling("y = l.F (x)", "F (a) => (r) { r = Add (a, x) }"),
    findings: ["warning undefined-name at r.input1"],
  },
  {
    name: "a fault in a function that nothing calls",
    text: calling("y = Neg (x)", "F (a) => (r) { r = Neg (nothing) }"),
    findings: ["warning undefined-name at r.input0"],
  },
  {
    name: "a name assigned again",
    text: graph("a = Cast <to = 7> (x) a = Cast <to = 1> (a) y = Add (a, x)"),
    findings: ["error defined-twice at value a"],
    fixed: graph("a = Cast <to = 7> (x) a_1 = Cast <to = 1> (a) y = Add (a_1, x)"),
  },
  {
    name: "an output assigned again",
    text: graph("y = Neg (x) y = Relu (y)"),
    findings: ["error defined-twice at value y"],
    fixed: graph("y_1 = Neg (x) y = Relu (y_1)"),
  },
  {
    name: "two initializers of one name",
    text: graph("y = Add (x, w)", "float w = {1}, float w = {2}"),
    findings: ["warning defined-twice at value w"],
  },
  {
    name: "a cycle",
    text: graph("a = Add (x, b) b = Neg (a) y = Neg (b)"),
    findings: ["error cycle at a.input1, b.input0"],
    says: "a cycle of 2 nodes",
  },
  { name: "a cycle through a capture", text: graph(branch("r = Neg (y)")), findings: ["error cycle at y"] },
  {
    name: "unsorted nodes",
    text: graph("y = Neg (a) a = Relu (x)"),
    findings: ["warning unsorted-nodes at y.input0"],
    fixed: graph("a = Relu (x) y = Neg (a)"),
  },
  {
    name: "a branch that redefines an outer name",
    text: graph(branch("w = Neg (x) r = Neg (w)"), three),
    findings: ["error shadowed-name at value w"],
    fixed: graph(branch("w_1 = Neg (x) r = Neg (w_1)"), three),
  },
  {
    name: "a loop input that hides an outer name",
    text: graph(
      "y = Loop (n, c, x) <body = b (int64 i, bool k, float[2] x) => (bool m, float[2] r) { m = Identity (k) r = Neg (x) }>",
      "int64 n = {2}",
    ),
    findings: [],
  },
  {
    name: "two nodes of one name",
    text: graph("[n] a = Neg (x) [n] y = Neg (a)"),
    findings: ["error duplicate-node-name at n"],
    fixed: graph("[n] a = Neg (x) [n_1] y = Neg (a)"),
  },
  {
    name: "a branch that returns an outer value",
    text: graph(branch("", "float[2] x")),
    findings: ["warning outer-value-returned at output x"],
    fixed: graph(branch("x_1 = Identity (x)", "float[2] x_1")),
  },
  {
    name: "a custom domain that is not imported",
    text: graph("a = l.F (x) y = l.G (a)"),
    findings: ["error domain-not-imported at a, y"],
    fixed: `<ir_version: 10, ${imports}> g (float[2] x, bool c) => (float[2] y) { a = l.F (x) y = l.G (a) }`,
  },
  {
    name: "a domain that the runtime imports by itself",
    text: graph("y = com.microsoft.Gelu (x)"),
    findings: ["warning domain-not-imported at y"],
  },
  { name: "a custom operator", text: calling("y = l.Relu <any = 1> (x, x)"), findings: [] },
  { name: "a newer opset", text: graph("y = Novel <any = 1> (x)", "", 99), findings: [] },
  {
    name: "a misspelt operator",
    text: graph("a = Rellu (x) y = Rellu (a)"),
    findings: ["error unknown-operator at a, y"],
    fixed: graph("a = Relu (x) y = Relu (a)"),
  },
  {
    name: "an operator of a later opset",
    text: graph("y = Gelu (x)"),
    findings: ["error operator-not-in-opset at y"],
    says: "exists from opset 20, but the opset here is 18",
  },
  {
    name: "a withdrawn operator",
    text: graph("y = Scatter (x, i, x)", "int64[2] i = {1, 0}"),
    findings: ["error operator-not-in-opset at y"],
    fixed: graph("y = ScatterElements (x, i, x)", "int64[2] i = {1, 0}"),
  },
  {
    name: "the runtime's own operators",
    text: graph("a = LayerNormalization (x, x) y = SimplifiedLayerNormalization (a, x)", "", 14),
    findings: ["warning nonstandard-operator at a", "warning nonstandard-operator at y"],
  },
  {
    name: "a misspelt required attribute",
    text: graph("a = Concat <axes = 0> (x) y = Neg (a)"),
    findings: ["error unknown-attribute at a.axes"],
    fixed: graph("a = Concat <axis = 0> (x) y = Neg (a)"),
  },
  {
    name: "a foreign attribute",
    text: graph("y = Relu <inplace = 1> (x)"),
    findings: ["error unknown-attribute at y.inplace"],
    fixed: graph("y = Relu (x)"),
  },
  {
    name: "an attribute that became an input",
    text: graph("y = ReduceSum <axes = [0]> (x)"),
    findings: ["error unknown-attribute at y.axes"],
    says: "At this opset it is an input.",
  },
  { name: "a tool's private attribute", text: graph("y = Relu <__note = 1> (x)"), findings: [] },
  { name: "a missing attribute", text: graph("y = Cast (x)"), findings: ["error missing-attribute at y"] },
  { name: "a Constant without a value", text: graph("y = Constant ()"), findings: ["error missing-attribute at y"] },
  {
    name: "an attribute given twice",
    text: graph("y = Elu <alpha = 1.0, alpha = 2.0> (x)"),
    findings: ["error duplicate-attribute at y.alpha"],
    fixed: graph("y = Elu <alpha = 1.0> (x)"),
  },
  {
    name: "an integer for a float",
    text: graph("y = Elu <alpha = 2> (x)"),
    findings: ["error attribute-kind at y.alpha"],
    fixed: graph("y = Elu <alpha = 2.0> (x)"),
  },
  {
    name: "a misspelt choice",
    text: graph('y = Gelu <approximate = "Tanh"> (x)', "", 20),
    findings: ["warning attribute-value at y.approximate"],
    fixed: graph('y = Gelu <approximate = "tanh"> (x)', "", 20),
  },
  {
    name: "a misspelt reference",
    text: calling("y = l.F (x)", "F <slope> (a) => (r) { r = Elu <alpha: float = @slop> (a) }"),
    findings: ["warning undefined-attribute-reference at r.alpha"],
    fixed: calling("y = l.F (x)", "F <slope> (a) => (r) { r = Elu <alpha: float = @slope> (a) }"),
  },
  {
    name: "too few inputs",
    text: graph("y = Add (x)"),
    findings: ["error input-count at y"],
    says: "takes 2 inputs, but `y` has 1",
  },
  { name: "an empty required input", text: graph('y = Add (x, "")'), findings: ["error input-count at y.input1"] },
  {
    name: "an empty extra input",
    text: graph('y = Relu (x, "")'),
    findings: ["error input-count at y.input1"],
    fixed: graph("y = Relu (x)"),
  },
  {
    name: "too many outputs",
    text: graph("y, z = Relu (x)"),
    findings: ["error output-count at y.output1"],
    fixed: graph("y = Relu (x)"),
  },
  {
    name: "a branch with too many outputs",
    text: graph(branch("r = Neg (x) q = Neg (x)", "float[2] r, float[2] q")),
    findings: ["error subgraph-signature at y.then_branch"],
  },
  {
    name: "mixed types, with nothing more downstream",
    text: graph("a = Add (k, x) y = Sqrt (a)", "int64 k = {1}"),
    findings: ["error type-mismatch at a.input0"],
    says: "`k` is int64 and `x` is float",
    fixed: graph("k_float = Cast <to = 1> (k) a = Add (k_float, x) y = Sqrt (a)", "int64 k = {1}"),
  },
  {
    name: "branches of different types",
    text: graph(branch("r = Cast <to = 7> (x)", "int64[2] r")),
    findings: ["error type-mismatch at output s"],
  },
  {
    name: "a shape of the wrong type",
    text: graph("y = Reshape (x, s)", "int32[1] s = {2}"),
    findings: ["error type-not-allowed at y.input1"],
    fixed: graph("s_int64 = Cast <to = 7> (s) y = Reshape (x, s_int64)", "int32[1] s = {2}"),
  },
  {
    name: "a Cast that a converter to float16 has overlooked",
    text: graph(
      "a = Cast <to = 1> (c) b = Add (a, h) y = Cast <to = 1> (b)",
      "float16 a, float16[2] b, float16[2] h = {0, 0}",
    ),
    findings: ["error declared-type at a.to"],
    says: "gives float, but its result is declared as float16",
    fixed: graph(
      "a = Cast <to = 10> (c) b = Add (a, h) y = Cast <to = 1> (b)",
      "float16 a, float16[2] b, float16[2] h = {0, 0}",
    ),
  },
  {
    name: "an overlooked Cast without a declaration",
    text: graph("a = Cast <to = 1> (c) b = Add (a, h) y = Cast <to = 1> (b)", "float16[2] h = {0, 0}"),
    findings: ["error type-mismatch at b.input0"],
    fixed: graph("a = Cast <to = 10> (c) b = Add (a, h) y = Cast <to = 1> (b)", "float16[2] h = {0, 0}"),
  },
  {
    name: "float16 in an operator that takes none",
    text: graph("h = Cast <to = 10> (x) e = CumSum (h, i) y = Cast <to = 1> (e)", "int64 i = {0}", 13),
    findings: ["error type-not-allowed at e.input0"],
    fixed: graph(
      "h = Cast <to = 10> (x) h_float = Cast <to = 1> (h) e_float = CumSum (h_float, i) e = Cast <to = 10> (e_float) y = Cast <to = 1> (e)",
      "int64 i = {0}",
      13,
    ),
  },
  {
    name: "an old export's integer Constant",
    text: graph("s = Constant <value = int64[1] {2}> () y = Reshape (x, s)", "", 7),
    findings: [],
  },
  {
    name: "shapes that cannot broadcast",
    text: graph("a = Relu (x) b = Add (a, w) y = Mul (b, w)", three),
    findings: ["error shape-conflict at b.input1"],
    says: "`a` [2] and `w` [3] cannot broadcast",
  },
  {
    name: "independent faults along one chain",
    text: graph("a = Elu <beta = 1.0> (x) y = Add (a, w)", three),
    findings: ["error unknown-attribute at a.beta", "error shape-conflict at y.input1"],
  },
  {
    name: "a conflict that the runtime meets only when running",
    text: graph("s = Shape (x) a = ConstantOfShape (s) y = Add (a, w)", three),
    findings: ["warning shape-conflict at y.input1"],
  },
  {
    name: "a conflict that a declaration reveals on loading",
    text: graph("s = Shape (x) a = ConstantOfShape (s) y = Add (a, w)", `${three}, float[2] a`),
    findings: ["error shape-conflict at y.input1"],
  },
  {
    name: "a conflict in a branch that is never taken",
    text: signature(`g (float[2] x) => (float[2] y) <bool c = {0}, ${three}> { ${branch("r = Add (x, w)")} }`),
    findings: ["error shape-conflict at r.input1"],
  },
  {
    name: "a count that the runtime sees only when running",
    text: graph("k = Shape (w) y, i = TopK (x, k)", three).replace("(float[2] y)", "(float[] y)"),
    findings: ["warning shape-conflict at y.input1"],
  },
  {
    name: "a short permutation, which the runtime loads",
    text: signature("g (float[2,3] x) => (float[] y) { y = Transpose <perm = [0]> (x) }"),
    findings: ["warning shape-conflict at y.perm"],
  },
  {
    name: "a Constant with an input",
    text: graph("y = Constant <value_floats = [1.0, 2.0]> (nothing)"),
    findings: ["warning undefined-name at y.input0", "warning input-count at y.input0"],
  },
  {
    name: "a wrong number of elements",
    text: signature("g (float[2] x) => (float[3] y) <int64[1] s = {3}> { y = Reshape (x, s) }"),
    findings: ["warning shape-conflict at y.input1"],
  },
  {
    name: "stale shapes",
    text: graph("a = Neg (x) b = Neg (a) y = Neg (b)", "float[5] a, float[2,1] b"),
    findings: ["warning declared-shape at info a, info b"],
    fixed: graph("a = Neg (x) b = Neg (a) y = Neg (b)", "float[2] a, float[2] b"),
  },
  {
    name: "a wrong output type",
    text: signature("g (float[N] x) => (int64[M] y) { y = Neg (x) }"),
    findings: ["error declared-type at output y"],
    fixed: signature("g (float[N] x) => (float[M] y) { y = Neg (x) }"),
  },
  {
    name: "a stale type of an input",
    text: graph("y = Neg (x)", "int64[2] x"),
    findings: ["warning declared-type at info x"],
  },
  {
    name: "an input that contradicts its initializer",
    text: signature("g (int64[3] w) => (int64[3] y) <float[3] w = {1, 2, 3}> { y = Neg (w) }"),
    findings: ["error declared-type at input w"],
  },
  {
    name: "a call with too many inputs",
    text: calling("y = l.Flip (x, x)", flip),
    findings: ["error input-count at y.input1"],
  },
  {
    name: "a call with a foreign attribute",
    text: calling("y = l.Flip <twice = 1> (x)", flip),
    findings: ["warning unknown-attribute at y.twice"],
  },
  {
    name: "a misspelt function",
    text: calling("y = l.Flp (x)", flip),
    findings: ["warning unknown-function at y"],
    fixed: calling("y = l.Flip (x)", flip),
  },
  {
    name: "a function defined twice",
    text: calling("y = l.Flip (x)", flip, flip),
    findings: ["warning duplicate-function at function Flip"],
  },
  {
    name: "mutual recursion",
    text: calling("y = l.F (x)", "F (a) => (r) { r = l.G (a) }", "G (a) => (s) { s = l.F (a) }"),
    findings: ["error recursive-function at s"],
    says: "`l.F` calls itself through `l.G`",
  },
  {
    name: "too much data",
    text: graph("y = Add (x, w)", "float[2] w = {1, 2, 3}"),
    findings: ["error tensor-data at value w"],
    says: "12 bytes, but float[2] needs 8",
  },
  {
    name: "too much data that nothing reads",
    text: graph("y = Neg (x)", "float[2] w = {1, 2, 3}"),
    findings: ["warning tensor-data at value w"],
  },
];
