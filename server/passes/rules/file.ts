import { createHash } from "node:crypto";
import { resolve } from "node:path";
import { readSmallText } from "../../formats/json-file";
import { describeProblems } from "../../formats/load";
import { locate } from "../../formats/text/locate";
import { type ParsedRules, parseRules } from "../../formats/text/parse-rules";
import { Printer } from "../../formats/text/print-model";
import { StandardDialect } from "../../formats/text/dialect";
import { placeOf } from "../../formats/text/problems";
import { UserError } from "../../ir/errors";
import type { Subject } from "../../ir/finding";
import { printable, quoted } from "../../ir/wording";
import { defineRules, type RuleDefinition } from "./definition";

const MAX_RULES_BYTES = 4e6;

export interface StoredRule extends RuleDefinition {
  readonly path: string;
  /** Such as `house.onnxrules:12:1`, where its replacement stands. */
  readonly place: string;
}

export const readRulesText = (path: string): string => readSmallText(path, "rules file", MAX_RULES_BYTES, "text");

/** Throws if the text has syntax errors. */
export function parseRulesFile(path: string): ParsedRules {
  const parsed = parseRules(readRulesText(path));
  if (parsed.problems.length === 0) return parsed;
  throw new UserError(describeProblems(printable(path), parsed.text, parsed.problems));
}

/** The rules of these files, in their order. An error names the file, the line and the cause. */
export function readRules(paths: readonly string[]): StoredRule[] {
  const byName = new Map<string, StoredRule>();
  for (const path of new Map(paths.map((each) => [resolve(each), each])).values()) {
    for (const rule of rulesIn(path)) {
      const earlier = byName.get(rule.name);
      if (earlier)
        throw new UserError(`${rule.place}: There is a rule ${quoted(rule.name)} already, at ${earlier.place}.`);
      byName.set(rule.name, rule);
    }
  }
  return [...byName.values()];
}

function rulesIn(path: string): StoredRule[] {
  const parsed = parseRulesFile(path);
  const { text, sourceMap } = parsed;
  const startOf = (subject: Subject | undefined): number => (subject && locate(sourceMap, subject)?.token.start) ?? 0;
  const { rules, faults } = defineRules(parsed);
  const errors = faults
    .filter(({ severity }) => severity === "error")
    .map(({ subjects, message }) => ({ start: startOf(subjects[0]), message }));
  if (errors.length > 0) throw new UserError(describeProblems(printable(path), text, errors));
  return rules.map((rule) => {
    const place = placeOf(text, startOf({ kind: "function", fn: rule.replacement }));
    return { ...rule, path, place: `${printable(path)}:${place}` };
  });
}

/** It changes with what the rule does, and not with the file's comments, layout or line ends. */
export function digestOf({ pattern, replacement, minSqnr }: RuleDefinition): string {
  const printer = new Printer(new StandardDialect());
  const content = JSON.stringify([printer.function(pattern), printer.function(replacement), minSqnr]);
  return createHash("sha256").update(content).digest("hex").slice(0, 16);
}
