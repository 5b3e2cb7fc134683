import { Constants } from "../../../analysis/constants";
import { sameDim, type Dim, type Shape } from "../../../analysis/shapes";
import type { Node } from "../../../ir/node";
import type { Value } from "../../../ir/value";
import { quoted } from "../../../ir/wording";
import { multiply } from "../../../ops/symbolic/arithmetic";
import { withAxes } from "../../builders";
import type { Context } from "../../context";
import { op, type Term } from "../../term";
import { type Inserter, startOf } from "../insert";
import type { FreedAxis } from "./axes";
import { shapeOf } from "./lanes";
import { type Entry, listOf, part, sizeOfAxis } from "./lists";
import { exactQuotient, moved, type Placement, reshapeBetween } from "./placement";
import { Obstacle, UNKNOWN_SIZES } from "./refusal";
import { isUniform, MAX_ELEMENTS_COMPARED, repeatsInSteps } from "./repeats";

const ones = (count: number): number[] => Array<number>(count).fill(1);

/** Knows where each value has the batch, and gives a value the batch where a node needs it. */
export class BatchValues {
  /** A value that is absent is the same for every entry of the batch. */
  readonly placements = new Map<Value, Placement>();
  readonly constants: Constants;
  private sizeList: Value | undefined;

  /** `context` has the original's shapes, in which the batch has the size `unit`. `source` is an input that has it. */
  constructor(
    readonly context: Context,
    readonly inserter: Inserter,
    readonly unit: number,
    private readonly source: FreedAxis,
  ) {
    this.constants = new Constants(context.model, MAX_ELEMENTS_COMPARED);
  }

  /** A list that holds the size of the batch. */
  get size(): Value {
    const { context, source } = this;
    const size = sizeOfAxis(context, source.value, source.axis);
    return (this.sizeList ??= this.inserter.insert(size, startOf(context.graph), source.symbol));
  }

  of(value: Value | undefined): Placement | undefined {
    return value && this.placements.get(value);
  }

  shape(node: Node, value: Value | undefined): Shape {
    const shape = shapeOf(this.context, value);
    if (!shape) throw new Obstacle(node, UNKNOWN_SIZES);
    return shape;
  }

  /** The shape of one entry's share of a value that has the batch along `axis`. */
  entryShape(node: Node, shape: Shape, axis: number): Shape {
    const size = exactQuotient(shape[axis] ?? NaN, this.unit);
    if (size === undefined) throw new Obstacle(node, UNKNOWN_SIZES);
    return shape.with(axis, size);
  }

  /**
   * `value` with the batch at `wanted`, along an axis that had the size `size` in the original. A negative axis is one
   * that broadcasting adds.
   */
  fitted(node: Node, value: Value, wanted: Placement, size: Dim, broadcasts: boolean): Term {
    const placement = this.of(value);
    const added = Math.max(0, -wanted.axis);
    const [shape, axis] = [[...ones(added), ...this.shape(node, value)], wanted.axis + added];
    const own = shape[axis] ?? NaN;
    if (!placement) {
      // A fused attention's mask may have size 1 though the lane does not broadcast.
      if (own === 1 && (broadcasts || size !== this.unit)) return value;
      if (!sameDim(own, size)) throw new Obstacle(node, UNKNOWN_SIZES);
      return this.tiled(node, value, shape, wanted, broadcasts);
    }
    const data = added > 0 ? withAxes(this.context, "Unsqueeze", value, [...ones(added).keys()]) : value;
    const from = { ...placement, axis: placement.axis + added };
    if (sameDim(own, size)) return this.move(node, data, shape, from, { ...wanted, axis });
    if (own !== 1) throw new Obstacle(node, UNKNOWN_SIZES);
    const [before, after] = [shape.slice(0, axis), shape.slice(axis + 1)];
    const alone = withAxes(this.context, "Unsqueeze", this.move(node, data, shape, from, { axis, inner: 1 }), [
      axis,
      axis + 2,
    ]);
    const [outer, inner] = this.around(node, size, wanted);
    const repeated = op("Expand", [alone, listOf([outer, 1, inner, ...ones(after.length)])]);
    return reshapeBetween(this.context, repeated, before, [-1], after, 3);
  }

  move(node: Node, data: Term, shape: Shape, from: Placement, to: Placement): Term {
    const result = moved(data, shape, from, to);
    if (result === data || (result && this.unit === 1)) return result;
    throw new Obstacle(node, this.unit === 1 ? UNKNOWN_SIZES : "combines different entries of the batch.");
  }

  /** `value` with the shape of one entry, behind a new first axis for the batch. */
  stacked(node: Node, value: Value): Term {
    const [shape, placement] = [this.shape(node, value), this.of(value)];
    if (!placement) {
      return op("Expand", [value, listOf([this.size, ...ones(shape.length)])]);
    }
    const [first = 1, ...rest] = this.entryShape(node, shape, 0);
    const data = this.move(node, value, shape, placement, { axis: 0, inner: first });
    if (first === 1) return withAxes(this.context, "Unsqueeze", data, [1]);
    return reshapeBetween(this.context, data, [], typeof first === "number" ? [-1, first] : [this.size, -1], rest);
  }

  /** Replaces the node with `stacked`, which has its result as `stacked` gives a value. */
  replaceWithStacked(node: Node, result: Value, stacked: Term): void {
    const shape = this.shape(node, result);
    if (shape.length === 0) throw new Obstacle(node, "gives a scalar, which has no axis for the batch.");
    const [first = 1, ...rest] = this.entryShape(node, shape, 0);
    const { context } = this;
    const merged =
      first === 1 ? withAxes(context, "Squeeze", stacked, [1]) : reshapeBetween(context, stacked, [], [-1], rest, 2);
    this.inserter.replace(node, merged);
    this.placements.set(result, { axis: 0, inner: first });
  }

  dependsOnSize(node: Node, value: Value): Obstacle {
    const name = quoted(value.name);
    if (value.isInput && !value.initializer) {
      return new Obstacle(node, `also reads the input ${name}, which has a batch of ${this.unit}. Free that too.`);
    }
    return new Obstacle(
      node,
      `reads ${name}, which holds other numbers for each of the ${this.unit} entries of the batch.`,
    );
  }

  /** A value that does not depend on the batch, once for each entry. */
  private tiled(node: Node, value: Value, shape: Shape, wanted: Placement, broadcasts: boolean): Term {
    const { context, constants, unit } = this;
    const { axis } = wanted;
    const [before, own = NaN, after] = [shape.slice(0, axis), shape[axis], shape.slice(axis + 1)];
    const [outer, inner] = this.around(node, own, wanted);
    const repeats = (): boolean =>
      isUniform(context, constants, value, axis) || repeatsInSteps(constants, value, axis, inner, unit);
    if (unit > 1 && !repeats()) throw this.dependsOnSize(node, value);
    const first = (data: Term, along: number): Term => (unit > 1 ? part(context, data, along, 0, 1) : data);
    const spread = (data: Term, count: number): Term => {
      const sizes: Entry[] = [this.size, ...ones(count)];
      return op("Expand", [data, listOf(sizes)]);
    };
    if (own === unit) return broadcasts ? first(value, axis) : spread(first(value, axis), after.length);
    const split = reshapeBetween(context, value, before, [outer, unit, inner], after);
    return reshapeBetween(context, spread(first(split, axis + 1), after.length + 1), before, [-1], after, 3);
  }

  /** The sizes on either side of the batch, within an axis. */
  private around(node: Node, size: Dim, { inner }: Placement): [outer: number, inner: number] {
    const outer = exactQuotient(size, multiply(inner, this.unit));
    if (typeof outer !== "number" || typeof inner !== "number") throw new Obstacle(node, UNKNOWN_SIZES);
    return [outer, inner];
  }
}
