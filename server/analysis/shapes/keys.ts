import type { Attribute } from "../../ir/attribute";
import type { Tensor } from "../../ir/tensor";
import { ifReadable } from "../../ops/shapes/constants";
import { type Inferred, smallCount, typeKey } from "../../ops/shapes/types";
import { type Dim, highOf, keyOf, lowOf } from "../../ops/symbolic/dim";
import { attributeKey } from "../attribute-key";

function tensorKey(tensor: Tensor): string {
  const isFollowed = smallCount(tensor.dims) !== undefined && tensor.problem === undefined;
  const bytes = isFollowed ? ifReadable(() => Buffer.from(tensor.bytes()).toString("base64")) : undefined;
  return `${tensor.elementType}[${tensor.dims.join()}]${bytes ?? "?"}`;
}

/** Text that is equal for two results exactly when they say the same. */
function inferredKey(inferred: Inferred, dimKey: (dim: Dim) => string): string {
  const { type, contents, fractions, constant, isFromData } = inferred;
  const elements = (contents ?? fractions?.numerators)?.map(dimKey).join() ?? (constant ? tensorKey(constant) : "?");
  return `${typeKey(type, dimKey)}=${elements}/${fractions?.denominator ?? 1} ${String(isFromData)}`;
}

const objectIds = new WeakMap<object, number>();
let objectCount = 0;

function objectId(thing: object): number {
  if (!objectIds.has(thing)) objectIds.set(thing, objectCount++);
  return objectIds.get(thing) ?? 0;
}

/** Text that is equal for two calls of a function only if they have the same results. */
export function callKey(inputs: readonly (Inferred | undefined)[], attributes: readonly Attribute[]): string {
  const withRange = (dim: Dim): string => `${keyOf(dim)}:${lowOf(dim)}:${highOf(dim)}`;
  return JSON.stringify([
    inputs.map((input) => input && inferredKey(input, withRange)),
    attributes.map((attribute) => attributeKey(attribute, tensorKey, objectId)),
  ]);
}
