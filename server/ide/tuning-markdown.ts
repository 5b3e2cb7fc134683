// What tuning has found, as a report for a pull request.
import type { Tuning } from "../passes/tune/result";
import { barOf, columnsOf, describeMethod, droppedOf, headlineOf, helps } from "../passes/tune/wording";
import { code, escapeMarkdown, messageToMarkdown } from "./markdown";

/** `name` is that of the original's file. */
export function tuningMarkdown(tuning: Tuning, name: string): string {
  const { rows, recommended, target } = tuning;
  const columns = columnsOf(tuning);
  const line = (cells: readonly string[]): string => `| ${cells.join(" | ")} |`;
  const table = [
    line(["Candidate", ...columns.flatMap(({ title, shareOf }) => (shareOf ? [title, ""] : title))]),
    line(["---", ...columns.flatMap(({ shareOf }) => (shareOf ? ["--:", "---"] : "--:"))]),
    ...rows.map((row) =>
      line([
        row === recommended ? `**${row.title}** (recommended)` : row.title,
        ...columns.flatMap(({ textOf, shareOf }) =>
          shareOf ? [textOf(row), barOf(shareOf(row)).trimEnd()] : textOf(row),
        ),
      ]),
    ),
  ];
  const section = (title: string, items: readonly string[]): string[] =>
    items.length > 0 ? [`### ${title}`, items.map((item) => `- ${messageToMarkdown(item)}`).join("\n")] : [];
  const parts = [
    `## ${code(name)}, tuned for ${escapeMarkdown(target.title)}`,
    messageToMarkdown(headlineOf(tuning)),
    table.join("\n"),
    ...section("The recommended model", helps(tuning) ? recommended.notes : []),
    ...section(
      "Dropped",
      droppedOf(tuning).map(({ title, reason }) => `${title}: ${reason}`),
    ),
    ...section("Method", describeMethod(tuning)),
  ];
  return `${parts.join("\n\n")}\n`;
}
