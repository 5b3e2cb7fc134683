// ONNX Runtime's attention kernels broadcast a mask along fewer axes than their operators allow, and one rounds its scale.
import type { Shape } from "../../analysis/shapes";
import type { Operand } from "../operand";
import type { Probe } from "../probe";
import type { Check } from "./check";

/** `fits` gets the shapes of the mask and the query. A node passes where one of them is unknown. */
function ofMask(demand: string, fits: (mask: Shape, query: Shape, probe: Probe) => boolean): Check {
  return {
    demand,
    test: (probe) => {
      const shapeOf = (operand: Operand | undefined): Shape | undefined =>
        operand && probe.context.frame.shapes.shapeOf(operand.value);
      const [at, query] = [probe.inputs[probe.node.is("Attention") ? 3 : 5], probe.inputs[0]];
      const [maskShape, queryShape] = [shapeOf(at), shapeOf(query)];
      if (!at || !query || !maskShape || !queryShape || fits(maskShape, queryShape, probe)) return undefined;
      return { at, actual: `${at.describe()}, and ${query.describe()}` };
    },
  };
}

export const attentionChecks = {
  "mask-has-every-query": ofMask(
    "the mask must have a row for each query",
    (mask, query) => (mask.at(-2) ?? 1) !== 1 || (query.at(-2) ?? 1) === 1,
  ),
  // A batch of unknown size may always be 1.
  "mask-has-every-head": ofMask(
    "the mask must have an entry for each head and each batch item",
    (mask, query, probe) => {
      const [batch] = query;
      const lacksItems = mask[0] === 1 && typeof batch === "number" && batch > 1;
      return !lacksItems && (mask[1] !== 1 || probe.number("num_heads") === 1);
    },
  ),
  // The kernel cuts the scale to an integer, and takes 0 for the default.
  "scale-is-whole-or-default": {
    demand: "the scale must be a whole number, or the default for the heads' width",
    test: ({ node, inputs: [query], context }) => {
      const scale = node.float("scale") ?? 0;
      const width = Number(query && context.frame.shapes.shapeOf(query.value)?.at(-1)) / (node.int("num_heads") ?? 1);
      const isDefault = scale < 1 && Math.abs(scale * Math.sqrt(width) - 1) < 1e-6;
      return Number.isInteger(scale) || isDefault
        ? undefined
        : { at: "scale", actual: `it is ${Number(scale.toPrecision(6))}` };
    },
  },
} satisfies Record<string, Check>;
