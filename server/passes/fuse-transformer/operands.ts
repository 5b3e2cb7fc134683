// Small questions about where a value comes from.
import { currentShapes } from "../../analysis/current-shapes";
import { isStatic, type Shape, type Shapes } from "../../analysis/shapes";
import type { ElementType } from "../../ir/element-type";
import type { Value } from "../../ir/value";
import type { Context } from "../../rewrite/context";
import { inputOf } from "../../rewrite/rule";
import { fitsInto, fromFront, operandOrders } from "../../rewrite/rules/operands";
import { pieceOf } from "../../rewrite/rules/slices";

/** The element types that the fused operators have kernels for. */
export function fusableType(value: Value, context: Context): ElementType | undefined {
  const type = context.elementType(value);
  return type === "float" || type === "float16" ? type : undefined;
}

/** The source of an Identity, or of a Cast that changes nothing. */
export function copiedFrom(value: Value, context: Context): Value | undefined {
  const source = context.producer(value, "Identity", "Cast", "CastLike")?.inputs[0];
  return source && context.elementType(source) === context.elementType(value) ? source : undefined;
}

/** The value is `source` times one positive number. */
export function scaledFrom(value: Value, context: Context): { source: Value; factor: number } | undefined {
  const node = context.producer(value, "Mul", "Div");
  for (const [source, other] of node ? operandOrders(node) : []) {
    const number = context.scalar(other) ?? NaN;
    if (!(number > 0 && number < Infinity) || !fitsInto(other, source, context)) continue;
    return { source, factor: node?.is("Div") ? 1 / number : number };
  }
  return undefined;
}

/** A run of one static axis. */
export interface Piece {
  readonly source: Value;
  readonly axis: number;
  readonly start: number;
  readonly end: number;
  /** The size of the source's axis. */
  readonly whole: number;
}

/** What a Slice or a Split takes for this value. */
export function pieceBehind(value: Value, context: Context): Piece | undefined {
  const node = context.producer(value, "Slice", "Split");
  const shape = node && context.shape(inputOf(node));
  if (!node || !shape) return undefined;
  const sliced = pieceOf(node, context);
  const axis = node.is("Split") ? fromFront(node.int("axis") ?? 0, shape.length) : sliced?.axis;
  const whole = shape[axis ?? NaN];
  if (axis === undefined || typeof whole !== "number") return undefined;
  const source = inputOf(node);
  if (sliced) return { source, axis, start: sliced.bounds[0], end: sliced.bounds[1], whole };
  let end = 0;
  for (const output of node.outputs) {
    const size = context.shape(output)?.[axis];
    if (typeof size !== "number") return undefined;
    end += size;
    if (output === value) return size > 0 ? { source, axis, start: end - size, end, whole } : undefined;
  }
  return undefined;
}

class TypicalShapes {
  readonly shapes: Shapes;

  constructor({ model, shapes }: Context) {
    this.shapes = currentShapes(model, {});
    shapes.alsoUpdate(this.shapes);
  }
}

/** The shape of a value if the inputs' axes of one name are equal, and none is empty. */
export const namedSizesOf = (value: Value, context: Context): Shape | undefined =>
  context.memo(TypicalShapes).shapes.shapeOf(value);

/**
 * The shape of a value, with its number of heads. Exporters reshape to [batch, length, -1, width] with sizes that they
 * take from another input. The -1 is then what equal sizes give, since the weights after the layer take nothing else.
 */
export function sizesOf(value: Value, context: Context): Shape | undefined {
  const shape = context.shape(value);
  if (!shape || isStatic(shape)) return shape;
  const named = namedSizesOf(value, context);
  return shape.map((size, axis) => (typeof named?.[axis] === "number" ? named[axis] : size));
}
