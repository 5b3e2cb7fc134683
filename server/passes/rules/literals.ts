// Compares the attributes and constants of a pattern with those of a model, and spells them for messages.
import { sameBytes } from "../../formats/files/file-content";
import { StandardDialect } from "../../formats/text/dialect";
import { AttributePrinter } from "../../formats/text/print-attribute";
import { printType } from "../../formats/text/print-type";
import type { Attribute } from "../../ir/attribute";
import { unlessUserError } from "../../ir/errors";
import type { Tensor } from "../../ir/tensor";
import { quoted } from "../../ir/wording";
import { sameDims } from "../../ops/kernels/dims";

/** Exporters round a number such as the square root of 2 in several ways, which differ in the seventh digit. */
const FLOAT_TOLERANCE = 1e-6;
const MAX_ELEMENTS_SPELLED = 16;

const printer = (): AttributePrinter => new AttributePrinter(new StandardDialect());

const areClose = (a: readonly number[], b: readonly number[]): boolean =>
  a.length === b.length &&
  a.every((x, index) => Object.is(x, b[index]) || Math.abs(x - (b[index] ?? NaN)) < FLOAT_TOLERANCE * Math.abs(x));

export function sameTensor(a: Tensor, b: Tensor): boolean {
  if (a.elementType !== b.elementType || !sameDims(a.dims, b.dims)) return false;
  return (
    sameBytes(a.content, b.content) || (a.elementType === "float" && areClose(a.numbers() ?? [], b.numbers() ?? []))
  );
}

/** Their names do not count. */
export function sameAttribute(a: Attribute | undefined, b: Attribute | undefined): boolean {
  if (!a || !b) return a === b;
  if (a.kind === "float" && b.kind === "float") return areClose([a.value], [b.value]);
  if (a.kind === "floats" && b.kind === "floats") return areClose([...a.value], [...b.value]);
  if (a.kind === "tensor" && b.kind === "tensor") return sameTensor(a.value, b.value);
  const text = textOfValue(a);
  return a.kind === b.kind && text !== undefined && text === textOfValue(b);
}

function textOfValue(attribute: Attribute): string | undefined {
  const text = unlessUserError(() => printer().attribute({ ...attribute, name: "a" }, () => ""));
  return text?.slice(text.indexOf("=") + 2);
}

export function spellAttribute(attribute: Attribute | undefined): string {
  if (attribute?.kind === "tensor") return spellTensor(attribute.value);
  return attribute ? quoted(textOfValue(attribute) ?? attribute.kind) : "not set";
}

export function spellTensor(tensor: Tensor): string {
  const data =
    tensor.elementCount > MAX_ELEMENTS_SPELLED ? undefined : unlessUserError(() => printer().tensorData(tensor));
  return quoted(`${printType(tensor.type)} ${data ?? "{…}"}`);
}
