import { isStatic, type Shape } from "../../../analysis/shapes";
import { elementCountOf, type ElementType } from "../../../ir/element-type";
import type { Node } from "../../../ir/node";
import { Tensor } from "../../../ir/tensor";
import { lowOf } from "../../../ops/symbolic/dim";
import { slice } from "../../../rewrite/builders";
import type { Context } from "../../../rewrite/context";
import { inputOf, offer, refuse } from "../../../rewrite/rule";
import { type Border, bordersOf, crops, fusePad, modeOf } from "../../../rewrite/rules/pads";
import type { Term } from "../../../rewrite/term";
import { type Fix, type FixRefusal, forTypes, needsConstant, needsShape, NUMBERS, wouldDiffer } from "../fix";
import { concat, cut, range, scalar, TO_THE_END } from "../terms";

/** Borders are stored in the model, and built while matching. */
const MAX_BORDER_ELEMENTS = 1 << 22;
/** Edge mode gives Concat one input for each row. */
const MAX_REPEATS = 64;

/** The axes that a Pad extends, or why no fix can build its borders. */
function extensionsOf(pad: Node, context: Context): Border[] | FixRefusal {
  const computed = [pad.inputs[1], pad.inputs[3]].find((input) => input && !context.elements(input));
  if (computed) return needsConstant(computed);
  const borders = bordersOf(pad, context);
  if (!borders) return needsShape(inputOf(pad), "the rank");
  return borders.some(crops) ? wouldDiffer(pad, "a negative pad crops") : borders;
}

/** The Pad must have no other reader. */
export const mergePadIntoConv: Fix = {
  id: "merge-pad-into-conv",
  title: "Move each zero padding into the Conv after it",
  summary: "The target takes no Pad, but a Conv can pad its own input with zeros.",
  changes: "rounding",
  roots: ["Conv", "AveragePool"],
  match(node, context) {
    const pad = context.producer(inputOf(node), "Pad");
    const match = pad && modeOf(pad) === "constant" ? fusePad.match(node, context) : undefined;
    if (!pad || !match) return undefined;
    return match.kind === "offer" ? { ...match, absorbs: [pad] } : refuse("legalize-would-differ", pad, match.message);
  },
};

function filled(fill: Tensor, type: ElementType, dims: readonly number[]): Tensor {
  return Tensor.of(type, dims, Buffer.alloc(elementCountOf(dims) * fill.byteLength, fill.bytes()));
}

/** No pad may be negative, and the other axes must be static. */
const padToConcat: Fix = {
  id: "pad-to-concat",
  title: "Replace each constant Pad with Concat",
  summary: "The target takes a Concat of the data and constant borders, but not this Pad.",
  changes: "nothing",
  roots: ["Pad"],
  match(node, context) {
    if (modeOf(node) !== "constant") return undefined;
    const [data, given] = [inputOf(node), node.inputs[2]];
    const borders = extensionsOf(node, context);
    if (!Array.isArray(borders)) return borders;
    return forTypes(NUMBERS, data, context, (type) => {
      const fill = given ? context.constant(given) : scalar(type, node.float("value") ?? 0);
      if (fill?.elementCount !== 1) return needsConstant(inputOf(node, 2));
      let shape = context.shape(data);
      let result: Term = data;
      for (const { axis, before, after } of borders) {
        const row: Shape | undefined = shape?.with(axis, 1);
        if (!shape || !isStatic(row)) return needsShape(data, "the sizes");
        if (elementCountOf(row) * (before + after) > MAX_BORDER_ELEMENTS) return undefined;
        const block = (amount: number): Term[] => (amount > 0 ? [filled(fill, type, row.with(axis, amount))] : []);
        result = concat([...block(before), result, ...block(after)], axis);
        const length = shape[axis];
        if (typeof length === "number") shape = shape.with(axis, length + before + after);
      }
      return offer("Concat the data and constant borders", result);
    });
  },
};

/** The pieces that go before and after the data. */
function borderSlices(mode: string, data: Term, { axis, before, after }: Border, context: Context): [Term[], Term[]] {
  const rows = (start: number, end: number | bigint, step = 1): Term =>
    slice(context, data, [cut(axis, start, end, step)]);
  const repeated = (piece: Term, count: number): Term[] => range(0, count).map(() => piece);
  if (mode === "edge") return [repeated(rows(0, 1), before), repeated(rows(-1, TO_THE_END), after)];
  const [head, tail] =
    mode === "wrap" ? [rows(-before, TO_THE_END), rows(0, after)] : [rows(before, 0, -1), rows(-2, -2 - after, -1)];
  return [before > 0 ? [head] : [], after > 0 ? [tail] : []];
}

/** No border may be wider than the data. */
const padToSlices: Fix = {
  id: "pad-to-slices",
  title: "Replace each reflect, edge and wrap Pad with Slices and Concat",
  summary: "The target takes Slices of the borders and a Concat, but no Pad in this mode.",
  changes: "nothing",
  roots: ["Pad"],
  since: 10,
  match(node, context) {
    const [data, mode] = [inputOf(node), modeOf(node)];
    if (!["reflect", "edge", "wrap"].includes(mode)) return undefined;
    const borders = extensionsOf(node, context);
    if (!Array.isArray(borders)) return borders;
    let result: Term = data;
    for (const border of borders) {
      const widest = Math.max(border.before, border.after);
      if (mode === "edge" && widest > MAX_REPEATS) return undefined;
      const length = context.shape(data)?.[border.axis];
      const shortest = mode === "edge" ? 0 : widest + (mode === "reflect" ? 1 : 0);
      if (typeof length === "number" && length < shortest) return wouldDiffer(node, "a border is wider than the data");
      if (lowOf(length ?? 0) < shortest) return needsShape(data, `the size of axis ${border.axis}`);
      const [head, tail] = borderSlices(mode, result, border, context);
      result = concat([...head, result, ...tail], border.axis);
    }
    return offer("Concat the data and Slices of its borders", result);
  },
};

export const padFixes = [mergePadIntoConv, padToConcat, padToSlices];
