import { groupBy } from "../../ir/group-by";
import type { Model } from "../../ir/model";
import type { ValueType } from "../../ir/type";
import type { Declaration } from "../../ir/value";
import { listed, quoted } from "../../ir/wording";
import { mapDims } from "../../rewrite/interface/dims";
import { isFloat } from "../../runtime/data";
import { inputsOf, typeText } from "../../runtime/inputs";
import { freedAxes } from "./freed-sizes";

/** One sentence for each change. The declared shapes of outputs may change: the runs compare their real ones. */
export function interfaceChanges(before: Model, after: Model, withShapes: boolean, withFloatTypes = true): string[] {
  const seen = (type: ValueType | undefined): ValueType | undefined =>
    !withFloatTypes && type?.kind === "tensor" && isFloat(type.elementType) ? { ...type, elementType: "float" } : type;
  // A result may take more sizes than the original, and is then run at those too.
  const freed = groupBy(freedAxes(before, after), ({ value }) => value);
  const narrowed = ({ type, value }: Declaration): ValueType | undefined =>
    type && mapDims(type, (dim, axis) => freed.get(value)?.find((each) => each.axis === axis)?.size ?? dim);
  const inputText = (input: Declaration): string =>
    typeText(seen(narrowed(input)), withShapes) + (input.value.initializer ? " with a default" : "");
  const outputText = ({ type }: Declaration): string | undefined => type && typeText(seen(type), false);
  return [
    ...listChanges("input", inputsOf(before), inputsOf(after), inputText),
    ...listChanges("output", before.graph.outputs, after.graph.outputs, outputText),
  ];
}

function listChanges(
  role: string,
  before: readonly Declaration[],
  after: readonly Declaration[],
  textOf: (declaration: Declaration) => string | undefined,
): string[] {
  const byName = (list: readonly Declaration[]): Map<string, string | undefined> =>
    new Map(list.map((declaration) => [declaration.value.name, textOf(declaration)]));
  const [was, is] = [byName(before), byName(after)];
  const named = (names: string[]): string => `${role}${names.length > 1 ? "s" : ""} ${listed(names.map(quoted))}`;
  const lost = [...was.keys()].filter((name) => !is.has(name));
  const gained = [...is.keys()].filter((name) => !was.has(name));

  const changes: string[] = [];
  if (lost.length > 0) changes.push(`The result lacks the ${named(lost)}.`);
  if (gained.length > 0) changes.push(`The result has the new ${named(gained)}.`);
  const inOrder = before.length === after.length && before.every((a, i) => a.value.name === after[i]?.value.name);
  if (changes.length === 0 && !inOrder) changes.push(`The ${role}s have changed their order.`);
  for (const [name, text] of was) {
    const changed = is.get(name) ?? text;
    if (text && changed !== text) changes.push(`The ${role} ${quoted(name)} is ${changed ?? ""} instead of ${text}.`);
  }
  return changes;
}
