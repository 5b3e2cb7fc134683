import { textCodes } from "../formats/text/problems";
import type { CodeTable } from "../ir/finding";
import { passes } from "../passes/registry";
import { validity } from "../passes/validity";
import { inspectionCodes } from "./inspection";

/** Every code that any front end can report. */
export const codeTables: readonly CodeTable[] = [
  textCodes,
  inspectionCodes,
  validity.codes,
  ...passes.map(({ codes }) => codes),
];
