import type { Model } from "../ir/model";
import { quoted } from "../ir/wording";
import { fixableSymbols } from "../rewrite/interface/fix-dimensions";

/** A misspelt symbol would get no size, and the user would not know. */
export function notesOnSymbols(
  model: Model,
  dims: Readonly<Record<string, number>> = {},
  dataSizes: readonly string[] = [],
): string[] {
  const symbols = [...fixableSymbols(model), ...dataSizes];
  const unknown = Object.keys(dims).filter((symbol) => !symbols.includes(symbol));
  return unknown.map((symbol) => `--dim names ${quoted(symbol)}, which no input has.`);
}
