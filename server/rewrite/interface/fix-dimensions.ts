import { graphsOfFunction, OWN_DOMAIN } from "../../analysis/calls";
import { unnamedPlaces, withPlacedSizes } from "../../analysis/unnamed-dims";
import type { Editor } from "../../ir/editor";
import { UserError } from "../../ir/errors";
import type { Model } from "../../ir/model";
import type { DeclaredDim, ValueType } from "../../ir/type";
import type { Declaration } from "../../ir/value";
import { graphsUnder } from "../../ir/walk";
import { listed, quoted } from "../../ir/wording";
import { parseFormula } from "../../ops/symbolic/formula";
import { dimsIn, mapDims } from "./dims";

export type Sizes = Readonly<Record<string, number>>;

const MOST_CHOICES = 12;

export function fixDimensionsTitle(sizes: Sizes): string {
  const settings = Object.entries(sizes).map(([symbol, size]) => `${quoted(symbol)} at ${size}`);
  return `Fix ${listed(settings)} (changes the model's inputs and outputs)`;
}

/**
 * The symbols in the inputs' types, whole or as part of a formula, and the places of their unnamed dimensions. Only those
 * are a caller's to choose.
 */
export function fixableSymbols(model: Model): string[] {
  const declared = model.graph.inputs.flatMap(({ type }) => dimsIn(type)).filter((dim) => typeof dim === "string");
  const symbols = declared.flatMap((dim) => [dim, ...(parseFormula(dim)?.symbols ?? [])]);
  return [...new Set([...symbols, ...model.graph.inputs.flatMap(unnamedPlaces)])].filter(Boolean);
}

/** Writes a size wherever a symbol is declared. A function's symbols are its own, unless it is one of our partitions. */
export function fixDimensions(editor: Editor, sizes: Sizes): void {
  const { model } = editor;
  const fixed = new Map(Object.entries(sizes));
  for (const [symbol, size] of fixed) checkSetting(model, symbol, size);

  const partitions = model.functions.filter(({ domain }) => domain === OWN_DOMAIN);
  const graphs = [...graphsUnder(model.graph), ...partitions.flatMap(graphsOfFunction)];
  const changes = new Map<Declaration, ValueType>();
  for (const declaration of graphs.flatMap((graph) => [...graph.inputs, ...graph.outputs, ...graph.valueInfos])) {
    const isInput = declaration.role === "input" && declaration.graph === model.graph;
    const type = isInput ? withPlacedSizes(declaration, sizes) : declaration.type;
    if (!type || (type === declaration.type && dimsIn(type).every((dim) => fixedDim(dim, fixed) === dim))) continue;
    const changed = mapDims(type, (dim) => fixedDim(dim, fixed));
    checkDefault(declaration, changed);
    changes.set(declaration, changed);
  }
  for (const [declaration, type] of changes) editor.setDeclaredType(declaration, type);
}

function checkSetting(model: Model, symbol: string, size: number): void {
  const choices = fixableSymbols(model);
  if (!choices.includes(symbol)) {
    const known = choices.length > 0 ? `They have ${listed(choices.map(quoted), MOST_CHOICES)}.` : "They have none.";
    throw new UserError(`The model's inputs have no symbolic dimension ${quoted(symbol)}. ${known}`);
  }
  if (!Number.isSafeInteger(size) || size < 0) {
    throw new UserError(`${quoted(symbol)} cannot be ${size}: a size is a whole number, 0 or more.`);
  }
}

function fixedDim(dim: DeclaredDim, fixed: ReadonlyMap<string, number>): DeclaredDim {
  if (typeof dim !== "string") return dim;
  if (fixed.has(dim)) return fixed.get(dim);
  const formula = parseFormula(dim);
  if (!formula?.symbols.some((symbol) => fixed.has(symbol))) return dim;
  if (!formula.symbols.every((symbol) => fixed.has(symbol))) {
    return dim.replace(/\w+/g, (word) => String(fixed.get(word) ?? word));
  }
  const size = formula.compute((symbol) => fixed.get(symbol) ?? NaN);
  if (!(size >= 0 && size <= Number.MAX_SAFE_INTEGER)) {
    throw new UserError(`The dimension ${quoted(dim)} would come to ${size}, which is no size.`);
  }
  // `height/2` does not say how it rounds.
  return Number.isInteger(size) ? Math.abs(size) : undefined;
}

function checkDefault({ value }: Declaration, type: ValueType): void {
  const dims = value.initializer?.dims;
  if (!dims || dimsIn(type).every((dim, axis) => typeof dim !== "number" || dim < 0 || dim === dims[axis])) return;
  throw new UserError(`${quoted(value.name)} has an initializer of shape [${dims.join(",")}], which would not fit.`);
}
