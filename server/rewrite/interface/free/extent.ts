// Frees a dimension along which positions interact, such as a length or a height. Inference follows it as a symbol, and
// each constant that held its size is found by comparing that with the original's sizes.
import { Constants } from "../../../analysis/constants";
import { type Dim, inferShapes, isStatic, sameDim, sameShape, type Shape } from "../../../analysis/shapes";
import type { Sizes } from "../../../analysis/unnamed-dims";
import type { Node } from "../../../ir/node";
import type { Value } from "../../../ir/value";
import { quoted, uncapitalized } from "../../../ir/wording";
import { product } from "../../../ops/symbolic/arithmetic";
import { keyOf, mentions } from "../../../ops/symbolic/dim";
import { evaluateDim } from "../../../ops/symbolic/substitute";
import type { Context } from "../../context";
import { inputOf, outputOf } from "../../rule";
import { cutsOf } from "../../rules/slices";
import { int64s, op, type Term } from "../../term";
import type { Inserter } from "../insert";
import { lanesOf } from "./lanes";
import { entriesOf, type Entry, listOf, OPEN_END, part, setBounds, sizeOfAxis } from "./lists";
import { Obstacle, UNKNOWN_SIZES } from "./refusal";
import { isUniform, MAX_ELEMENTS_COMPARED } from "./repeats";

export class Extents {
  readonly notes: string[] = [];
  private readonly constants: Constants;
  /** For each symbolic size, the first value and axis that have it. */
  private readonly holders = new Map<string, readonly [Value, number]>();
  /** For each size that a Reshape has made by merging axes, those axes in their order. */
  private readonly factors = new Map<string, readonly Dim[]>();
  /** The latest symbolic size for each rank, axis and size of the original. */
  private readonly latest = new Map<string, Dim>();

  /**
   * `context` has the shapes with the `freed` symbols in the inputs. `sizes` has a value for every symbol, at which the
   * original had the shapes in `original`.
   */
  constructor(
    private readonly context: Context,
    private readonly inserter: Inserter,
    private readonly freed: readonly string[],
    private readonly sizes: Sizes,
    private readonly original: ReadonlyMap<Value, Shape | undefined>,
  ) {
    this.constants = new Constants(context.model, MAX_ELEMENTS_COMPARED);
  }

  follow(): void {
    const { context } = this;
    for (const { value } of context.graph.inputs) this.remember(value);
    for (const node of context.order) {
      context.shapes.update(node);
      this.rewrite(node);
      context.shapes.update(node);
      for (const output of node.outputs) if (output) this.remember(output);
    }
  }

  /** Refuses at the first node that fails at `sizes`, which is where a weight or an attribute has the old size. */
  requireToRunAt(sizes: Sizes): void {
    const failuresAt = (dims: Sizes): { node: Node; message: string }[] =>
      inferShapes(this.context.model, { typical: true, dims })
        .failures()
        .filter(({ stopsRunning }) => stopsRunning);
    const known = new Set(failuresAt(this.sizes).map(({ node }) => node));
    const failure = failuresAt({ ...this.sizes, ...sizes }).find(({ node }) => !known.has(node));
    const tried = Object.entries(sizes).map((entry) => entry.join("="));
    if (failure)
      throw new Obstacle(
        failure.node,
        `depends on the size. With ${tried.join(", ")}, ${uncapitalized(failure.message)}`,
      );
  }

  private isFreed(dim: Dim | undefined): dim is Exclude<Dim, number> {
    return dim !== undefined && mentions(dim, (atom) => atom.kind === "symbol" && this.freed.includes(atom.name));
  }

  private remember(value: Value): void {
    const shape = this.context.shape(value) ?? [];
    for (const [axis, dim] of shape.entries()) {
      if (typeof dim !== "number" && !this.holders.has(keyOf(dim))) this.holders.set(keyOf(dim), [value, axis]);
      if (this.isFreed(dim)) this.latest.set(`${shape.length} ${axis} ${evaluateDim(dim, this.sizes) ?? ""}`, dim);
    }
  }

  private sizeOf(node: Node, dim: Dim): Term {
    if (typeof dim === "number") return int64s([dim]);
    const [holder, factors] = [this.holders.get(keyOf(dim)), this.factors.get(keyOf(dim))];
    if (holder) return sizeOfAxis(this.context, ...holder);
    if (!factors) throw new Obstacle(node, UNKNOWN_SIZES);
    return factors.map((factor) => this.sizeOf(node, factor)).reduce((a, b) => op("Mul", [a, b]));
  }

  private rewrite(node: Node): void {
    const shape = this.context.shape(node.inputs[0]);
    if (node.is("Resize") && shape && node.inputs[3]) return this.resize(node, shape);
    if (shape?.some((dim) => this.isFreed(dim))) {
      if (node.is("Reshape") && node.inputs[1]) return this.reshape(node, shape);
      if (node.is("Expand")) return this.expand(node, shape);
      if (node.is("Slice")) return this.slice(node, shape);
      this.refuseFixedPositions(node, shape);
    }
    this.stretchOperands(node);
  }

  private reshape(node: Node, source: Shape): void {
    const { context, inserter } = this;
    const [contents, now] = [context.shapes.contentsOf(inputOf(node, 1)), context.shape(outputOf(node))];
    if (contents?.some((dim) => this.isFreed(dim)) && now && sameDim(product(source), product(now))) return;
    if (source.some((dim) => this.isFreed(dim) && evaluateDim(dim, this.sizes) === 1)) {
      throw new Obstacle(
        node,
        "has a 1 in its target that cannot be told from any other. Export the model at a larger size.",
      );
    }
    const old = this.original.get(outputOf(node));
    const shape = isStatic(old) ? this.regrouped(source, old) : undefined;
    if (!shape) {
      if (!isStatic(contents) || contents.includes(-1)) return;
      throw new Obstacle(
        node,
        `splits the dimension into [${contents.join(",")}], and nothing says which part is to grow.`,
      );
    }
    if (sameShape(shape, now)) return;
    const isCopied = (dim: Dim, axis: number): boolean => sameDim(dim, source[axis] ?? NaN);
    const open = shape.findLastIndex((dim, axis) => typeof dim !== "number" && !isCopied(dim, axis));
    const target = shape.map((dim, axis): Entry => {
      if (typeof dim === "number") return dim;
      return isCopied(dim, axis) ? 0 : axis === open ? -1 : this.sizeOf(node, dim);
    });
    inserter.feed(node, 1, listOf(target));
    if (node.int("allowzero")) inserter.editor.removeAttribute(node, "allowzero");
  }

  /** Deals the source's axes out to those of the original's result. A fixed size may be split, and a symbolic one not. */
  private regrouped(source: Shape, old: readonly number[]): Dim[] | undefined {
    const pending = source.flatMap((dim) => this.factors.get(keyOf(dim)) ?? [dim]).reverse();
    const shape: Dim[] = [];
    for (let missing of old) {
      const taken: Dim[] = [];
      while (missing > 1) {
        const dim = pending.pop();
        const size = dim === undefined ? undefined : evaluateDim(dim, this.sizes);
        if (dim === undefined || !size) return undefined;
        if (missing % size === 0) taken.push(dim);
        else if (typeof dim === "number" && dim % missing === 0) {
          taken.push(missing);
          pending.push(dim / missing);
        } else return undefined;
        missing = Math.max(1, missing / size);
      }
      const [dim, factors] = [product(taken), taken.filter((factor) => factor !== 1)];
      if (typeof dim !== "number" && factors.length > 1) this.factors.set(keyOf(dim), factors);
      shape.push(dim);
    }
    return shape;
  }

  private expand(node: Node, source: Shape): void {
    const entries = entriesOf(this.context, inputOf(node, 1)) ?? [];
    const isBaked = (entry: Entry, index: number): boolean =>
      typeof entry !== "object" && entry > 1 && this.isFreed(source[index - entries.length + source.length]);
    if (!entries.some(isBaked)) return;
    this.inserter.feed(node, 1, listOf(entries.map((entry, index) => (isBaked(entry, index) ? 1 : entry))));
  }

  /** A Resize goes to the size of an earlier value, as a decoder's does to its skip connection, or else by a whole factor. */
  private resize(node: Node, source: Shape): void {
    const entries = entriesOf(this.context, inputOf(node, 3)) ?? [];
    const target = entries.map((entry, index): Entry => {
      const axis = ((node.ints("axes")?.[index] ?? index) + source.length) % source.length;
      const dim = source[axis] ?? 1;
      if (typeof entry === "object") return entry;
      const [size, factor] = [Number(entry), Number(entry) / (evaluateDim(dim, this.sizes) ?? NaN)];
      const earlier = factor === 1 ? dim : this.latest.get(`${source.length} ${axis} ${size}`);
      if (this.isFreed(earlier)) return this.sizeOf(node, earlier);
      if (!this.isFreed(dim)) return entry;
      if (Number.isInteger(factor)) return op("Mul", [this.sizeOf(node, dim), int64s([factor])]);
      this.notes.push(
        `The \`Resize\` node ${quoted(node.label)} goes on resizing axis ${axis} to ${size}, whatever its input.`,
      );
      return entry;
    });
    if (target.some((entry, index) => entry !== entries[index])) this.inserter.feed(node, 3, listOf(target));
  }

  /** A position in the far half of an axis was most likely computed from the axis's size. */
  private requireNearStart(node: Node, position: number, dim: Dim): void {
    const size = evaluateDim(dim, this.sizes) ?? Infinity;
    if (position > 1 && 2 * position >= size) {
      throw new Obstacle(
        node,
        `names the position ${position} of ${size}, and nothing says where that is at another size.`,
      );
    }
  }

  private slice(node: Node, source: Shape): void {
    for (const [index, { axis, start, end, step }] of cutsOf(node, this.context)?.entries() ?? []) {
      const dim = source[axis];
      if (!this.isFreed(dim) || step < 0n) continue;
      this.requireNearStart(node, Number(start), dim);
      if (end < (evaluateDim(dim, this.sizes) ?? Infinity)) this.requireNearStart(node, Number(end), dim);
      else setBounds(node, index, { ends: OPEN_END }, this.context, this.inserter);
    }
  }

  private refuseFixedPositions(node: Node, source: Shape): void {
    const dim = source.at(node.int("axis") ?? 0);
    if (node.is("Gather") && this.isFreed(dim)) {
      const indices = this.constants.tensorOf(inputOf(node, 1))?.numbers() ?? [];
      for (const index of indices) this.requireNearStart(node, index, dim);
    } else if (node.is("GatherND") && this.constants.isConstant(inputOf(node, 1))) {
      const [shared, width] = [node.int("batch_dims") ?? 0, this.context.shape(node.inputs[1])?.at(-1)];
      const indexed = source.slice(shared, typeof width === "number" ? shared + width : undefined);
      if (indexed.some((size) => this.isFreed(size))) throw this.dependsOnSize(node, inputOf(node, 1));
    }
  }

  /** An operand that has the old size along the dimension can follow it only if all its positions are alike. */
  private stretchOperands(node: Node): void {
    const { context } = this;
    if (node.inputs.length < 2 || !node.inputs.every((input) => !input || context.shape(input))) return;
    const terms = new Map<number, Term>();
    for (const lane of lanesOf(node, context) ?? []) {
      const sizes = node.inputs.map((input, index) => context.shape(input)?.[lane.inputs[index] ?? -1]);
      const dim = sizes.find((size) => this.isFreed(size));
      for (const [index, size] of dim === undefined ? [] : sizes.entries()) {
        const [value, axis = 0] = [node.inputs[index], lane.inputs[index]];
        if (!value || dim === undefined || typeof size !== "number" || (size === 1 && lane.broadcasts)) continue;
        if (!isUniform(context, this.constants, value, axis)) throw this.dependsOnSize(node, value);
        const first = part(context, terms.get(index) ?? value, axis, 0, 1);
        const after = Array<number>((context.rank(value) ?? 0) - axis - 1).fill(1);
        terms.set(index, lane.broadcasts ? first : op("Expand", [first, listOf([this.sizeOf(node, dim), ...after])]));
      }
    }
    for (const [index, term] of terms) this.inserter.feed(node, index, term);
  }

  private dependsOnSize(node: Node, value: Value): Obstacle {
    const name = quoted(value.name);
    return new Obstacle(
      node,
      value.isInput && !value.initializer
        ? `also reads the input ${name}, which keeps the size. Free that too.`
        : `reads ${name}, which holds other numbers for each position, and so only suits the present size.`,
    );
  }
}
