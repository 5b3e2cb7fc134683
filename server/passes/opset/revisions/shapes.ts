// The operators that reshape, cut, pad and scatter.
import { sameDim } from "../../../analysis/shapes";
import { quoted } from "../../../ir/wording";
import { highOf, lowOf } from "../../../ops/symbolic/dim";
import { slice } from "../../../rewrite/builders";
import { fromFront } from "../../../rewrite/rules/operands";
import { int64s } from "../../../rewrite/term";
import { REALS } from "../../legalize/fix";
import { cut, range, scalar, TO_THE_END } from "../../legalize/terms";
import { block, type Move, type Revision } from "../move";
import { listToInput } from "./axes";

/** A revision that only brought new choices for one attribute. */
export function newChoices(name: string, ...choices: readonly string[]): Revision {
  return {
    down(move) {
      const choice = move.string(name);
      if (choice === undefined || !choices.includes(choice)) return;
      block(`Its ${quoted(name)} is ${quoted(choice)}, which opset ${move.context.opset} lacks.`);
    },
  };
}

/** An attribute that became a scalar input of the data's type. */
export function floatToInput(move: Move, name: string, index: number, fallback?: number): void {
  const value = move.float(name) ?? fallback;
  move.drop(name);
  if (value === undefined) return;
  const type = move.context.elementType(move.node.inputs[0]);
  if (!type || !REALS.includes(type)) block("The type of its input is not known to be a real one.");
  move.inputs[index] = scalar(type, value);
}

/** Without `allowzero`, a 0 copies the input's size. That is the same if no size is 0, or if the input's is 0 too. */
const allowZero: Revision = {
  down(move) {
    const { node, context } = move;
    const before = context.shape(node.inputs[0]);
    const sizes = node.inputs[1] && context.shapes.contentsOf(node.inputs[1]);
    const isHarmless = sizes?.every(
      (size, axis) => lowOf(size) > 0 || highOf(size) < 0 || sameDim(size, before?.[axis] ?? NaN),
    );
    if (move.int("allowzero") && !isHarmless) {
      block("It has `allowzero`, and its shape may hold a 0. Give the model's inputs fixed sizes.");
    }
    move.drop("allowzero");
  },
};

const partOfShape: Revision = {
  down(move) {
    const [start = 0, end] = [move.int("start"), move.int("end")];
    move.drop("start", "end");
    if (start === 0 && end === undefined) return;
    const isOpen = end === undefined || end > Number.MAX_SAFE_INTEGER;
    move.wrap((shape) => slice(move.context, shape, [cut(0, start, isOpen ? TO_THE_END : end)]));
  },
};

/** One entry for every axis, out of those for `axes` alone. */
export function spread<Entry>(
  move: Move,
  axes: readonly number[],
  entries: readonly Entry[],
  otherwise: (axis: number) => Entry,
): Entry[] {
  const rank = move.rank();
  const listed = axes.map((axis) => fromFront(axis, rank) ?? block("One of its axes is out of range."));
  return range(0, rank).map((axis) => entries[listed.indexOf(axis)] ?? otherwise(axis));
}

const padAxes: Revision = {
  down(move) {
    const axes = move.constantInput(3, "axes");
    if (!axes) return;
    const pads = move.constantInput(1, "pads") ?? [];
    const sides = [pads.slice(0, axes.length), pads.slice(axes.length)];
    move.inputs[1] = int64s(sides.flatMap((side) => spread(move, axes, side, () => 0)));
    move.inputs.splice(3);
  },
};

const padInputs: Revision = {
  up(move) {
    listToInput(move, "pads", 1);
    floatToInput(move, "value", 2);
  },
};

const sliceInputs: Revision = {
  up: (move) => ["starts", "ends", "axes"].forEach((name, index) => listToInput(move, name, index + 1)),
};

const topKInput: Revision = {
  up(move) {
    move.inputs[1] = int64s([move.int("k") ?? block("It has no `k`.")]);
    move.drop("k");
  },
};

const oneHotIndices: Revision = {
  up(move) {
    if (move.context.numbers(move.node.inputs[0])?.every((index) => index >= 0)) return;
    block("A negative index selects nothing before opset 11, and counts from the back after it.");
  },
};

const scatterExtremes = newChoices("reduction", "max", "min");

export const shapeRevisions: Record<string, Revision> = {
  "OneHot-11": oneHotIndices,
  "Pad-11": padInputs,
  "Pad-18": padAxes,
  "Pad-19": newChoices("mode", "wrap"),
  "Reshape-14": allowZero,
  "Scatter-11": {},
  "ScatterElements-18": scatterExtremes,
  "ScatterND-18": scatterExtremes,
  "Shape-15": partOfShape,
  "Slice-10": sliceInputs,
  "TopK-10": topKInput,
};
