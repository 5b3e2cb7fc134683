import type { Attribute } from "../ir/attribute";
import { bytesOf, latin1Of } from "../ir/elements";
import type { Tensor } from "../ir/tensor";

/**
 * Text that is equal for two attributes only if they have one name and say the same. The caller decides when two
 * tensors do, and identifies what has no text, such as a graph.
 */
export function attributeKey(
  attribute: Attribute,
  tensorKey: (tensor: Tensor) => number | string,
  identify: (thing: object) => number,
): string {
  const { name, kind } = attribute;
  return `${name.length} ${name} ${kind} ${valueKey(attribute, tensorKey, identify)}`;
}

function valueKey(
  attribute: Attribute,
  tensorKey: (tensor: Tensor) => number | string,
  identify: (thing: object) => number,
): bigint | number | string {
  switch (attribute.kind) {
    case "int":
    case "reference":
      return attribute.value;
    case "ints":
      return attribute.value.join();
    case "float":
      return Object.is(attribute.value, -0) ? "-0" : attribute.value;
    case "floats":
    case "string":
      return latin1Of(bytesOf(attribute.value));
    case "strings":
      return JSON.stringify(attribute.value.map(latin1Of));
    case "tensor":
      return tensorKey(attribute.value);
    default:
      return identify(attribute.value);
  }
}
