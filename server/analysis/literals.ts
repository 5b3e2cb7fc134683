import { namesBoundByTraining } from "../formats/binary/kept-fields";
import type { Attribute } from "../ir/attribute";
import { tensorOfConstant } from "../ir/constant-tensor";
import type { Model } from "../ir/model";
import type { Tensor } from "../ir/tensor";
import type { Value } from "../ir/value";

const boundByTraining = new WeakMap<Model, ReadonlySet<string>>();

export function isBoundByTraining(model: Model, value: Value): boolean {
  if (!model.extras || value.graph !== model.graph) return false;
  const names = boundByTraining.get(model) ?? new Set(namesBoundByTraining(model));
  boundByTraining.set(model, names);
  return names.has(value.name);
}

/** Before IR 4, the main graph had to list every initializer as an input, and none could be overridden. */
export function isFeedable(model: Model, value: Value): boolean {
  return value.isInput && (value.initializer === undefined || model.irVersion >= 4 || value.graph !== model.graph);
}

/** Whether the value has an initializer that a caller, or training, can replace. */
export function isOverridable(model: Model, value: Value): boolean {
  return value.initializer !== undefined && (isFeedable(model, value) || isBoundByTraining(model, value));
}

/** The one attribute that gives the value of a `Constant` node. */
export function constantAttribute({ producer }: Value): Attribute | undefined {
  return producer?.is("Constant") && producer.attributes.length === 1 ? producer.attributes[0] : undefined;
}

/** The dense tensor written for an initializer or a `Constant` in any spelling, whether or not it can be relied on. */
export function storedTensor(value: Value): Tensor | undefined {
  const source = constantAttribute(value);
  return source ? tensorOfConstant(source) : value.tensor;
}

/** The readable tensor that `value` holds on every run. This does no I/O and evaluates nothing. */
export function literalOf(model: Model, value: Value): Tensor | undefined {
  if (value.producer && value.producer.opType !== "Constant") return undefined;
  // Every rule asks this of every input, and most weights have no declaration that could make them inputs.
  const isPlainInitializer = !value.producer && value.declarations.length === 0 && !model.extras;
  const tensor = isPlainInitializer ? value.tensor : isOverridable(model, value) ? undefined : storedTensor(value);
  return tensor?.problem === undefined ? tensor : undefined;
}
