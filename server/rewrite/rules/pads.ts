import { attribute } from "../../ir/attribute";
import type { Node } from "../../ir/node";
import { quoted } from "../../ir/wording";
import type { Context } from "../context";
import { defineRule, inputOf, offer, refuse } from "../rule";
import { op } from "../term";
import { allDefined, fromFront } from "./operands";

/** The amounts before and after every axis. */
function amountsOf(pad: Node, rank: number | undefined, context: Context): [number[], number[]] | undefined {
  const pads = context.list(pad, "pads", 1);
  if (!pads) return undefined;
  const half = pads.length / 2;
  if (!pad.inputs[3]) return [pads.slice(0, half), pads.slice(half)];
  const listed = context.numbers(pad.inputs[3]);
  const axes = listed && allDefined(listed.map((axis) => fromFront(axis, rank)));
  if (!axes || rank === undefined) return undefined;
  const side = (offset: number): number[] =>
    Array.from({ length: rank }, (_, axis) => (axes.includes(axis) ? (pads[offset + axes.indexOf(axis)] ?? 0) : 0));
  return [side(0), side(half)];
}

/** Why the operator's own padding would not do what the Pad does. */
function obstacle(pad: Node, node: Node, [before, after]: [number[], number[]], context: Context): string | undefined {
  const mode = pad.string("mode") ?? "constant";
  if (mode !== "constant") return `its mode is ${quoted(mode)}, and not zeros`;
  if ((pad.inputs[2] ? context.scalar(pad.inputs[2]) : (pad.float("value") ?? 0)) !== 0)
    return "it does not pad with 0";
  if ([...before, ...after].some((amount) => amount < 0)) return "a negative pad crops";
  if ([...before.slice(0, 2), ...after.slice(0, 2)].some(Boolean)) return "it pads the batch or the channels";
  if (node.string("auto_pad")?.startsWith("SAME")) return "auto_pad works the padding out from the padded size";
  if (node.is("Conv")) return undefined;
  if (node.is("MaxPool")) return "its zeros take part in the maximum, unlike a pool's own padding";
  const hasUncounted = node.int("count_include_pad") !== 1 && node.ints("pads")?.some(Boolean);
  if (hasUncounted || node.int("ceil_mode") === 1) return "its zeros would count differently in the average";
  const kernel = node.ints("kernel_shape") ?? [];
  const own = node.ints("pads") ?? [];
  const isSmall = [...before.slice(2), ...after.slice(2)].every(
    (amount, index) => amount + (own[index] ?? 0) < (kernel[index % kernel.length] ?? 0),
  );
  return isSmall ? undefined : "a pool's padding must be smaller than its kernel";
}

export const fusePad = defineRule({
  id: "fuse-pad",
  title: "Move the zero padding into the operators after it",
  summary: "A Pad adds zeros around the input of a Conv or AveragePool, which can do that itself.",
  roots: ["Conv", "AveragePool", "MaxPool"],
  refusals: { "pad-differs": "A Pad before a Conv or a pool does something that the operator's own padding cannot." },
  match(node, context) {
    const pad = context.producer(inputOf(node), "Pad");
    const amounts = pad && amountsOf(pad, context.rank(inputOf(node)), context);
    if (!pad || !amounts) return undefined;
    const reason = obstacle(pad, node, amounts, context);
    if (reason) return refuse("pad-differs", pad, `${quoted(pad.label)} cannot join ${quoted(node.label)}: ${reason}.`);
    const own = node.string("auto_pad") === "VALID" ? [] : (node.ints("pads") ?? []);
    const pads = amounts.flatMap((side) => side.slice(2)).map((amount, index) => amount + (own[index] ?? 0));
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
