import type { Attribute } from "../../server/ir/attribute";
import { textOf } from "../../server/ir/attribute";
import type { Model } from "../../server/ir/model";
import type { Value } from "../../server/ir/value";
import { allNodes } from "../../server/ir/walk";

function operand(value: Value | undefined) {
  const numbers = value?.tensor?.numbers();
  if (!value?.tensor || !numbers || value.isInput) return value?.name ?? "_";
  if (numbers.length > 8) return `<${value.tensor.dims.join("x")}>`;
  const shown = numbers.map((each) => (Math.abs(each) > 1e9 ? "max" : Number(each.toPrecision(3)))).join();
  return value.tensor.dims.length === 0 ? shown : `{${shown}}`;
}

function setting(attribute: Attribute) {
  const { name, kind, value } = attribute;
  if (kind === "string") return `${name}=${textOf(value)}`;
  if (kind === "float") return `${name}=${Number(value.toPrecision(3))}`;
  return kind === "int" || kind === "ints" ? `${name}=${value}` : name;
}

/** A model's nodes on one line, with small initializers in place of their names: `y = Add(x, {1,2})`. */
export function outline(model: Model) {
  return allNodes(model)
    .map(({ outputs, opType, attributes, inputs }) => {
      const settings = attributes.length > 0 ? `<${attributes.map(setting).join(" ")}>` : "";
      return `${outputs.map((output) => output?.name ?? "_").join(", ")} = ${opType}${settings}(${inputs.map(operand).join(", ")})`;
    })
    .join("; ");
}
