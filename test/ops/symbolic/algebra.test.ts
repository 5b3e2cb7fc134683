import { expect, test } from "vitest";
import { add, multiply, negate, product, subtract } from "../../../server/ops/symbolic/arithmetic";
import { type Dim, doubtOf, FROM_DATA, ofInteger, sameDim, symbol, UNKNOWN } from "../../../server/ops/symbolic/dim";
import { ceilDivide, floorDivide, modulo, truncatedDivide } from "../../../server/ops/symbolic/division";
import { equal, less, max, min, select } from "../../../server/ops/symbolic/extremes";
import { dimText, formatDim } from "../../../server/ops/symbolic/format";
import { rangeOf } from "../../../server/ops/symbolic/range";
import { broadcastDims, evaluateDim } from "../../../server/ops/symbolic/substitute";
import { seeded } from "../../support/seeded";

const [n, m] = [symbol("n"), symbol("m")];
type Sizes = Record<string, number>;

/** Each with its meaning on plain integers, which is NaN where the model would fail. */
const operations: [(a: Dim, b: Dim) => Dim, (a: number, b: number) => number][] = [
  [add, (a, b) => a + b],
  [subtract, (a, b) => a - b],
  [multiply, (a, b) => a * b],
  [floorDivide, (a, b) => (b === 0 ? NaN : Math.floor(a / b))],
  [ceilDivide, (a, b) => (b === 0 ? NaN : Math.ceil(a / b))],
  [truncatedDivide, (a, b) => (b === 0 ? NaN : Math.trunc(a / b))],
  [modulo, (a, b) => a - b * Math.floor(a / b)],
  [min, Math.min],
  [max, Math.max],
  [less, (a, b) => Number(a < b) + 0 * (a + b)],
  [equal, (a, b) => Number(a === b) + 0 * (a + b)],
  [(a, b) => select(less(a, b), a, negate(b)), (a, b) => (a < b ? a : -b) + 0 * (a + b)],
  [
    (a, b) => broadcastDims(max(a, 0), max(b, 0)),
    (...pair) => {
      const [a, b] = pair.map((size) => Math.max(size, 0));
      return a === 1 ? b : b === 1 || a === b ? a : NaN;
    },
  ],
];

/** By Python's grammar and rounding, sharing nothing with the code under test. */
function evaluateAsPython(text: string, sizes: Sizes) {
  const tokens = text.match(/\/\/|\w+|\S/g) ?? [];
  const take = (token: string) => tokens[0] === token && tokens.shift();
  const factor = (): number => {
    if (take("-")) return -factor();
    const name = tokens[0] === "(" ? "min" : (tokens.shift() ?? "");
    if (!take("(")) return sizes[name] ?? Number(name);
    const operands = [sum()];
    while (take(",")) operands.push(sum());
    take(")");
    return name === "min" ? Math.min(...operands) : Math.max(...operands);
  };
  const term = () => {
    let value = factor();
    while (["*", "//"].includes(tokens[0] ?? ""))
      value = tokens.shift() === "*" ? value * factor() : Math.floor(value / factor());
    return value;
  };
  const sum = () => {
    let value = term();
    while (["+", "-"].includes(tokens[0] ?? "")) value = tokens.shift() === "+" ? value + term() : value - term();
    return value;
  };
  return sum() + 0;
}

test("random expressions have the value, the range and the text of their plain integers", () => {
  const { between } = seeded(1);
  const generate = (depth: number): [Dim, (sizes: Sizes) => number] => {
    if (depth === 0 || between(0, 5) === 0) {
      const [name, constant] = ["nmk"[between(0, 5)], between(-4, 9)];
      return name ? [symbol(name), (sizes) => sizes[name]] : [constant, () => constant];
    }
    const [symbolic, plain] = operations[between(0, operations.length - 1)];
    const [[a, valueOfA], [b, valueOfB]] = [generate(depth - 1), generate(between(0, depth - 1))];
    return [symbolic(a, b), (sizes) => plain(valueOfA(sizes), valueOfB(sizes)) + 0];
  };
  const wrong: string[] = [];
  let checked = 0;
  for (let round = 0; round < 4000; round++) {
    const [dim, valueOf] = generate(4);
    if (doubtOf(dim)) continue;
    const { low, high } = rangeOf(dim);
    for (let trial = 0; trial < 8; trial++) {
      const size = () => between(0, trial < 4 ? 3 : 40);
      const sizes = { n: size(), m: size(), k: size() };
      const value = valueOf(sizes);
      if (!Number.isSafeInteger(value)) continue;
      checked++;
      const agrees = evaluateDim(dim, sizes) === value && evaluateAsPython(formatDim(dim), sizes) === value;
      if (!agrees || value < low || value > high)
        wrong.push(`${formatDim(dim)} is not ${value} at ${JSON.stringify(sizes)}`);
    }
  }
  expect(wrong.slice(0, 5)).toEqual([]);
  expect(checked).toBeGreaterThan(15_000);
});

const padded = add(n, modulo(subtract(7, modulo(n, 7)), 7));

test.each<[string, Dim]>([
  ["n // 4", floorDivide(floorDivide(n, 2), 2)],
  ["(n + 1) // 2", add(floorDivide(subtract(n, 1), 2), 1)],
  ["7 * ((n + 6) // 7)", padded],
  ["0", modulo(padded, 7)],
  ["n", add(max(subtract(n, 3), 0), min(n, 3))],
  ["12 * m", floorDivide(product([n, m, 768]), multiply(n, 64))],
  ["m * n // 49", floorDivide(product([n, m, m, 96]), product([m, 49, 96]))],
  ["n - 1", floorDivide(subtract(multiply(n, n), 1), add(n, 1))],
  ["max(n - 1, 0)", max(subtract(n, 1), 0)],
  ["n", min(n, ofInteger(2n ** 63n - 1n))],
  ["1", less(subtract(n, multiply(2, floorDivide(n, 2))), 2)],
  ["1", equal(add(n, m), add(m, n))],
  ["0", equal(n, -1)],
  ["n", broadcastDims(min(n, 512), n)],
  ["max(m, n) * min(m, n, 1)", broadcastDims(broadcastDims(n, m), n)],
  ["-(n // 2)", negate(floorDivide(n, 2))],
])("simplifies to %s", (text, dim) => expect(formatDim(dim)).toBe(text));

test("a size may be 0, so that is never decided", () => {
  expect(typeof equal(n, 0)).not.toBe("number");
  expect(sameDim(max(n, 1), n)).toBe(false);
});

test("an unknown equals nothing, and data taints whatever it touches", () => {
  expect(sameDim(UNKNOWN, UNKNOWN)).toBe(false);
  expect(doubtOf(subtract(UNKNOWN, UNKNOWN))).toBe("unknown");
  expect(doubtOf(add(UNKNOWN, max(FROM_DATA, n)))).toBe("data");
});

test("an expression that keeps growing is given up", () => {
  let dim = n;
  for (let step = 0; step < 1000; step++) dim = add(multiply(dim, floorDivide(add(dim, m), 3)), 1);
  expect(dim).toBe(UNKNOWN);
  expect(multiply(2 ** 40, 2 ** 40)).toBe(UNKNOWN);
});

test("a symbol that is no identifier stands alone as it is, and between backticks in an expression", () => {
  expect(dimText(symbol("past + 1"))).toBe("past + 1");
  expect(dimText(multiply(symbol("past + 1"), 2))).toBe("2 * `past + 1`");
  expect(dimText(add(symbol("a`b"), 1))).toBeUndefined();
});
