// Models that the benchmark makes for itself.
import { appendFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { timeCommand } from "../measure";

const HEADER = '<ir_version: 10, opset_import: ["" : 21, "local" : 1]>';

function convert(folder: string, name: string, text: string) {
  const [source, path] = [join(folder, `${name}.onnxtxt`), join(folder, `${name}.onnx`)];
  writeFileSync(source, `${HEADER}\n${text}`);
  timeCommand("convert", source, path);
  return path;
}

/** Each function has three nodes and one call, which passes it a `Constant`. */
export function writeModelOfCalls(folder: string, nodes: number) {
  const ids = Array.from({ length: nodes / 5 }, (_, id) => id);
  const calls = ids.map(
    (id) => `c${id} = Constant <value = float {${id}}> () x${id + 1} = local.F${id} (x${id}, c${id})`,
  );
  const functions = ids.map(
    (id) =>
      `<domain: "local", opset_import: ["" : 21]> F${id} (x, c) => (y) { n = Neg (c) s = Add (x, n) y = Sin (s) }`,
  );
  const graph = `calls (float[4] x0) => (float[4] x${ids.length}) {\n${calls.join("\n")}\n}`;
  return convert(folder, `calls_${nodes}`, [graph, ...functions].join("\n"));
}

const each = (ids: number[], textOf: (id: number) => string, separator = "\n") => ids.map(textOf).join(separator);

/** A `Concat` of `a0`, `a1` and so on, which `nodesOf` defines. */
const concatOf = (nodesOf: (id: number) => string) => (ids: number[]) => `wide (float[1] x0) => (float[N] y) {
    ${each(ids, nodesOf)}
    y = Concat <axis = 0> (x0, ${each(ids, (id) => `a${id}`, ",")}) }`;

/** A `Split` into `s0`, `s1` and so on, from which `nodesOf` makes the graph's outputs `y0`, `y1` and so on. */
const splitInto =
  (nodesOf: (id: number) => string) =>
  (ids: number[]) => `wide (float[${ids.length}] x) => (${each(ids, (id) => `float[N] y${id}`, ",")}) {
    ${each(ids, (id) => `s${id}`, ",")} = Split <num_outputs = ${ids.length}> (x)
    ${each(ids, nodesOf)} }`;

/** Graphs with one node that has an input or an output for each id. `optimize` looks into each of its neighbours. */
export const wideGraphs = {
  "a Concat of Identity nodes": concatOf((id) => `x${id + 1} = Sin (x${id}) a${id} = Identity (x${id + 1})`),
  "a Concat of equal readers of one value": concatOf((id) => `a${id} = Relu (x0)`),
  "a Concat of constants to fold": concatOf(
    (id) => `c${id} = Constant <value = float[1] {${id}}> () a${id} = Neg (c${id})`,
  ),
  "a Split whose pieces are copied to outputs": splitInto((id) => `y${id} = Identity (s${id})`),
  "a Split whose pieces are joined in pairs": splitInto((id) => `y${id} = Concat <axis = 0> (s${id}, s0)`),
};

export function writeWideModel(folder: string, graphOf: (ids: number[]) => string, width: number) {
  return convert(folder, `wide_${width}`, graphOf(Array.from({ length: width }, (_, id) => id)));
}

/** Layers of five nodes, with something for `simplify` to offer in each. */
export function chainText(name: string, nodes: number) {
  const layers = Array.from({ length: nodes / 5 }, (_, id) => [
    `c${id} = Constant <value = float {${id % 7}}> ()`,
    `m${id} = MatMul (x${id}, w)`,
    `a${id} = Add (m${id}, c${id})`,
    `r${id} = Relu (a${id})`,
    `x${id + 1} = Identity (r${id})`,
  ]);
  const signature = `${name} (float[N,8] x0, float[8,8] w) => (float[N,8] x${layers.length})`;
  return `${HEADER}\n${signature} {\n${layers.flat().join("\n")}\n}`;
}

const BLOCK = Float32Array.from({ length: 1 << 18 }, (_, index) => 1 + (index % 1021) / 1021);

/** Appends tensors of floats to one data file. */
class DataFile {
  readonly declarations: string[] = [];
  size = 0;

  constructor(
    private readonly folder: string,
    private readonly location: string,
  ) {}

  /** Tensors of one shape are equal if they have the same `mark`. */
  add(dims: number[], mark = this.declarations.length) {
    const name = `w${this.declarations.length}`;
    const count = dims.reduce((product, dim) => product * dim);
    const place = `"location": "${this.location}", "offset": "${this.size}", "length": "${4 * count}"`;
    this.declarations.push(`float[${dims}] ${name} = [${place}]`);
    BLOCK[0] = mark;
    for (let left = count; left > 0; left -= BLOCK.length) {
      appendFileSync(join(this.folder, this.location), BLOCK.subarray(0, left));
    }
    this.size += 4 * count;
    return name;
  }
}

/**
 * A model whose weights the default pipeline rewrites. Each layer has a BatchNormalization to fold into a Conv, a
 * weight to transpose and then scale, one to leave alone and a duplicate. An eighth of all bytes are in one last
 * weight, which is transposed too, as a language model's is.
 */
export function writeModelOfWeights(folder: string, gigabytes: number, width: number) {
  const name = `rewritten_${gigabytes}gb`;
  const data = new DataFile(folder, `${name}.data`);
  const nodes: string[] = [];
  const op = (opType: string, ...inputs: string[]) => {
    nodes.push(`v${nodes.length} = ${opType} (${inputs})`);
    return `v${nodes.length - 1}`;
  };

  const words = Math.ceil((gigabytes * 1e9) / 8 / 4 / width);
  const head = data.add([words, width]);
  const [vector, matrix] = [[width], [width, width]];
  let [image, text] = ["image", "text"];
  while (data.size < gigabytes * 1e9) {
    const statistics = Array.from({ length: 4 }, () => data.add(vector));
    image = op("Relu", op("BatchNormalization", op("Conv", image, data.add([...matrix, 1, 1])), ...statistics));
    text = op("Relu", op("Mul", op("MatMul", text, op("Transpose", data.add(matrix))), data.add(vector)));
    text = op("Relu", op("MatMul", text, data.add(matrix)));
    text = op("Relu", op("MatMul", text, data.add(matrix, -1)));
  }
  text = op("MatMul", text, op("Transpose", head));

  const inputs = `float[1,${width},8,8] image, float[1,8,${width}] text`;
  const outputs = `float[1,${width},8,8] ${image}, float[1,8,${words}] ${text}`;
  return convert(folder, name, `weights (${inputs}) => (${outputs}) <${data.declarations}> {\n${nodes.join("\n")}\n}`);
}
