import type { Attribute } from "./attribute";
import { Tensor } from "./tensor";

/** The dense tensor that the attribute of a `Constant` node spells, as `value`, `value_int`, `value_floats` and so on. */
export function tensorOfConstant(source: Attribute): Tensor | undefined {
  if (source.name !== (source.kind === "tensor" ? "value" : `value_${source.kind}`)) return undefined;
  switch (source.kind) {
    case "tensor":
      return source.value;
    case "int":
      return Tensor.ofInt64([], [source.value]);
    case "ints":
      return Tensor.ofInt64([source.value.length], source.value);
    case "float":
      return Tensor.of("float", [], Float32Array.of(source.value));
    case "floats":
      return Tensor.of("float", [source.value.length], source.value);
    case "string":
      return Tensor.ofStrings([], [source.value]);
    case "strings":
      return Tensor.ofStrings([source.value.length], source.value);
    default:
      return undefined;
  }
}
