import type { Attribute } from "../../ir/attribute";
import { bytesOf, latin1Of } from "../../ir/elements";
import type { Tensor } from "../../ir/tensor";
import { ifReadable } from "../../ops/shapes/constants";
import { type Inferred, smallCount, typeKey } from "../../ops/shapes/types";
import { type Dim, highOf, keyOf, lowOf } from "../../ops/symbolic/dim";

function tensorKey(tensor: Tensor): string {
  const isFollowed = smallCount(tensor.dims) !== undefined && tensor.problem === undefined;
  const bytes = isFollowed ? ifReadable(() => Buffer.from(tensor.bytes()).toString("base64")) : undefined;
  return `${tensor.elementType}[${tensor.dims.join()}]${bytes ?? "?"}`;
}

/** Text that is equal for two results exactly when they say the same. */
export function inferredKey(inferred: Inferred, dimKey: (dim: Dim) => string = keyOf): string {
  const { type, contents, fractions, constant, isFromData } = inferred;
  const elements = (contents ?? fractions?.numerators)?.map(dimKey).join() ?? (constant ? tensorKey(constant) : "?");
  return `${typeKey(type, dimKey)}=${elements}/${fractions?.denominator ?? 1} ${String(isFromData)}`;
}

const objectIds = new WeakMap<object, number>();
let objectCount = 0;

function attributeKey(attribute: Attribute): string {
  if (attribute.kind === "tensor") return tensorKey(attribute.value);
  const { value } = attribute;
  if (typeof value !== "object") return Object.is(value, -0) ? "-0" : String(value);
  if (attribute.kind === "ints") return attribute.value.join();
  if (attribute.kind === "floats" || attribute.kind === "string") return latin1Of(bytesOf(attribute.value));
  if (!objectIds.has(value)) objectIds.set(value, objectCount++);
  return `@${objectIds.get(value) ?? 0}`;
}

/** Text that is equal for two calls of a function only if they have the same results. */
export function callKey(inputs: readonly (Inferred | undefined)[], attributes: readonly Attribute[]): string {
  const withRange = (dim: Dim): string => `${keyOf(dim)}:${lowOf(dim)}:${highOf(dim)}`;
  return JSON.stringify([
    inputs.map((input) => input && inferredKey(input, withRange)),
    attributes.map((attribute) => [attribute.name, attribute.kind, attributeKey(attribute)]),
  ]);
}
