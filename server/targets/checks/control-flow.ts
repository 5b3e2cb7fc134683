import { formatShape, sameDim, type Shape } from "../../analysis/shapes";
import type { Value } from "../../ir/value";
import { counted, quoted } from "../../ir/wording";
import { gapIn, Unknown } from "../gaps";
import type { Probe } from "../probe";
import { type Check, unless } from "./check";

const INT32_MAX = 2 ** 31 - 1;

function resultsOf({ node }: Probe, body: string): Value[] {
  return node.subgraph(body)?.outputs.map(({ value }) => value) ?? [];
}

function shapeOf({ context: { frame } }: Probe, value: Value): Shape {
  const shape = frame.shapes.shapeOf(value);
  if (!shape) throw gapIn(frame, value, "rank");
  return shape;
}

const carriedCount = ({ inputs }: Probe): number => Math.max(0, inputs.length - 2);

export const controlFlowChecks = {
  "branch-ranks-match": {
    demand: "the two branches must return the same ranks",
    test: (probe) => {
      const others = resultsOf(probe, "else_branch");
      for (const [index, value] of resultsOf(probe, "then_branch").entries()) {
        const [rank, otherRank] = [value, others[index] ?? value].map((each) => shapeOf(probe, each).length);
        if (rank !== otherRank) return { at: probe.outputs[index], actual: `They are ${rank} and ${otherRank}` };
      }
      return undefined;
    },
  },
  "branch-names-differ": {
    demand: "the two branches must give their outputs different names",
    test: (probe) => {
      const names = new Set(resultsOf(probe, "then_branch").map(({ name }) => name));
      const shared = resultsOf(probe, "else_branch").find(({ name }) => names.has(name));
      return shared && { at: "else_branch", actual: `Both return ${quoted(shared.name)}` };
    },
  },
  "scan-outputs-have-trip-count": {
    demand: `scan outputs must have a length that input 0 (M) gives as a constant below ${INT32_MAX}`,
    test: (probe) => {
      if (probe.outputs.length <= carriedCount(probe)) return undefined;
      const limit = probe.inputs[0];
      if (!limit) return { at: undefined, actual: "The loop has no trip count" };
      const count = limit.numbers()?.[0];
      if (count === undefined) return { at: limit, actual: limit.describeConstness() };
      return unless(count < INT32_MAX, limit, `${limit.name} is ${count}`);
    },
  },
  "carried-shapes-stay": {
    demand: "each loop-carried value must keep its shape from one iteration to the next",
    test: (probe) => {
      const results = resultsOf(probe, "body");
      for (const initial of probe.inputs.slice(2)) {
        const result = initial?.isTensor ? results[initial.index - 1] : undefined;
        if (!initial || !result) continue;
        const [before, after] = [initial.shape, shapeOf(probe, result)];
        const pairs = before.map((dim, axis) => [dim, after[axis] ?? NaN] as const).filter(([a, b]) => !sameDim(a, b));
        if (before.length === after.length && pairs.length === 0) continue;
        const actual = `It enters as ${formatShape(before)}, and an iteration returns ${formatShape(after)}`;
        const isCertain = before.length !== after.length || pairs.some((pair) => pair.every(Number.isInteger));
        if (isCertain) return { at: initial, actual };
        throw new Unknown(`${initial.name} may or may not change its shape. ${actual}.`, "carried", initial.value);
      }
      return undefined;
    },
  },
  "has-state-variable": {
    demand: "there must be a state variable beside the scan inputs",
    test: (probe) => {
      const scanned = probe.number("num_scan_inputs") ?? 0;
      const holds = probe.inputs.filter(Boolean).length > scanned;
      return unless(holds, "num_scan_inputs", `It has only ${counted(scanned, "scan input")}`);
    },
  },
} satisfies Record<string, Check>;
