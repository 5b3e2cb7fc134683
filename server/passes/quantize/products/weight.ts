import { literalOf } from "../../../analysis/literals";
import { inPiecesOf } from "../../../ir/derived-tensor";
import { elementInfo, type ElementType, elementTypeOfCode } from "../../../ir/element-type";
import { required } from "../../../ir/errors";
import type { Model } from "../../../ir/model";
import { Tensor } from "../../../ir/tensor";
import type { Value } from "../../../ir/value";
import { transposedMatrix } from "../../../ops/derived/transposition";
import { floatsOf, type Matrix } from "../numerics/matrix";

/** A panel of about this many elements stays in the processor's cache. */
const PANEL_ELEMENTS = 1 << 16;

export type FloatType = "float" | "float16";

/** A stored matrix, seen with a row for each output channel of a product, or for each entry of a table. */
export class Weight {
  readonly rows: number;
  readonly columns: number;

  constructor(
    readonly tensor: Tensor,
    /** Whether it is stored with a column for each output channel, as `MatMul` reads it. */
    readonly isTransposed: boolean,
    /** The type in which its readers compute. */
    readonly type: FloatType,
  ) {
    [this.rows = 0, this.columns = 0] = isTransposed ? tensor.dims.toReversed() : tensor.dims;
  }

  /** All rows in order, about `elements` at a time. A panel is the caller's to change, until it asks for the next. */
  *panels(elements = PANEL_ELEMENTS): Generator<Matrix> {
    const { columns } = this;
    const tensor = this.isTransposed ? required(transposedMatrix(this.tensor), "a weight's transpose") : this.tensor;
    const rowBytes = (columns * elementInfo(tensor.elementType).bits) / 8;
    const panelBytes = rowBytes * Math.ceil(elements / columns);
    const buffer = new Uint8Array(Math.min(panelBytes, tensor.byteLength));
    for (const bytes of inPiecesOf(panelBytes, tensor.content.chunks(), tensor.byteLength)) {
      const rows = bytes.length / rowBytes;
      buffer.set(bytes);
      const panel = Tensor.of(tensor.elementType, [rows, columns], buffer.subarray(0, bytes.length));
      yield { rows, columns, data: floatsOf(panel) };
    }
  }
}

/** The stored matrix that a value holds, maybe transposed or widened on the way. */
export function weightIn(model: Model, value: Value | undefined, isTransposed: boolean): Weight | undefined {
  let type: ElementType | undefined;
  for (let source = value; source; source = source.producer?.inputs[0]) {
    const [tensor, { producer }] = [literalOf(model, source), source];
    if (tensor) {
      type ??= tensor.elementType;
      const isMatrix = tensor.dims.length === 2 && tensor.elementCount > 0;
      const isFloat = ["float", "float16", "bfloat16"].includes(tensor.elementType);
      return isMatrix && isFloat && (type === "float" || type === "float16")
        ? new Weight(tensor, isTransposed, type)
        : undefined;
    }
    if (!producer || producer.hasUnknownAttribute) return undefined;
    if (producer.is("Cast")) {
      const to = elementTypeOfCode(producer.int("to") ?? 0);
      if (to !== "float" && to !== "float16") return undefined;
      type ??= to;
    } else if (producer.is("Transpose")) isTransposed = isTransposed !== (producer.ints("perm")?.[0] !== 0);
    else if (!producer.is("Identity")) return undefined;
  }
  return undefined;
}
