import { grouped } from "../../ir/wording";
import { add, product } from "../symbolic/arithmetic";
import { type Dim, doubtOf, lowOf, ofAtom, sameDim, termsOf, UNKNOWN, unknownFrom, within } from "../symbolic/dim";
import { floorDivide } from "../symbolic/division";
import { min, select } from "../symbolic/extremes";
import { formatDim } from "../symbolic/format";
import { alwaysDiffer, rangeOf } from "../symbolic/range";
import { substitute } from "../symbolic/substitute";
import { type Call, type Culprit, fail, known } from "./call";
import { formatShape, isStatic, type Shape } from "./types";

/** Whether `dim` is at least 1 whenever no input of the model is empty. */
function isPositiveOnFullInputs(dim: Dim): boolean {
  if (typeof dim === "number" || dim.low >= 1) return lowOf(dim) >= 1;
  // The first keeps what is known of the parts' ranges; the second sees that 2 * n * n - n is positive.
  const raised = substitute(dim, (atom) => (atom.kind === "symbol" ? within(ofAtom(atom), 1, Infinity) : ofAtom(atom)));
  if (lowOf(raised) >= 1) return true;
  return rangeOf(substitute(dim, (atom) => (atom.kind === "symbol" ? add(ofAtom(atom), 1) : undefined))).low >= 1;
}

/** `dim` when the symbol `empty` is 0, and no other is. */
function whenEmpty(dim: Dim, empty: string): Dim {
  return substitute(dim, (atom) => {
    if (atom.kind !== "symbol") return undefined;
    return atom.name === empty ? 0 : within(ofAtom(atom), 1, Infinity);
  });
}

function symbolsIn(dim: Dim): string[] {
  return termsOf(dim)
    .flatMap(({ factors }) => factors)
    .flatMap((atom) =>
      atom.kind === "symbol" ? [atom.name] : "operands" in atom ? atom.operands.flatMap(symbolsIn) : [],
    );
}

/**
 * Whether one symbol that is 0 can make the entry at `axis` copy another size, in a run that goes on. The tensor is
 * empty then, so the run fails unless some other size of the result is 0, as a -1 can be.
 */
function copiesWhenEmpty(target: Shape, axis: number, source: Shape, copied: Dim): boolean {
  const entry = known(target[axis]);
  return symbolsIn(entry).some((empty) => {
    const isPositive = (dim: Dim): boolean => lowOf(whenEmpty(dim, empty)) >= 1;
    if (isPositive(entry) || whenEmpty(copied, empty) === 0) return false;
    return target.some(
      (other, index) => index !== axis && (other === -1 || !(isPositive(other) || isPositive(source[index] ?? 1))),
    );
  });
}

/**
 * The size that the computed entry at `axis` gives. Should it come out as -1 or 0, it would mean "the rest" or "as in
 * the input". It is taken to mean itself where it would take two empty dimensions of the inputs for that to show.
 */
function computedSize(target: Shape, axis: number, source: Shape | undefined, copied: Dim | undefined): Dim {
  const entry = known(target[axis]);
  if (copied !== undefined && sameDim(entry, copied)) return copied;
  const { low } = rangeOf(entry);
  if (low >= 1 || (low >= 0 && copied === undefined)) return entry;
  if (isPositiveOnFullInputs(entry)) {
    const size = within(entry, 0, Infinity);
    // An unknown size to copy would spoil what is known of every run that is not empty.
    const mayCopy = source && copied !== undefined && !doubtOf(copied) && copiesWhenEmpty(target, axis, source, copied);
    return mayCopy ? select(min(size, 1), size, copied) : size;
  }
  if (low < 0) return unknownFrom([entry]);
  // If a 0 here means an empty tensor, then copying another size in its place gives too many elements, and fails.
  const othersArePositive = target.every((other, index) => index === axis || isPositiveOnFullInputs(other));
  if (source && othersArePositive && sameDim(product(source), product(target))) return entry;
  return doubtOf(entry) ? unknownFrom([entry]) : select(min(entry, 1), entry, copied ?? 0);
}

/** Cancels equal dimensions first, because their product may be too large to express. */
function remainingSize(whole: Shape, parts: Shape): Dim {
  const rest = [...whole];
  const divisors = parts.filter((part) => {
    const index = rest.findIndex((dim) => sameDim(dim, part));
    if (index >= 0) rest.splice(index, 1);
    return index < 0;
  });
  return floorDivide(product(rest), product(divisors));
}

export function reshape(call: Call): Shape {
  const source = call.maybeShape(0);
  const [target, culprit]: [Shape, Culprit] =
    call.opset < 5 ? [known(call.ints("shape")), "shape"] : [call.elements(1), 1];
  const misfit = (why: string): never =>
    fail("reshape", culprit, `${call.describe(0)} cannot be reshaped to ${formatShape(target)}: ${why}.`);
  const copiesZeros = !call.flag("allowzero");
  const sizes = target.map((entry, axis) => {
    const copied = copiesZeros ? (source ? source[axis] : UNKNOWN) : undefined;
    if (typeof entry !== "number") return computedSize(target, axis, source, copied);
    if (entry < -1) misfit(`${entry} is no size`);
    return entry === 0 && copiesZeros ? (copied ?? misfit(`there is no axis ${axis} for the 0 to copy`)) : entry;
  });
  const open = sizes.indexOf(-1);
  if (open !== sizes.lastIndexOf(-1)) misfit("only one size can be -1");
  const given = sizes.filter((size) => size !== -1);
  if (source && isStatic(given)) {
    const [count, wanted] = [product(source), product(given)];
    if (open < 0 && alwaysDiffer(count, wanted))
      misfit(`it has ${formatDim(count)} elements, not ${formatDim(wanted)}`);
    if (open >= 0 && typeof count === "number" && typeof wanted === "number" && count % wanted > 0) {
      misfit(`its ${grouped(count)} elements are no multiple of ${grouped(wanted)}`);
    }
  }
  return open < 0 ? sizes : sizes.with(open, source ? remainingSize(source, given) : UNKNOWN);
}
