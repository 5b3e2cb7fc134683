// Where the batch, the positions, the heads and their width lie in a tensor. Exporters reach the layout that MatMul needs
// by many chains of Reshape, Transpose, Expand and Split. Following a chain backwards finds the tensor that a fused
// operator can read as it is. Sizes go by the names of the inputs' axes here: a Reshape to another input's batch or length
// would scramble the elements if those differed, so the original was not right then.
import { type Dim, sameDim, type Shape } from "../../analysis/shapes";
import type { Value } from "../../ir/value";
import { product } from "../../ops/symbolic/arithmetic";
import { slice, transpose } from "../../rewrite/builders";
import type { Context } from "../../rewrite/context";
import { inputOf } from "../../rewrite/rule";
import { allDefined, fromFront } from "../../rewrite/rules/operands";
import { permutationOf } from "../../rewrite/rules/transposes";
import { viewBehind } from "../../rewrite/rules/views";
import { int64s, op, type Term } from "../../rewrite/term";
import { cut, withTail } from "../legalize/terms";
import { copiedFrom, namedSizesOf, pieceBehind, scaledFrom, sizesOf } from "./operands";

export type Role = "batch" | "length" | "heads" | "width";

/** An axis is a product of factors, the outermost first. A Reshape can divide a role among several. */
type Factor =
  | { readonly role: Role; readonly size: Dim; readonly stride: number }
  /** The operand is one of `size` equal parts, as a query is of a joint projection. */
  | { readonly role: "part"; readonly size: number; readonly index: number };

type Axes = readonly (readonly Factor[])[];

/** One tensor on the chain. The operand is its elements times `scale`, with each head taken `repeats` times. */
export interface Layout {
  readonly value: Value;
  readonly axes: Axes;
  readonly scale: number;
  readonly repeats: number;
}

/** The roles on each axis of a wanted tensor. */
export type Order = readonly (readonly Role[])[];
export const BY_POSITION: Order = [["batch"], ["length"], ["heads", "width"]];
export const BY_HEAD: Order = [["batch"], ["heads"], ["length"], ["width"]];

/** Turns the axes batch, positions, heads and width into batch, heads, positions and width, and back. */
export const SWAP_HEADS: readonly number[] = [0, 2, 1, 3];

export interface Search {
  /** The role of each axis of the operand. */
  readonly roles: readonly Role[];
  /** More than 1 where the operand has one head, which broadcasting repeats. */
  readonly repeats?: number;
  /** Whether a product with a number may be left behind. */
  readonly takesScale?: boolean;
}

const LONGEST_CHAIN = 16;

/** The layouts of the operand and of the tensors that it is made from, the earliest first. */
export function layoutsOf(operand: Value, search: Search, context: Context): Layout[] {
  const shape = namedSizesOf(operand, context) ?? [];
  const axes = search.roles.map((role, axis) =>
    shape[axis] === 1 ? [] : [{ role, size: shape[axis] ?? 1, stride: 1 }],
  );
  const layouts: Layout[] = [];
  let layout: Layout | undefined = { value: operand, axes, scale: 1, repeats: search.repeats ?? 1 };
  for (; layout && layouts.length < LONGEST_CHAIN; layout = previous(layout, search, context)) layouts.unshift(layout);
  return layouts;
}

function previous(layout: Layout, search: Search, context: Context): Layout | undefined {
  const { value, axes } = layout;
  const copied = copiedFrom(value, context);
  if (copied) return { ...layout, value: copied };
  const scaled = search.takesScale ? scaledFrom(value, context) : undefined;
  if (scaled) return { ...layout, value: scaled.source, scale: layout.scale * scaled.factor };
  const swap = context.producer(value, "Transpose");
  if (swap) {
    const perm = permutationOf(swap, context);
    return perm && { ...layout, value: inputOf(swap), axes: axes.map((_, axis) => axes[perm.indexOf(axis)] ?? []) };
  }
  const view = viewBehind(value, context);
  if (view) {
    const regrouped = regroup(axes.flat(), namedSizesOf(inputOf(view), context));
    return regrouped && { ...layout, value: inputOf(view), axes: regrouped };
  }
  return beforeRepeating(layout, context) ?? beforeCutting(layout, context);
}

/** Deals the factors out to the axes of `shape`. The first axis gets the rest, since a view keeps the number of elements. */
function regroup(factors: readonly Factor[], shape: Shape | undefined): Axes | undefined {
  if (!shape) return undefined;
  const rest = [...factors];
  const first = shape.findIndex((size) => size !== 1);
  const axes = shape.toReversed().map((size, back) => {
    if (shape.length - 1 - back === first) return rest.splice(0);
    const taken: Factor[] = [];
    for (let held: Dim = 1; !sameDim(held, size); held = sizeOf(taken)) {
      const factor = rest.pop();
      if (!factor) return undefined;
      const wanted = typeof size === "number" && typeof held === "number" ? size / held : NaN;
      if (factor.role !== "part" && typeof factor.size === "number" && factor.size > wanted) {
        if (!Number.isInteger(wanted) || factor.size % wanted !== 0) return undefined;
        rest.push({ ...factor, size: factor.size / wanted, stride: factor.stride * wanted });
        taken.unshift({ ...factor, size: wanted });
      } else taken.unshift(factor);
    }
    return taken;
  });
  return rest.length === 0 ? allDefined(axes)?.reverse() : undefined;
}

const sizeOf = (factors: readonly Factor[]): Dim => product(factors.map(({ size }) => size));

/** Grouped heads: an Expand gives each key's head to several neighbouring heads of the queries. */
function beforeRepeating(layout: Layout, context: Context): Layout | undefined {
  const expand = context.producer(layout.value, "Expand");
  const [from, to] = [expand && namedSizesOf(inputOf(expand), context), namedSizesOf(layout.value, context)];
  if (!expand || !from || from.length !== to?.length) return undefined;
  let { repeats } = layout;
  const axes = layout.axes.map((factors, axis) => {
    const [size = NaN, factor] = [from[axis], factors.length === 1 ? factors[0] : undefined];
    if (sameDim(size, to[axis] ?? NaN)) return factors;
    if (size !== 1 || factor?.role !== "heads" || factor.stride !== repeats || typeof factor.size !== "number") return;
    repeats *= factor.size;
    return [];
  });
  const kept = allDefined(axes);
  return kept && { ...layout, value: inputOf(expand), axes: kept, repeats };
}

/** The tensor of which the value is one of several equal parts. That only pays if the value has been transposed. */
function beforeCutting(layout: Layout, context: Context): Layout | undefined {
  const { value, axes } = layout;
  if (axes.flat().some(({ role }) => role === "part") || isIn(axes, BY_POSITION)) return undefined;
  const gather = context.producer(value, "Gather");
  if (gather && context.rank(gather.inputs[1]) === 0) {
    const shape = context.shape(inputOf(gather));
    const axis = fromFront(gather.int("axis") ?? 0, shape?.length) ?? NaN;
    const [size, index] = [shape?.[axis], context.scalar(gather.inputs[1])];
    if (typeof size !== "number" || index === undefined || index < 0) return undefined;
    return { ...layout, value: inputOf(gather), axes: axes.toSpliced(axis, 0, [{ role: "part", size, index }]) };
  }
  const piece = pieceBehind(value, context);
  if (!piece) return undefined;
  const { source, axis, start, end, whole } = piece;
  const part = { role: "part", size: whole / (end - start), index: start / (end - start) } as const;
  if (!Number.isInteger(part.size) || !Number.isInteger(part.index)) return undefined;
  return { ...layout, value: source, axes: axes.with(axis, [part, ...(axes[axis] ?? [])]) };
}

/** Where a factor belongs in the order. A part may stand anywhere among the heads and their width. */
function compare(first: Factor, second: Factor, order: Order): number {
  if (first.role === "part" || second.role === "part") return NaN;
  const roles = order.flat();
  return roles.indexOf(first.role) - roles.indexOf(second.role) || second.stride - first.stride;
}

/** Whether the elements lie in this order, so that a Reshape is enough. */
function isIn(axes: Axes, order: Order): boolean {
  const all = axes.flat();
  const part = all.findIndex(({ role }) => role === "part");
  const isCutInside = all.slice(part).every(({ role }) => role !== "batch" && role !== "length");
  if (part >= 0 && (order !== BY_POSITION || !isCutInside)) return false;
  const factors = all.filter(({ role }) => role !== "part");
  return factors.every((factor, at) => at === 0 || compare(factors[at - 1] ?? factor, factor, order) < 0);
}

function reshaped(data: Term, axes: Axes, order: Order): Term | undefined {
  if (!isIn(axes, order)) return undefined;
  const groups = order.map((roles) =>
    axes.flat().filter(({ role }) => roles.includes(role === "part" ? "width" : role)),
  );
  const isKept = (factors: readonly Factor[], axis: number): boolean =>
    factors.length === axes[axis]?.length && factors.every((factor, at) => factor === axes[axis]?.[at]);
  if (groups.length === axes.length && groups.every(isKept)) return data;
  const target = groups.map((factors, axis) => {
    const size = sizeOf(factors);
    return typeof size === "number" ? size : isKept(factors, axis) ? 0 : -1;
  });
  return target.indexOf(-1) === target.lastIndexOf(-1) ? op("Reshape", [data, int64s(target)]) : undefined;
}

/** Cuts the operand out of rows that hold several. */
function ownPart(rows: Term, { axes }: Layout, context: Context): Term {
  const inner = axes.flat().filter(({ role }) => role !== "batch" && role !== "length");
  const at = inner.findIndex(({ role }) => role === "part");
  const part = inner[at];
  if (part?.role !== "part") return rows;
  const [outer, width] = [Number(sizeOf(inner.slice(0, at))), Number(sizeOf(inner.slice(at + 1)))];
  const bounds = [part.index * width, (part.index + 1) * width] as const;
  if (outer === 1) return slice(context, rows, [cut(2, ...bounds)]);
  return withTail(slice(context, withTail(rows, 2, [outer, part.size * width]), [cut(3, ...bounds)]), 2, [
    outer * width,
  ]);
}

function transposed({ value, axes }: Layout, order: Order): Term | undefined {
  // Axes of size 1 stay where they are, so that the Reshape can still copy the sizes around them.
  const moving = axes
    .flatMap(([factor], axis) => (factor ? [{ factor, axis }] : []))
    .sort((first, second) => compare(first.factor, second.factor, order));
  const perm = axes.map((factors, axis) => (factors.length > 0 ? (moving.shift()?.axis ?? axis) : axis));
  const sorted = perm.map((axis) => axes[axis] ?? []);
  return reshaped(transpose(value, perm), sorted, order);
}

/** An operand in a wanted order. */
export interface Arranged {
  readonly term: Term;
  readonly layout: Layout;
  /** All the layouts that it was chosen from. */
  readonly chain: readonly Layout[];
  readonly needsTranspose: boolean;
}

/** The operand from the earliest tensor that needs no Transpose, or else from the earliest of all. */
export function arranged(layouts: readonly Layout[], order: Order, context: Context): Arranged | undefined {
  for (const layout of layouts) {
    const term = reshaped(layout.value, layout.axes, order);
    if (term) return { term: ownPart(term, layout, context), layout, chain: layouts, needsTranspose: false };
  }
  for (const layout of layouts) {
    const term = layout.axes.flat().some(({ role }) => role === "part") ? undefined : transposed(layout, order);
    if (term) return { term, layout, chain: layouts, needsTranspose: true };
  }
  return undefined;
}

/** The expressions that a role's size equals: one for each tensor on the chain in which it has an axis of its own. */
export function sizesFor(role: Role, { chain }: Arranged, context: Context): Dim[] {
  return chain.flatMap(({ value, axes }) => {
    const holding = axes.flatMap((factors, axis) => (factors.some((factor) => factor.role === role) ? axis : []));
    if (holding.length === 0) return 1;
    const [axis = NaN] = holding;
    const isOwn = holding.length === 1 && axes[axis]?.every((factor) => factor.role === role);
    const size = sizeOf(axes.flat().filter((factor) => factor.role === role));
    return typeof size === "number" ? size : isOwn ? (sizesOf(value, context)?.[axis] ?? []) : [];
  });
}
