// The text of `check`: the verdict, the findings that matter most, and the command to run next.
import type { ModelSize } from "../analysis/size";
import type { ReportedFinding } from "../api/findings";
import { isRulesFile } from "../formats/format";
import { bySeverity, isAtLeast, severities, type Severity } from "../ir/finding";
import { type Group, groupsOf } from "../ir/group-by";
import { counted, grouped, listed, listLimit, printable, uncapitalized } from "../ir/wording";
import type { UncheckedFile } from "./check-report";
import { findingText } from "./finding-text";
import { nextCommand, optimizeCommand, pathArgument } from "./next-command";
import { describeShrinking } from "./tally";
import type { Terminal } from "./terminal";

/** For each file and target. The rest are counted by their codes. */
const MAX_FINDINGS: Record<Severity, number> = { error: 20, warning: 8, info: 5, hint: 3 };
/** For one file's findings, which leaves room in 150 lines for the verdict and the next command. */
const MAX_LINES = 125;
const MAX_CODES = 6;
/** Of the findings that another's fix cures too. */
const MAX_CURED_TOO = 3;
/** The finding that says how much of the model a target takes is part of the verdict. */
const TARGET_SUMMARY = "partition-summary";

export interface CheckedFile {
  readonly file: string;
  /** The gravest first. */
  readonly findings: readonly ReportedFinding[];
  /** Whether it has no fault of any severity, not even an ignored one. */
  readonly isValid: boolean;
  readonly ignored: number;
  /** Present if the default recipe would change the model: the flags of `optimize`, and its effect if that was tried. */
  readonly optimized?: { readonly flags: readonly string[]; readonly sizes?: [before: ModelSize, after: ModelSize] };
}

export interface TextOptions {
  readonly failOn: Severity;
  readonly hasTarget: boolean;
  /** The flags that any command needs to read the files. */
  readonly readFlags: readonly string[];
}

export function checkText(
  screen: Terminal,
  files: readonly CheckedFile[],
  unchecked: readonly UncheckedFile[],
  options: TextOptions,
): string {
  const isAlone = files.length + unchecked.length === 1;
  // Of several files, the one with the gravest finding is the one to work on.
  const gravity = ({ findings }: CheckedFile): number => severities.indexOf(findings[0]?.severity ?? "hint");
  const [gravest] = files.toSorted((a, b) => gravity(a) - gravity(b));
  const next = gravest && nextStep(gravest, options);
  return [
    ...(isAlone ? [] : [totalVerdict(screen, files, unchecked, options)]),
    ...files.flatMap((file) => [verdictOn(screen, file, options), ...findingsIn(screen, file)]),
    ...(next ? [nextCommand(screen, next.purpose, next.words)] : []),
  ].join("\n\n");
}

/** Only the findings that fail the check, in full and with no verdict. */
export function quietText(screen: Terminal, files: readonly CheckedFile[], failOn: Severity): string {
  const failing = files.flatMap(({ findings }) => findings.filter(({ severity }) => isAtLeast(severity, failOn)));
  return failing.map((finding) => findingText(screen, finding)).join("\n\n");
}

export function fails({ findings }: CheckedFile, failOn: Severity): boolean {
  return findings.some(({ severity }) => isAtLeast(severity, failOn));
}

function verdictLabel({ colors }: Terminal, hasFailed: boolean): string {
  return `${colors.bold(hasFailed ? colors.red("failed") : colors.green("passed"))}: `;
}

/** "2 errors and 1 warning". Lesser findings count only where they fail the check. */
function countsOf(findings: readonly ReportedFinding[], failOn: Severity): string {
  const grave = findings.filter(({ severity }) => isAtLeast(severity, failOn) || isAtLeast(severity, "warning"));
  return listed(
    severities.flatMap((severity) => {
      const count = grave.filter((finding) => finding.severity === severity).length;
      return count === 0 ? [] : counted(count, severity === "info" ? "info finding" : severity);
    }),
  );
}

function totalVerdict(
  screen: Terminal,
  files: readonly CheckedFile[],
  unchecked: readonly UncheckedFile[],
  { failOn }: TextOptions,
): string {
  const passing = files.filter((file) => !fails(file, failOn)).length;
  const total = files.length + unchecked.length;
  const counts = countsOf(
    files.flatMap(({ findings }) => findings),
    failOn,
  );
  const gap = unchecked.length > 0 ? ` ${counted(unchecked.length, "file")} could not be checked.` : "";
  const text = `${grouped(passing)} of ${counted(total, "file")} passed${counts && `, with ${counts} in all`}.${gap}`;
  return screen.wrap(text, verdictLabel(screen, passing < total));
}

function verdictOn(screen: Terminal, checked: CheckedFile, { failOn }: TextOptions): string {
  const { file, findings, isValid, ignored, optimized } = checked;
  const counts = countsOf(findings, failOn);
  const hasFailed = fails(checked, failOn);
  const valid = `is valid${counts && `, ${hasFailed ? "but has" : "with"} ${counts}`}`;
  const state = isValid && findings[0]?.severity !== "error" ? valid : `has ${counts || "no errors"}`;
  const summaries = findings.filter(({ code }) => code === TARGET_SUMMARY);
  const shrinking = optimized?.sizes && describeShrinking(...optimized.sizes);
  const lines = [
    [`${printable(file)} ${state}${ignored > 0 ? ` (${grouped(ignored)} ignored)` : ""}.`],
    ...summaries.map(({ headline, details }) => [headline, ...details.map(([, text]) => text)]),
    ...(shrinking ? [[`Optimizing takes it ${shrinking}.`]] : []),
  ];
  return screen.wrap(lines.map((sentences) => sentences.join(" ")).join("\n"), verdictLabel(screen, hasFailed));
}

const hasNothingToDo = ({ severity, isActionable }: ReportedFinding): boolean => severity === "hint" && !isActionable;

const sectionOf = ({ severity, target }: ReportedFinding): string => `${severity} ${target ?? ""}`;

/** Of one section's findings, those that add most, best first. An offer that repeats a code adds little to the largest. */
function mostTelling(section: Group<ReportedFinding>): ReportedFinding[] {
  const [{ severity }] = section;
  const own = section.filter((finding) => !hasNothingToDo(finding) && !finding.sharesFix);
  const distinct = isAtLeast(severity, "warning") ? own : groupsOf(own, ({ code }) => code).map(([first]) => first);
  const curedToo = section.filter(({ sharesFix }) => sharesFix).slice(0, MAX_CURED_TOO);
  return [...distinct, ...curedToo].slice(0, MAX_FINDINGS[severity]);
}

function findingsIn(screen: Terminal, { file, findings }: CheckedFile): string[] {
  const all = findings
    .filter(({ code }) => code !== TARGET_SUMMARY)
    .sort((a, b) => bySeverity(a, b) || b.worth - a.worth);
  const sections = groupsOf(all, sectionOf);
  let room = listLimit(MAX_LINES);
  // The targets take turns, so that none goes without when the lines run out.
  const candidates = sections
    .flatMap((section) =>
      (room === Infinity ? section : mostTelling(section)).map((finding, rank) => ({ finding, rank })),
    )
    .sort((a, b) => bySeverity(a.finding, b.finding) || a.rank - b.rank);
  const commands = new Set<string>();
  const blocks = new Map<ReportedFinding, string>();
  for (const { finding } of candidates) {
    // One command often takes up many findings, and is given with the first of them.
    const { flags, sharesFix, details } = finding;
    const command = flags && !commands.has(flags.join(" ")) ? optimizeCommand(file, flags) : undefined;
    // An earlier finding has given this hint's command, and with that all it has to say.
    if (room < Infinity && finding.severity === "hint" && details.length === 0 && !command) continue;
    const told = sharesFix ? { ...finding, details: details.filter(([label]) => label !== "help") } : finding;
    const block = findingText(screen, told, command);
    room -= block.split("\n").length + 1;
    if (room < 0 && blocks.size > 0) break;
    if (flags) commands.add(flags.join(" "));
    blocks.set(finding, block);
  }
  const rest = all.filter((finding) => !blocks.has(finding) && !hasNothingToDo(finding));
  const shown = sections.flat().flatMap((finding) => blocks.get(finding) ?? []);
  return [...shown, ...(rest.length > 0 ? [describeRest(screen, rest)] : [])];
}

function describeRest(screen: Terminal, rest: readonly ReportedFinding[]): string {
  const codes = groupsOf(rest, ({ code }) => code).map((group) =>
    group.length > 1 ? `${group[0].code} (${grouped(group.length)})` : group[0].code,
  );
  const more = `And ${counted(rest.length, "more finding")}, which --all lists: ${listed(codes, MAX_CODES)}.`;
  return screen.colors.dim(screen.wrap(more));
}

/** A fault comes before all else, then the best fix for a target, then whatever else makes the model better. */
function nextStep(
  { file, findings, optimized }: CheckedFile,
  { hasTarget, readFlags }: TextOptions,
): { purpose: string; words: string[] } {
  const explain = ({ code }: ReportedFinding): { purpose: string; words: string[] } => ({
    purpose: `to see how to deal with ${code}`,
    words: ["graphwright", "explain", code],
  });
  const error = findings.find(({ kind, severity }) => kind === "fault" && severity === "error");
  if (error) return explain(error);
  const fixable = findings.find(({ flags, severity }) => flags && isAtLeast(severity, optimized ? "warning" : "info"));
  if (fixable?.flags) {
    const gain = fixable.details.find(([label]) => label === "gain")?.[1].replace(/\.$/, "");
    const purpose = `for the fix that gains most${gain ? ` (${uncapitalized(gain)})` : ""}`;
    return { purpose, words: optimizeCommand(file, fixable.flags) };
  }
  if (optimized) return { purpose: "to optimize it", words: optimizeCommand(file, optimized.flags) };
  const grave = findings.find(({ severity }) => isAtLeast(severity, "warning"));
  if (grave) return explain(grave);
  if (isRulesFile(file)) {
    return {
      purpose: "to see where its rules apply",
      words: ["graphwright", "check", "model.onnx", "--rules", pathArgument(file)],
    };
  }
  const [purpose, command] = hasTarget
    ? ["to see what it costs", "inspect"]
    : ["to see which accelerators take it", "targets"];
  return { purpose, words: ["graphwright", command, pathArgument(file), ...readFlags] };
}
