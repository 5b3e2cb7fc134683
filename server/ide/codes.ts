import { textCodes } from "../formats/text/problems";
import type { CodeEntry, CodeTable } from "../ir/finding";
import { runCodes } from "../measure/values/codes";
import { budgetCodes } from "../passes/budget/codes";
import { hazardCodes } from "../passes/quantize/hazards/codes";
import { allPasses } from "../passes/registry";
import { inspectionCodes } from "./inspection";
import { limitCodes } from "./partition-limit";

/** Every code that any front end can report. */
export const codeTables: readonly CodeTable[] = [
  textCodes,
  inspectionCodes,
  ...allPasses.flatMap(({ codes }) => codes ?? []),
  limitCodes,
  hazardCodes,
  runCodes,
  budgetCodes,
];

export const codeEntries: ReadonlyMap<string, CodeEntry & { readonly source: string }> = new Map(
  codeTables.flatMap(({ source, entries }) =>
    Object.entries(entries).map(([code, entry]) => [code, { ...entry, source }] as const),
  ),
);
