import { didYouMean, likelyMeant } from "../analysis/validity/spelling";
import { reportFindings } from "../api/findings";
import { DataFolder } from "../formats/files/data-folder";
import { parseModel } from "../formats/text/parse-model";
import { printModel } from "../formats/text/print-model";
import { codeEntries } from "../ide/codes";
import { UserError } from "../ir/errors";
import { type CodeEntry, Selection } from "../ir/finding";
import { groupBy } from "../ir/group-by";
import { ownEntry } from "../ir/own-entry";
import { quoted } from "../ir/wording";
import { defaultSettings } from "../passes/options/shared";
import { passNamed, ruleIds } from "../passes/registry";
import { contextFor, editorForPasses } from "../passes/run";
import { findingText, severityColors } from "./finding-text";
import generatedExamples from "./generated/code-examples.json";
import { ExitStatus, printResult } from "./outcome";
import { terminal } from "./terminal";

/** A small model that has a finding with some code. `npm run generate` takes these from the tests' cases. */
export interface CodeExample {
  readonly text: string;
  readonly target?: string;
}

const examples: Readonly<Record<string, CodeExample>> = generatedExamples;

const meanings: Record<CodeEntry["kind"], string> = {
  fault:
    "It is a fault in the model. Graphwright calls it an error only if ONNX Runtime would refuse to load the model.",
  offer: "It is an offer, and nothing is wrong with the model.",
  refusal: "It says why something was not done, and the model is still valid.",
};

/**
 * @command explain
 * The command prints [a code's entry](docs/reference/codes.md). For most codes, it also runs a small example and shows
 * its finding and its fix.
 */
export function explain(typed: string | undefined): number {
  printResult(typed === undefined ? listOfCodes() : explanationOf(typed));
  return ExitStatus.done;
}

function listOfCodes(): string {
  const sections = [...groupBy([...codeEntries], ([, { source }]) => source)].map(([source, codes]) => {
    const lines = codes.map(([code, { summary }]) => terminal.wrap(summary, `  ${terminal.colors.cyan(code)}: `, 4));
    return [terminal.colors.bold(source), ...lines].join("\n");
  });
  return sections.join("\n\n");
}

export function explanationOf(typed: string): string {
  // A code may be pasted as reports show it, as in `warning[target-refuses]`.
  const code = (/\[(.*)\]/.exec(typed)?.[1] ?? typed).trim().toLowerCase();
  const entry = codeEntries.get(code);
  if (!entry) {
    const guess = didYouMean(likelyMeant(code, [...codeEntries.keys()]));
    throw new UserError(`There is no code ${quoted(code)}.${guess || " `graphwright explain` lists them."}`);
  }
  const { source, kind, severity, summary, help } = entry;
  const { colors } = terminal;
  const example = ownEntry(examples, code);
  const skip = ruleIds.includes(code) ? ` To keep \`optimize\` from doing it, add \`--skip ${code}\`.` : "";
  return [
    terminal.wrap(summary, `${colors.bold(colors[severityColors[severity]](`${severity}[${code}]`))}: `, 4),
    terminal.wrap(help ?? `${meanings[kind]} It comes from the pass \`${source}\`.`),
    ...(example ? demonstration(code, source, example) : []),
    terminal.wrap(
      `To leave it out of \`check\`, add \`--ignore ${code}\`, or \`--ignore ${code}:NODE\` for one node.${skip}`,
    ),
  ].join("\n\n");
}

/** Puts the header and the main graph's interface of a printed model on one line each, so that its nodes stand out. */
export function withShortHead(text: string): string {
  return text.replace(/^[^]*? \{$/m, (head) => head.replace(/(?<=[<(])\n +|\n(?=[>)])/g, "").replace(/,\n +/g, ", "));
}

/** The example, what `check` says about it, and what the finding's action makes of it. */
function demonstration(code: string, source: string, { text, target }: CodeExample): string[] {
  const parsed = parseModel(text, { folder: new DataFolder(undefined, false) });
  const { model } = parsed;
  const pass = passNamed(source);
  const context = contextFor(pass, { ...defaultSettings, target });
  const finding = [...(pass.inspect?.(model, context) ?? [])].filter((each) => each.code === code).slice(0, 1);
  const indented = (lines: string): string => lines.trimEnd().replace(/^(?=.)/gm, "    ");
  const parts = [
    `For example${target === undefined ? "" : `, with --target ${target}`}:`,
    indented(text),
    ...reportFindings("example.onnxtxt", { parsed }, finding).map((reported) => findingText(terminal, reported)),
  ];
  const [{ key, action } = {}] = finding;
  if (key === undefined || !action) return parts;
  pass.apply(editorForPasses(model), { ...context, selection: new Selection([key]) }, undefined);
  return [...parts, terminal.wrap(`After "${action.title}":`), indented(withShortHead(printModel(model)))];
}
