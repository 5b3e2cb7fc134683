import { storedTensor } from "../../../analysis/literals";
import type { Model } from "../../../ir/model";
import type { ValueType } from "../../../ir/type";
import type { Declaration, Value } from "../../../ir/value";
import { quoted } from "../../../ir/wording";
import { hasFixedSizes } from "../../../rewrite/interface/record";
import { inputStandIn } from "../../../runtime/containers";
import { dataOf } from "../../../runtime/data";
import { inputsOf, isFixed, typeText } from "../../../runtime/inputs";
import { type Data, isPortable } from "../../../runtime/messages";
import type { Inputs, Port } from "../../../runtime/samples/fit";
import { valuesByName } from "../dependence";

export interface Ports extends Inputs {
  /** Symbols that the result has fixed. */
  readonly fixedSizes: ReadonlyMap<string, number>;
}

/**
 * The inputs that suit both models, with the sizes that the result has fixed, or why there are none. Where the result has
 * made an input constant, the original is fed that constant.
 */
export function portsOf(before: Model, after: Model): Ports | string {
  const [known, kept] = [valuesByName(before.graph), valuesByName(after.graph)];
  const counterparts = new Map(inputsOf(after).map((input) => [input.value.name, input]));
  const stranger = inputsOf(after).find(({ value }) => !value.initializer && !known.has(value.name));
  if (stranger) return `The result's input ${quoted(stranger.value.name)} has no counterpart in the original.`;

  const [required, optional]: [Port[], Port[]] = [[], []];
  const frozen = new Map<string, Data>();
  const fixedSizes = new Map<string, number>();
  for (const input of inputsOf(before)) {
    const { value } = input;
    const counterpart = counterparts.get(value.name);
    const type = fedType(input);
    if (type?.kind !== "tensor" || !isPortable(type.elementType)) {
      if (value.initializer) continue;
      return `The input ${quoted(value.name)} has the type ${typeText(input.type, false)}, which cannot be fed to the runtime.`;
    }
    if (counterpart && keysRead(input) !== keysRead(counterpart)) {
      return `The models read the map ${quoted(value.name)} in different ways, and a map cannot be fed to the runtime.`;
    }
    const port = { value, type: type.elementType, shape: narrowed(type.shape, counterpart, fixedSizes) };
    if (value.initializer && (!counterpart || counterpart.value.initializer)) {
      if (counterpart) optional.push(port);
      continue;
    }
    const constant = counterpart ? undefined : constantOf(kept.get(value.name));
    if (constant) frozen.set(value.name, constant);
    else required.push(port);
  }
  return { required, optional, frozen, fixedSizes, wereFixed: hasFixedSizes(after) };
}

function fedType(input: Declaration): ValueType | undefined {
  return inputStandIn(input)?.type ?? input.type;
}

function keysRead(input: Declaration): string | undefined {
  return inputStandIn(input)?.vectorizer?.keys.join();
}

function constantOf(value: Value | undefined): Data | undefined {
  const tensor = value && storedTensor(value);
  return tensor && dataOf(tensor);
}

function narrowed(
  shape: Port["shape"],
  counterpart: Declaration | undefined,
  fixedSizes: Map<string, number>,
): Port["shape"] {
  const type = counterpart && fedType(counterpart);
  const other = type?.kind === "tensor" ? type.shape : undefined;
  if (!shape || !other) return shape ?? other;
  return shape.map((dim, axis) => {
    const size = other[axis];
    if (isFixed(dim) || !isFixed(size)) return dim;
    if (typeof dim === "string") fixedSizes.set(dim, size);
    return size;
  });
}
