// Searches thousands of variants of each operator, which takes too long for the unit tests.
import { expect, test } from "vitest";
import { inferShapes } from "../../server/analysis/shapes";
import { schemaAt } from "../../server/ops/schemas";
import { isExpanded } from "../../server/targets/expansions";
import { Frame } from "../../server/targets/frame";
import { loadTarget, targetNames } from "../../server/targets/load";
import { Probe } from "../../server/targets/probe";
import { splitOperatorName, Target } from "../../server/targets/target";
import { unitAround } from "../../server/targets/units";
import { modelOf } from "../targets/cases";
import { particular, seedsOf, variantsOf, wideVariantsOf } from "../targets/seeds";
import { judged } from "../targets/support";

/** Patterns of several nodes, which one line cannot say. */
const GELU = `g (float[4] x, float c) => (z) { d = Div (x, c) y = Erf (d) a = Add (y, c) m = Mul (a, x) z = Mul (m, c) }`;
const dynamicQuantization = (product: string, [quantized, multiplied]: string[]) =>
  `g (float[1,1,1,1] x) => (z) <uint8[1,1,1,1] w = {1}> { ${quantized}, s, zero = DynamicQuantizeLinear (x)
    ${multiplied} = ${product} (${quantized}, w, zero) c = Cast <to = 1> (${multiplied}) z = Mul (c, s) }`;
const castFrom = (before: string, type: number, after: string) =>
  `g (float[4] x, float s) => (z) { a = ${before} y = Cast <to = ${type}> (a) z = ${after} (y) }`;
const quantizing = (operator: string, after: string) =>
  `g (float[4] x) => (z) <float s = {1}, int8 zero = {0}> { a = ${operator} y = ${after}`;
const requantized = (operator: string, type: string) =>
  `g (${type}[4] x) => (z) <float s = {1}, ${type} zero = {0}> { d = DequantizeLinear (x, s, zero) y = ${operator} (d)
    q = QuantizeLinear (y, s, zero) e = DequantizeLinear (q, s, zero) z = Abs (e) }`;
const PATTERNS = {
  HardSigmoid: [requantized("HardSigmoid", "uint16")],
  Sigmoid: [requantized("Sigmoid", "uint16"), requantized("Sigmoid", "int16")],
  Tanh: [requantized("Tanh", "uint16")],
  Sum: ["g (float[4] x) => (y) { a = Abs (x) y = Sum (a) }"],
  Max: ["g (float[4] x) => (y) { a = Abs (x) y = Max (a) }"],
  Dropout: ["g (float[4] x) => (y) { a = Abs (x) y = Dropout (a) }"],
  Erf: [GELU],
  Add: ["g (float[2,16,4] x, float[16,4] p, float[4] s) => (z) { y = Add (x, p) z = LayerNormalization (y, s) }"],
  Split: [
    `g (float[4,4] x) => (y) <int64[2] s = {1,3}> { a, b = Split (x, s) c = Concat <axis = 0> (b, a)
      y, d = Split <axis = 1> (c, s) }`,
  ],
  DynamicQuantizeLinear: [dynamicQuantization("MatMulInteger", ["y", "p"])],
  MatMulInteger: [dynamicQuantization("MatMulInteger", ["q", "y"])],
  ConvInteger: [dynamicQuantization("ConvInteger", ["q", "y"])],
  Cast: [
    castFrom("QuantizeLinear (x, s)", 1, "Abs"),
    castFrom("Abs (x)", 6, "Cast <to = 1>"),
    castFrom("Abs (x)", 6, "Cast <to = 7>"),
  ],
  QuantizeLinear: [quantizing("Abs (x)", "QuantizeLinear (a, s, zero) z = Cast <to = 1> (y) }")],
  DequantizeLinear: [quantizing("Cast <to = 3> (x)", "DequantizeLinear (a, s, zero) z = Abs (y) }")],
};

const ALWAYS_WRONG = "com.microsoft.GatherBlockQuantized";

function* modelsFor(operator: string) {
  yield* PATTERNS[operator] ?? [];
  const seeds = seedsOf(operator);
  yield* [...seeds, ...particular.filter((each) => each.operator === operator)].map(modelOf);
  for (const seed of seeds)
    for (const variant of [...variantsOf(seed), ...wideVariantsOf(seed)]) yield modelOf(variant);
}

/** The rules that lack a case in which they apply and the node is accepted, or one in which the verdict names them. */
function uncovered(target, rules, operators: string[]) {
  const [neverMet, neverBroken] = [new Set(rules.filter(({ id }) => id !== "is-avoided")), new Set(rules)];
  const tried = new Set();
  for (const operator of operators) {
    for (const source of modelsFor(operator)) {
      if (tried.has(source)) continue;
      tried.add(source);
      const open = rules.filter((rule) => neverMet.has(rule) || neverBroken.has(rule));
      if (open.length === 0) return [];
      const { model, shapes, judge, nodeOf } = judged(target, source);
      const node = nodeOf("y");
      const verdict = judge.examine(node);
      const objections = verdict.failures ?? [];
      // An operator that always goes wrong is never accepted, so its conditions are met one at a time.
      const isAlwaysWrong = operator === ALWAYS_WRONG || rules.some(({ id }) => id === "is-avoided");
      const schema = schemaAt(node.opType, node.domain, model.opset(node.domain) ?? Infinity);
      for (const rule of open) {
        const ending = `, ${rule.describe(rule.operator && schema)}.`;
        if (objections.some(({ condition }) => condition.endsWith(ending))) neverBroken.delete(rule);
      }
      const standsAlone = isAlwaysWrong && verdict.kind === "refused";
      const undecided = open.filter((rule) => neverMet.has(rule) || isExpanded(node));
      if ((verdict.kind !== "accepted" && !standsAlone) || undecided.length === 0) continue;
      const frame = new Frame(model, inferShapes(model, { typical: true }), shapes);
      const inUnit = target.grouping.judgesUnits && unitAround(frame, node) !== undefined;
      const probe = new Probe({ frame, freezesInitializers: false }, node, inUnit);
      for (const rule of undecided) {
        const breaches = rule.run(probe)?.length;
        if (breaches === 0) neverMet.delete(rule);
        // What is refused whole may still be accepted in its parts.
        else if (breaches && isExpanded(node)) neverBroken.delete(rule);
      }
    }
  }
  const named = (missing, what: string) => [...missing].map(({ operator = "any", id }) => `${operator}:${id} ${what}`);
  return [...named(neverMet, "is never met"), ...named(neverBroken, "is never broken")];
}

test.each(targetNames)("every condition of %s has an accepted and a refused case", (name) => {
  // What follows from a generated table of kernels has tests of its own.
  const { definition } = loadTarget(name);
  const written = Object.entries(definition.operators).map(([key, entry]) => [key, { ...entry, kernels: undefined }]);
  const target = new Target(name, { ...definition, operators: Object.fromEntries(written) });
  // These tables are also compared with their back ends, so a condition that many operators share is tried once.
  const tried = new Set();
  const isNew = ({ source, fact }) => {
    const key = JSON.stringify([source, fact]);
    return !["qnn", "openvino"].includes(name) || source.check === "is-avoided" || (!tried.has(key) && tried.add(key));
  };
  const missing = Object.keys(target.definition.operators).flatMap((operator) =>
    uncovered(target, target.rulesFor({ ...splitOperatorName(operator), overload: "" }).filter(isNew), [operator]),
  );
  expect([...missing, ...uncovered(target, target.generalRules, ["Relu", "Cast", "Conv"])]).toEqual([]);
});
