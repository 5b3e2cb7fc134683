import { type Change, type Diff, diffModels } from "../analysis/diff";
import { changeListOf } from "../draw/change-list";
import { loadModel } from "../formats/load";
import { Node } from "../ir/node";
import { counted, grouped, quoted } from "../ir/wording";
import { type ChangeList, entriesIn, filterMembers, type Member, searchedText } from "../protocol";
import { groupLines } from "./group-lines";
import { ExitStatus, printJson, printResult } from "./outcome";
import { terminal } from "./terminal";

export interface DiffOptions {
  readonly format: "text" | "json";
  readonly filter?: string;
}

/**
 * @command diff
 * The report starts with the totals, and groups the changes that repeat. The exit status says whether the models
 * differ, whatever the filter keeps.
 *
 * Nodes are paired by their names, by what they compute and by how they are wired, so renaming and reordering inside a
 * model are no change. The name, position and type of each input and output do count, though a symbol may have another
 * name. Doc strings, annotations and `value_info` are not compared.
 *
 * ### The JSON of diff
 *
 * `changes` has each change's `aspect`, `kind`, `message`, `before` and `after`. The aspect is `structure`,
 * `attributes`, `shapes`, `weights`, or `model` for the IR version, opsets and metadata. The kind is `added`, `removed`
 * or `changed`, and `before` and `after` are names or `null`. `renamed` repeats the inputs and outputs that have
 * another name, with `before` and `after`.
 */
export function diff(first: string, second: string, { format, filter }: DiffOptions): number {
  const [before, after] = [loadModel(first), loadModel(second)];
  const result = diffModels(before, after);
  const list = changeListOf(result, before, after);
  const matching = filterMembers(list.groups, (index) => searchedText(list.changes[index]), filter ?? "");
  if (format === "json") printJson(asJson(result, matching));
  else printResult(asText(list, matching, filter));
  return result.changes.length > 0 ? ExitStatus.found : ExitStatus.done;
}

function asJson({ changes, renamedPorts }: Diff, matching: readonly Member[]): object {
  const nameOf = (subject: Change["before"]): string | null =>
    subject instanceof Node ? subject.label : (subject?.name ?? null);
  const kept = new Set(entriesIn(matching));
  return {
    changes: changes
      .filter((_, index) => kept.has(index))
      .map(({ before, after, ...rest }) => ({ ...rest, before: nameOf(before), after: nameOf(after) })),
    renamed: renamedPorts.map(([before, after]) => ({ before, after })),
  };
}

function asText(
  { changes, notes: [headline = "", ...totals] }: Pick<ChangeList, "changes" | "notes">,
  matching: readonly Member[],
  filter: string | undefined,
): string {
  const { bold, red, green, cyan } = terminal.colors;
  const signs = { added: green("+"), removed: red("-"), changed: cyan("~") };
  const count = entriesIn(matching).length;
  const matches =
    filter === undefined || changes.length === 0
      ? []
      : [
          `${grouped(count)} of ${counted(changes.length, "change")} ${count === 1 ? "matches" : "match"} ${quoted(filter)}.`,
        ];
  const lines = groupLines(matching, "change", (index) => {
    const change = changes[index];
    return { sign: change && signs[change.kind], text: change?.message ?? "" };
  });
  const head = [bold(terminal.wrap(headline)), ...[...totals, ...matches].map((line) => terminal.wrap(line))];
  return [...head, ...(lines.length > 0 ? ["", ...lines] : [])].join("\n");
}
