import { seeded } from "../../support/seeded";

interface TrainingOptions {
  batch?: number | string;
  /** The right-hand side that gives layer `index` from the value `z`. */
  activation?: (z: string, index: number) => string;
  /** Whether the weights' gradients are results too. */
  gradients?: boolean;
  declarations?: string[];
}

/** A forward pass of `layers` and its backward pass. Every activation is float[batch,4], and there is one weight. */
export function training(layers: number, options: TrainingOptions = {}) {
  const { batch = 256, activation = (z) => `Tanh (${z})`, gradients = true, declarations = [] } = options;
  const indices = Array.from({ length: layers }, (_, index) => index + 1);
  const forward = indices.flatMap((i) => [`z${i} = MatMul (h${i - 1}, w)`, `h${i} = ${activation(`z${i}`, i)}`]);
  const backward = indices
    .toReversed()
    .flatMap((i) => [
      `dz${i} = Mul (g${i}, h${i})`,
      ...(gradients ? [`dw${i} = Gemm <transA = 1> (h${i - 1}, dz${i})`] : []),
      `g${i - 1} = Gemm <transB = 1> (dz${i}, w)`,
    ]);
  const results = [`float[${batch},4] g0`, ...(gradients ? indices.map((i) => `float[4,4] dw${i}`) : [])];
  return `step (float[${batch},4] h0, float[4,4] w) => (${results.join(", ")})
    ${declarations.length > 0 ? `<${declarations.join(", ")}>` : ""} {
    ${[...forward, `g${layers} = Neg (h${layers})`, ...backward].join("\n    ")}
  }`;
}

export interface RandomNode {
  reads: number[];
  width: number;
  isResult: boolean;
}

/** Each node reads one or two earlier ones, and has a width of its own. The nodes that nothing reads are results. */
export function randomNodes(seed: number, count: number) {
  const random = seeded(seed);
  const nodes: RandomNode[] = [];
  for (let index = 0; index < count; index++) {
    const near = index - 1 - random.below(2);
    const reads = [...new Set([near, random.below(3) > 0 ? random.below(index) : -1])].filter(
      (read) => read >= 0 && read < index,
    );
    for (const read of reads) nodes[read].isResult = false;
    nodes.push({ reads, width: 1 + random.below(12), isResult: true });
  }
  return nodes;
}

export function textOf(nodes: readonly RandomNode[], batch: number | string = 1) {
  const lines = nodes.map(({ reads }, index) => {
    const [first = "x", second = "x"] = reads.map((read) => `v${read}`);
    return `v${index} = Einsum <equation = "bi,bj,k->bk"> (${first}, ${second}, w${index})`;
  });
  const weights = nodes.map(({ width }, index) => `float[${width}] w${index}`);
  const results = nodes.flatMap(({ width, isResult }, index) => (isResult ? `float[${batch},${width}] v${index}` : []));
  return `g (float[${batch},2] x, ${weights.join(", ")}) => (${results.join(", ")}) {\n${lines.join("\n")}\n}`;
}

/** The lowest peak in bytes over every order and every way to drop values, with each node run at most twice. */
export function exhaustivePeak(nodes: readonly RandomNode[]) {
  const maskOf = (indices: number[]) => indices.reduce((mask, index) => mask | (1 << index), 0);
  const needs = nodes.map(({ reads }) => maskOf(reads));
  const results = maskOf(nodes.flatMap(({ isResult }, index) => (isResult ? index : [])));
  const fits = (limit: number) => {
    const seen = new Set<number>();
    const reaches = (once: number, twice: number, alive: number, used: number): boolean => {
      if ((alive & results) === results) return true;
      const state = (once * 2 ** nodes.length + twice) * 2 ** nodes.length + alive;
      if (seen.has(state)) return false;
      seen.add(state);
      return nodes.some(({ width, isResult }, index) => {
        const bit = 1 << index;
        if (alive & bit) return !isResult && reaches(once, twice, alive ^ bit, used - width);
        const canRun = !(twice & bit) && (alive & needs[index]) === needs[index] && used + width <= limit;
        return canRun && reaches(once | bit, twice | (once & bit), alive | bit, used + width);
      });
    };
    return reaches(0, 0, 0, 0);
  };
  let limit = 1;
  while (!fits(limit)) limit++;
  return 4 * limit;
}
