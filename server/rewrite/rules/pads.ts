import { attribute } from "../../ir/attribute";
import type { Node } from "../../ir/node";
import { quoted } from "../../ir/wording";
import type { Context } from "../context";
import { defineRule, inputOf, offer, refuse } from "../rule";
import { describeFault, runtimeFaults } from "../runtime-faults/table";
import { op } from "../term";
import { allDefined, fromFront } from "./operands";
import { isNeverZero } from "./views";

/** What a Pad adds on one axis, counted from the front. A negative amount crops. */
export interface Border {
  readonly axis: number;
  readonly before: number;
  readonly after: number;
}

/** The axes that a Pad changes, if its amounts and axes are known. */
export function bordersOf(pad: Node, context: Context): Border[] | undefined {
  const amounts = context.list(pad, "pads", 1);
  if (!amounts) return undefined;
  const count = amounts.length / 2;
  const listed = pad.inputs[3] ? context.numbers(pad.inputs[3]) : Array.from({ length: count }, (_, axis) => axis);
  const axes = listed && allDefined(listed.map((axis) => fromFront(axis, context.rank(inputOf(pad)))));
  return axes
    ?.map((axis, index) => ({ axis, before: amounts[index] ?? 0, after: amounts[index + count] ?? 0 }))
    .filter(({ before, after }) => before !== 0 || after !== 0);
}

export const crops = ({ before, after }: Border): boolean => before < 0 || after < 0;

export const modeOf = (pad: Node): string => pad.string("mode") ?? "constant";

/** Without `axes`, a Pad has two amounts for every axis, so its input's shape need not be known. */
function rankOf(pad: Node, context: Context): number | undefined {
  if (pad.inputs[3]) return context.rank(inputOf(pad));
  const amounts = context.list(pad, "pads", 1);
  return amounts && amounts.length / 2;
}

/** The batch and the channels come before the spatial axes. */
const FIRST_SPATIAL_AXIS = 2;

/** The `pads` attribute with which `node` adds the borders too. */
function joinedPads(node: Node, borders: readonly Border[], rank: number): number[] {
  const own = node.string("auto_pad") === "VALID" ? [] : (node.ints("pads") ?? []);
  const spatial = Array.from({ length: rank - FIRST_SPATIAL_AXIS }, (_, index) =>
    borders.find(({ axis }) => axis === FIRST_SPATIAL_AXIS + index),
  );
  const added = [...spatial.map((border) => border?.before ?? 0), ...spatial.map((border) => border?.after ?? 0)];
  return added.map((amount, index) => amount + (own[index] ?? 0));
}

/** Why the operator's own padding would not do what the Pad does. */
function obstacle(
  pad: Node,
  node: Node,
  borders: readonly Border[],
  joined: readonly number[],
  context: Context,
): string | undefined {
  if (modeOf(pad) !== "constant") return `its mode is ${quoted(modeOf(pad))}, and not zeros`;
  const fill = pad.inputs[2] ? context.scalar(pad.inputs[2]) : (pad.float("value") ?? 0);
  if (fill !== 0) return "it does not pad with 0";
  if (borders.some(crops)) return "a negative pad crops";
  if (borders.some(({ axis }) => axis < FIRST_SPATIAL_AXIS)) return "it pads the batch or the channels";
  if (node.string("auto_pad")?.startsWith("SAME")) return "auto_pad works the padding out from the padded size";
  if (node.is("Conv")) return undefined;
  if (node.is("MaxPool")) return "its zeros take part in the maximum, unlike a pool's own padding";
  const hasUncounted = node.int("count_include_pad") !== 1 && node.ints("pads")?.some(Boolean);
  if (hasUncounted || node.int("ceil_mode")) return "its zeros would count differently in the average";
  const kernel = node.ints("kernel_shape") ?? [];
  const isSmall = joined.every((amount, index) => amount < (kernel[index % kernel.length] ?? 0));
  if (!isSmall) return "a pool's padding must be smaller than its kernel";
  const shape = context.shape(inputOf(pad));
  const mayBeEmpty = borders.some(({ axis }) => !isNeverZero(shape?.[axis] ?? 0));
  return mayBeEmpty
    ? `a padded axis may be empty, and ${describeFault(runtimeFaults["average-of-nothing"])}`
    : undefined;
}

/** A Pad stays if it crops or reflects, or feeds a MaxPool. */
export const fusePad = defineRule({
  id: "fuse-pad",
  title: "Move the zero padding into the operators after it",
  summary: "A Pad adds zeros around the input of a Conv or AveragePool, which can do that itself.",
  changes: "rounding",
  roots: ["Conv", "AveragePool", "MaxPool"],
  refusals: { "pad-differs": "A Pad before a Conv or a pool does something that the operator's own padding cannot." },
  match(node, context) {
    const pad = context.producer(inputOf(node), "Pad");
    const borders = pad && bordersOf(pad, context);
    if (!pad || !borders) return undefined;
    const rank = rankOf(pad, context);
    if (rank === undefined) return undefined;
    const pads = joinedPads(node, borders, rank);
    const reason = obstacle(pad, node, borders, pads, context);
    if (reason) return refuse("pad-differs", pad, `${quoted(pad.label)} cannot join ${quoted(node.label)}: ${reason}.`);
    const attributes = [
      ...node.attributes.filter(({ name }) => !["auto_pad", "pads", "count_include_pad"].includes(name)),
      attribute.ints("pads", pads),
      ...(node.is("Conv") ? [] : [attribute.int("count_include_pad", 1)]),
    ];
    const fused = op(node.opType, [inputOf(pad), ...node.inputs.slice(1)], ...attributes);
    return offer(`Move the padding of ${quoted(pad.label)} into the ${node.opType}`, fused);
  },
});

export const padRules = [fusePad];
