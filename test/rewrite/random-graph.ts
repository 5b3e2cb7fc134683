import { seeded } from "../support/seeded";

type Size = number | string;

interface Made {
  name: string;
  shape: Size[];
}

const isFixed = (size: Size): size is number => typeof size === "number";

/** Writes the text of a graph that runs for any sizes of `N` and `M`, out of the rules' patterns and near misses. */
class Writer {
  readonly random;
  readonly opset: number;
  readonly initializers: string[] = [];
  lines: string[] = [];
  values: Made[] = [
    { name: "x", shape: ["N", 4] },
    { name: "z", shape: ["N", "M", 4] },
    { name: "image", shape: ["N", 2, 3, 3] },
    { name: "cube", shape: [2, 2, 2] },
  ];
  private count = 0;

  constructor(seed: number) {
    this.random = seeded(seed);
    this.opset = this.random.pick([13, 15, 18, 21, 23]);
  }

  chance = (share = 0.5) => this.random.next() < share;
  fresh = () => `v${this.count++}`;

  node(call: string, ...inputs: string[]) {
    const name = this.fresh();
    this.lines.push(`${name} = ${call} (${inputs.join(", ")})`);
    return name;
  }

  /** A float result, which later steps may read too. */
  made(shape: Size[], call: string, ...inputs: string[]) {
    const value = { name: this.node(call, ...inputs), shape };
    this.values.push(value);
    return value;
  }

  constant(type: string, dims: number[], elements: (number | string)[]) {
    const [shape, name] = [`${type}${dims.length > 0 ? `[${dims}]` : ""}`, this.fresh()];
    if (this.chance(0.3)) this.lines.push(`${name} = Constant <value = ${shape} {${elements}}> ()`);
    else this.initializers.push(`${shape} ${name} = {${elements}}`);
    return name;
  }

  ints = (...elements: (number | string)[]) => this.constant("int64", [elements.length], elements);
  scalar = (element: number) => this.constant("float", [], [element]);

  floats(dims: number[], choices = [-1.5, -0.5, 0.25, 0.75, 1, 2]) {
    const length = dims.reduce((product, dim) => product * dim, 1);
    return this.constant(
      "float",
      dims,
      Array.from({ length }, () => this.random.pick(choices)),
    );
  }

  /** A constant that broadcasts against `shape`, and does not enlarge it. */
  operand(shape: Size[], choices?: number[]) {
    const dims = shape
      .slice(this.random.below(shape.length + 1))
      .map((size) => (isFixed(size) && this.chance() ? size : 1));
    return this.floats(dims, choices);
  }

  /** A list of sizes, computed as exporters do. A size such as `N*M` is a product. */
  sizes(shape: Size[]) {
    if (shape.every(isFixed) && this.chance(0.7)) return this.ints(...shape);
    const factor = (size: string) => {
      if (/^-?\d+$/.test(size)) return this.ints(size);
      const holder = this.random.pick(this.values.filter((value) => value.shape.includes(size)));
      const axis = this.constant("int64", [], [holder.shape.indexOf(size)]);
      return this.node("Unsqueeze", this.node("Gather", this.node("Shape", holder.name), axis), this.ints(0));
    };
    const parts = shape.map((size) =>
      String(size)
        .split("*")
        .map(factor)
        .reduce((a, b) => this.node("Mul", a, b)),
    );
    return this.node("Concat <axis = 0>", ...parts);
  }

  reshape({ name, shape: from }: Made, shape: Size[]) {
    const open = this.chance(0.3) ? this.random.below(shape.length) : -1;
    const target = shape.map((size, axis) => (axis === open ? -1 : size === from[axis] && this.chance(0.3) ? 0 : size));
    return this.made(shape, "Reshape", name, this.sizes(target));
  }

  transpose({ name, shape }: Made, perm: number[]) {
    return this.made(
      perm.map((axis) => shape[axis]),
      `Transpose <perm = [${perm}]>`,
      name,
    );
  }

  permutation(rank: number) {
    const axes = [...Array(rank).keys()];
    return Array.from({ length: rank }, () => axes.splice(this.random.below(axes.length), 1)[0]);
  }

  slice({ name, shape }: Made, axis: number, start: number, end: number) {
    const size = shape[axis] as number;
    const spell = (index: number) =>
      index === size ? this.random.pick([size, "9223372036854775807"]) : index - (this.chance(0.3) ? size : 0);
    return this.made(
      shape.with(axis, end - start),
      "Slice",
      name,
      this.ints(spell(start)),
      this.ints(spell(end)),
      this.ints(axis - (this.chance() ? shape.length : 0)),
    );
  }

  mean({ name, shape }: Made, axis: number) {
    const reduced = shape.with(axis, 1);
    return this.opset >= 18
      ? this.made(reduced, "ReduceMean", name, this.ints(axis))
      : this.made(reduced, `ReduceMean <axes = [${axis}]>`, name);
  }

  /** Applies a few steps, each mostly to the result of the one before. */
  extend(steps: number, from?: Made) {
    let value = from ?? this.random.pick(this.values);
    for (let step = 0; step < steps; step++) value = this.random.pick(allSteps)(this, value) ?? value;
    return value;
  }

  /** The nodes that `write` adds, as a subgraph's body. What it makes is out of scope afterwards. */
  nested(write: () => string) {
    const { lines, values } = this;
    [this.lines, this.values] = [[], [...values]];
    const result = write();
    const body = this.lines.join("\n");
    [this.lines, this.values] = [lines, values];
    return { result, body };
  }
}

type Step = (w: Writer, value: Made) => Made | undefined;

const productOf = (sizes: Size[]): Size =>
  sizes.every(isFixed) ? sizes.reduce((a, b) => a * b, 1) : sizes.filter((size) => size !== 1).join("*");

function fixedAxis(w: Writer, { shape }: Made, least = 1) {
  return w.random.pick([...shape.keys()].filter((axis) => isFixed(shape[axis]) && shape[axis] >= least)) as
    number | undefined;
}

const elementwise: Step = (w, { name, shape }) => {
  const twin = w.random.pick(w.values.filter((other) => String(other.shape) === String(shape)));
  switch (w.random.below(5)) {
    case 0:
      return w.made(shape, w.random.pick(["Neg", "Relu", "Tanh", "Abs", "Identity", "Dropout", "Cast <to = 1>"]), name);
    case 1:
      return w.made(shape, w.random.pick(["Add", "Sub", "Max"]), name, twin.name);
    case 2:
      return w.made(
        shape,
        w.random.pick(["Add", "Sub", "Mul"]),
        ...(w.chance() ? [name, w.operand(shape, [w.random.below(2)])] : [w.operand(shape, [w.random.below(2)]), name]),
      );
    case 3:
      return w.made(shape, "Sub", w.node("Expand", w.operand(shape), w.sizes(shape)), name);
    default:
      return w.made(shape, w.random.pick(["Add", "Sub", "Mul", "Div"]), name, w.operand(shape));
  }
};

const regroup: Step = (w, value) => {
  const { shape } = value;
  const axis = w.random.below(shape.length);
  const size = shape[axis];
  if (w.chance() && axis + 1 < shape.length)
    return w.reshape(value, shape.toSpliced(axis, 2, productOf(shape.slice(axis, axis + 2))));
  if (shape.length > 4) return undefined;
  return w.reshape(
    value,
    isFixed(size) && size % 2 === 0 ? shape.toSpliced(axis, 1, 2, size / 2) : shape.toSpliced(axis, 0, 1),
  );
};

const product: Step = (w, { name, shape }) => {
  const inner = shape.at(-1)!;
  if (!isFixed(inner) || inner > 8) return undefined;
  const result = shape.with(-1, 2);
  if (shape.length !== 2 || w.chance()) return w.made(result, "MatMul", name, w.floats([inner, 2]));
  const transB = w.random.below(2);
  const scales = w.chance(0.3) ? ", alpha = 0.5, beta = 2.0" : "";
  return w.made(
    result,
    `Gemm <transB = ${transB}${scales}>`,
    name,
    w.floats(transB ? [2, inner] : [inner, 2]),
    w.operand(result),
  );
};

const allSteps: Step[] = [
  elementwise,
  elementwise,
  regroup,
  regroup,
  product,
  (w, value) => w.transpose(value, w.permutation(value.shape.length)),
  function thereAndBack(w, value) {
    const perm = w.permutation(value.shape.length);
    const inside = elementwise(w, elementwise(w, w.transpose(value, perm))!)!;
    return w.transpose(inside, w.chance(0.8) ? perm.map((_, axis) => perm.indexOf(axis)) : perm);
  },
  function flattenedRows(w, value) {
    const lead = value.shape.slice(0, -1);
    let rows = w.reshape(value, [productOf(lead), value.shape.at(-1)!]);
    for (let count = w.random.below(3); count >= 0; count--)
      rows = w.random.pick([product, elementwise])(w, rows) ?? rows;
    return w.reshape(rows, [...(w.chance(0.8) ? lead : lead.toReversed()), rows.shape[1]]);
  },
  function squeeze(w, { name, shape }) {
    const axis = shape.indexOf(1);
    if (axis >= 0 && shape.length > 1) return w.made(shape.toSpliced(axis, 1), "Squeeze", name, w.ints(axis));
    const added = w.random.below(shape.length + 1);
    return shape.length > 4 ? undefined : w.made(shape.toSpliced(added, 0, 1), "Unsqueeze", name, w.ints(added));
  },
  function gather(w, value) {
    const axis = fixedAxis(w, value);
    if (axis === undefined) return undefined;
    const dims = w.random.pick(value.shape.length > 1 ? [[], [1], [2]] : [[1], [2]]);
    const indices = Array.from(
      { length: dims[0] ?? 1 },
      () => w.random.below(value.shape[axis] as number) - w.random.below(2),
    );
    return w.made(
      value.shape.toSpliced(axis, 1, ...dims),
      `Gather <axis = ${axis}>`,
      value.name,
      w.constant("int64", dims, indices),
    );
  },
  function pieces(w, value) {
    const axis = fixedAxis(w, value, 2);
    if (axis === undefined) return undefined;
    const size = value.shape[axis] as number;
    const cut = 1 + w.random.below(size - 1);
    const parts = [w.slice(value, axis, 0, cut), w.slice(value, axis, w.chance(0.8) ? cut : cut - 1, size)];
    if (w.chance()) return w.random.pick(parts);
    const shape = value.shape.with(axis, (parts[0].shape[axis] as number) + (parts[1].shape[axis] as number));
    return w.made(
      shape,
      `Concat <axis = ${axis}>`,
      ...(w.chance() ? parts : parts.toReversed()).map(({ name }) => name),
    );
  },
  function concat(w, value) {
    const axis = fixedAxis(w, value);
    if (axis === undefined || (value.shape[axis] as number) > 4) return undefined;
    const shape = value.shape.with(axis, 2 * (value.shape[axis] as number));
    return w.made(shape, `Concat <axis = ${axis}>`, value.name, elementwise(w, value)!.name);
  },
  function convolution(w) {
    const pads = [0, 0, w.random.below(2), w.random.below(2), 0, 0, w.random.below(2), w.random.below(2)];
    const padded = w.node(w.chance(0.8) ? "Pad" : 'Pad <mode = "edge">', "image", w.ints(...pads));
    const shape = ["N", 2, 3 + pads[2] + pads[6], 3 + pads[3] + pads[7]];
    const group = 1 + w.random.below(2);
    const call = `${w.random.pick(["Conv", "ConvTranspose"])} <group = ${group}>`;
    const layer = w.made(shape, call, padded, w.floats([2, 2 / group, 1, 1]), ...(w.chance() ? [w.floats([2])] : []));
    if (w.chance()) return elementwise(w, layer);
    return w.made(
      shape,
      "BatchNormalization",
      layer.name,
      w.floats([2]),
      w.floats([2]),
      w.floats([2]),
      w.floats([2], [0.5, 2]),
    );
  },
  function normalization(w, value) {
    const { shape } = value;
    const axis = () => (w.chance(0.85) ? shape.length - 1 : w.random.below(shape.length));
    const centred = w.chance(0.7) ? w.made(shape, "Sub", value.name, w.mean(value, axis()).name) : value;
    const variance = w.mean(w.made(shape, "Pow", centred.name, w.scalar(w.chance(0.9) ? 2 : 4)), axis());
    const root = w.node("Sqrt", w.node("Add", variance.name, w.scalar(0.5)));
    const normal = w.chance()
      ? w.made(shape, "Div", centred.name, root)
      : w.made(shape, "Mul", centred.name, w.node("Reciprocal", root));
    return w.made(shape, "Add", w.made(shape, "Mul", normal.name, w.operand(shape)).name, w.operand(shape));
  },
  function gelu(w, { name, shape }) {
    const erf = w.made(shape, "Erf", w.node("Div", name, w.scalar(w.chance(0.8) ? Math.SQRT2 : 1.4)));
    return w.made(shape, "Mul", w.node("Mul", name, w.node("Add", erf.name, w.scalar(1))), w.scalar(0.5));
  },
  function branch(w, value) {
    const size = w.node("Squeeze", w.sizes([w.random.pick(value.shape)]));
    const condition = w.node(
      w.random.pick(["Greater", "Equal"]),
      size,
      w.constant("int64", [], [w.random.pick([-1, 1, 2])]),
    );
    const [yes, no] = [0, 1].map(() => {
      const { result, body } = w.nested(() => {
        const there = regroup(w, elementwise(w, value)!) ?? value;
        return w.reshape(there, value.shape).name;
      });
      return `b () => (float[] ${result}) { ${body} }`;
    });
    return w.made(value.shape, `If <then_branch = ${yes}, else_branch = ${no}>`, condition);
  },
  function loop(w, value) {
    const [turn, more, again, carried] = [w.fresh(), w.fresh(), w.fresh(), w.fresh()];
    const { result, body } = w.nested(() => {
      w.values.push({ name: carried, shape: value.shape });
      return elementwise(w, elementwise(w, w.values.at(-1)!)!)!.name;
    });
    const graph = `b (int64 ${turn}, bool ${more}, float[] ${carried}) => (bool ${again}, float[] ${result}) { ${again} = Identity (${more}) ${body} }`;
    return w.made(
      value.shape,
      `Loop <body = ${graph}>`,
      w.constant("int64", [], [2]),
      w.constant("bool", [], [1]),
      value.name,
    );
  },
];

export function randomGraph(seed: number) {
  const w = new Writer(seed);
  const inputs = w.values.map(({ name, shape }) => `float[${shape}] ${name}`);
  const results = new Set(Array.from({ length: 3 }, () => w.extend(2 + w.random.below(6))));
  results.add(w.random.pick(w.values));
  const outputs = [...results]
    .filter(({ name }) => name.startsWith("v"))
    .map(({ name, shape }) => `float[${shape.map(() => "?")}] ${name}`);
  return `<ir_version: 10, opset_import: ["" : ${w.opset}]>
g (${inputs.join(", ")}) => (${outputs.join(", ")})
${w.initializers.length > 0 ? `<${w.initializers.join(", ")}>` : ""}
{\n${w.lines.join("\n")}\n}`;
}
