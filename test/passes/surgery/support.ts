import type { Recipe } from "../../../server/passes/recipes/recipe";
import { RECORD_KEY } from "../../../server/rewrite/interface/record";
import { typeText } from "../../../server/runtime/inputs";
import { parse } from "../../support/models";
import { afterRecipe } from "../../support/passes";

/** The plan of a pass that checks itself by running. */
export const UNCHECKED = { verdict: "unchecked", report: "", graphs: "" };

/** The text after one pass. */
export const after = (text: string, pass: string, options: Record<string, unknown>, plan?: unknown) =>
  afterRecipe(text, [{ pass, options, plan }] satisfies Recipe);

/** Such as `float[1,4] x => float[1,4] y`. */
export function signatureOf(text: string) {
  const { inputs, outputs } = parse(text).graph;
  return [inputs, outputs]
    .map((ports) => ports.map(({ type, value }) => `${typeText(type)} ${value.name}`).join(", "))
    .join(" => ");
}

export const operatorsOf = (text: string) =>
  parse(text)
    .graph.nodes.map(({ opType }) => opType)
    .join(" ");

/** A model that `verify` compares as it stands, with no change to go through. */
export function withoutRecord(text: string) {
  const model = parse(text);
  model.metadata = model.metadata.filter(([key]) => key !== RECORD_KEY);
  return model;
}

/** The declaration of a weight whose elements all differ. */
export function weight(name: string, ...dims: number[]) {
  const count = dims.reduce((product, dim) => product * dim, 1);
  const numbers = Array.from({ length: count }, (_, index) => Math.sin(index + name.length).toFixed(3));
  return `float[${dims.join()}] ${name} = {${numbers.join(", ")}}`;
}

export const list = (name: string, ...numbers: number[]) =>
  `int64[${numbers.length}] ${name} = {${numbers.join(", ")}}`;
