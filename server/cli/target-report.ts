// What `graphwright targets --target` prints: the outcome, the blockers with their fixes, the parts, and the target itself.
import { formatCount } from "../analysis/cost";
import { capitalized, counted, grouped, listed, listLimit, printable, quoted } from "../ir/wording";
import type { TargetReport } from "../passes/fit/target-watch";
import type { Blocker } from "../passes/partition/blockers";
import {
  describeCause,
  describeFixGain,
  describeOutcome,
  describeSupposed,
  isWorthFixing,
} from "../passes/partition/describe";
import type { PartitionSummary } from "../passes/partition/summary";
import { describeChecks, describeStrengths, sessionSnippets, type Snippet } from "../targets/profile";
import { optimizeCommand } from "./next-command";
import { terminal } from "./terminal";

const [MAX_BLOCKERS, MAX_PARTS, MAX_NODES] = [10, 6, 2];

/** Several lines, without a line break at the end. `path` is the model's, for the commands. */
export function describeSummary(summary: PartitionSummary, path: string): string {
  const { target, parts, blockers, verdicts } = summary;
  const { bold, dim } = terminal.colors;
  const notes = [
    printable(`By the conditions of ${target.version}.`),
    describeChecks(target),
    verdicts.free > 0 && `Not counted: ${counted(verdicts.free, "node")} that the runtime removes first.`,
    describeSupposed(summary),
  ];
  const leaders = blockers.filter(({ fixedWith }) => fixedWith === undefined);
  return [
    `${bold(terminal.wrap(describeOutcome(summary)))}\n${dim(terminal.wrap(notes.filter(Boolean).join(" ")))}`,
    section("Blockers, by what fixing each would gain", leaders, MAX_BLOCKERS, (blocker, index) =>
      describeBlocker(blocker, index, summary, path),
    ),
    section(
      "Parts, in order",
      target.lacksFallback ? [] : parts,
      MAX_PARTS,
      ({ name, class: nodeClass, nodes, multiplyAdds }) => {
        const work = multiplyAdds > 0 ? `, ${formatCount(multiplyAdds)} multiply-adds` : "";
        return `  ${name}${nodeClass ? ` (${nodeClass})` : ""}: ${counted(nodes, "node")}${work}`;
      },
    ),
    [
      bold("Runs well"),
      ...describeStrengths(target).map(([label, text]) => terminal.wrap(text, `  ${label}: `, 4)),
    ].join("\n"),
    [bold("A session as these verdicts assume it"), ...sessionSnippets(target, path).map(describeSnippet)].join("\n"),
  ]
    .filter(Boolean)
    .join("\n\n")
    .trimEnd();
}

export function describeFit({ headline, outcome, basis }: TargetReport): string {
  return `${terminal.colors.bold(terminal.wrap(headline))}\n${terminal.colors.dim(terminal.wrap(`${outcome} ${basis}`))}`;
}

export function describeLeft({ after, left }: TargetReport): string {
  const heading = terminal.colors.bold(`What ${printable(after.target.title)} still does not take`);
  return left.length > 0 ? [heading, ...left.map((line) => terminal.wrap(line, "  - "))].join("\n") : "";
}

/** Code is neither wrapped nor indented, so that it can be pasted as it is. */
function describeSnippet({ language, code, note }: Snippet): string {
  return code ? `${terminal.colors.dim(`  In ${language}:`)}\n${code}\n` : `  ${note}`;
}

function section<Item>(
  heading: string,
  items: readonly Item[],
  most: number,
  describe: (item: Item, index: number) => string,
): string {
  const shown = items.slice(0, listLimit(most)).map(describe);
  const more =
    items.length > shown.length ? [`  and ${grouped(items.length - shown.length)} more (--all lists them)`] : [];
  return items.length > 0 ? [terminal.colors.bold(heading), ...shown, ...more].join("\n") : "";
}

const nodesOf = ({ nodes }: Blocker, most: number): string => listed(nodes.map(quoted), most);

function describeBlocker(blocker: Blocker, index: number, summary: PartitionSummary, path: string): string {
  const { cause, fix, advice } = blocker;
  const { cyan, green } = terminal.colors;
  const label = (word: string, colour = cyan): string => `     ${colour(`${word}:`.padEnd(6))} `;
  const gain = describeFixGain(blocker, summary);
  const related = summary.blockers.filter(({ fixedWith }) => fixedWith === cause);
  return [
    terminal.wrap(capitalized(describeCause(blocker)), `${String(index + 1).padStart(3)}. `),
    terminal.wrap(nodesOf(blocker, MAX_NODES), label("nodes")),
    gain && terminal.wrap(gain, label("gain", isWorthFixing(blocker, summary) ? green : cyan)),
    ...related.map((other) => terminal.wrap(`${describeCause(other)}, at ${nodesOf(other, 1)}`, label("cures"))),
    fix ? terminal.command(optimizeCommand(path, fix.flags), label("fix")) : terminal.wrap(advice, label("help")),
  ]
    .filter(Boolean)
    .join("\n");
}
