// What `optimize` says of a run with a budget.
import { counted, formatBytes, grouped, inPlaces, listed, listLimit, percent, printable, quoted } from "../ir/wording";
import { describeError } from "../measure/error";
import { pointOf } from "../passes/budget/plan";
import { describeReason, explainedGroups, levelCounts, outcomesOf } from "../passes/budget/reasons";
import { caveatsOf, describeBasis, describeBudget, describeNeed, describeResult } from "../passes/budget/wording";
import type { Accuracy } from "../passes/result";
import { table } from "./table";
import { terminal } from "./terminal";

const [MAX_OUTPUTS, MAX_REASONS] = [6, 6];

/** Such as "from 90.4 MB to 45.3 MB (50%), with 54.2 dB. The budget is 30 dB". The bytes are those of the files. */
export function describeTrade(accuracy: Accuracy, before: number, after: number): string {
  const size = `from ${formatBytes(before)} to ${formatBytes(after)} (${percent(Number((after / before).toPrecision(2)))})`;
  if (accuracy.isOutdated) return `${size}, with an error that has not been measured`;
  return `${size}, with ${describeResult(accuracy)}. The budget is ${describeBudget(accuracy)}`;
}

/** The sections that follow the headline. */
export function describeAccuracy(accuracy: Accuracy): string[] {
  const { outputs } = pointOf(accuracy).error;
  const worstFirst = outputs.toSorted((a, b) => a.sqnr - b.sqnr);
  const shown = worstFirst.slice(0, listLimit(MAX_OUTPUTS));
  const outcomes = outcomesOf(accuracy);
  const basis = [
    describeBasis(accuracy),
    ...shown.map((output) => `  ${quoted(output.name)}: ${describeError(output)}`),
    ...(shown.length < outputs.length ? [`  and ${counted(outputs.length - shown.length, "better output")}`] : []),
    ...accuracy.plan.notes,
    ...caveatsOf(accuracy),
    ...(accuracy.plan.basis.isGenerated && !accuracy.isReplayed ? ["Name samples with --inputs."] : []),
  ];
  const counts = levelCounts(accuracy, outcomes).map(({ level, nodes }) => [level.label, grouped(nodes)]);
  const groups = explainedGroups(outcomes);
  const reasons = groups.slice(0, listLimit(MAX_REASONS)).map((group) => {
    const names = group.map(({ unit }) => printable(unit.name));
    const headline = terminal.wrap(inPlaces(describeReason(group[0]), group.length, "node"), "", 4);
    const { evidence } = group[0].reason;
    const place = terminal.wrap(listed(names, 1), `  ${terminal.colors.blue("-->")} `);
    return [
      headline,
      place,
      ...(evidence === undefined ? [] : [terminal.wrap(evidence, `  ${terminal.colors.bold("note")}: `)]),
    ].join("\n");
  });
  const rest = groups.slice(reasons.length).flat().length;
  const more = rest > 0 ? [`And ${counted(rest, "more node")}. --format json has the reason of each.`] : [];
  const need = describeNeed(accuracy);
  return [
    terminal.wrap(basis.join("\n")),
    counts.length > 0 ? table([["Precision", "Nodes"], ...counts]) : "",
    [...(need === undefined ? [] : [terminal.wrap(need)]), ...reasons, ...more].join("\n"),
  ];
}
