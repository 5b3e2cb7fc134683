import type { Attribute } from "./attribute";
import { Tensor } from "./tensor";

/** One attribute always gives one object, so that what is known of a tensor is worked out once. */
const spelled = new WeakMap<Attribute, Tensor | undefined>();

/** The dense tensor that the attribute of a `Constant` node spells, as `value`, `value_int`, `value_floats` and so on. */
export function tensorOfConstant(source: Attribute): Tensor | undefined {
  if (source.kind === "tensor") return source.name === "value" ? source.value : undefined;
  if (!spelled.has(source)) spelled.set(source, tensorOfElements(source));
  return spelled.get(source);
}

function tensorOfElements(source: Attribute): Tensor | undefined {
  if (source.name !== `value_${source.kind}`) return undefined;
  switch (source.kind) {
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
