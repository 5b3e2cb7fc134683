import type { ModelSize } from "../analysis/size";
import type { Tally } from "../api/run-report";
import { counted, formatBytes, grouped, listLimit, printable } from "../ir/wording";
import { table } from "./table";

/** Each local function is an operator, and a model may have thousands. */
const MAX_OPERATORS = 60;

/** Such as "from 780 nodes to 312, and from 90.4 MB of tensors to 90.3 MB". It is empty if neither figure changes. */
export function describeShrinking(before: ModelSize, after: ModelSize): string {
  const [was, is] = [formatBytes(before.bytes), formatBytes(after.bytes)];
  return [
    ...(before.nodes === after.nodes ? [] : [`from ${counted(before.nodes, "node")} to ${grouped(after.nodes)}`]),
    ...(was === is ? [] : [`from ${was} of tensors to ${is}`]),
  ].join(", and ");
}

/**
 * The operators whose count changed, the most reduced first, and the totals.
 * `fileBytes` are those of the model and its data files.
 */
export function beforeAndAfter(
  before: Tally,
  after: Tally,
  fileBytes: readonly [before: number, after: number],
): string {
  const row = (name: string, first: number, second: number, format = grouped): string[] => {
    const change = first === second ? "" : `${second > first ? "+" : "-"}${format(Math.abs(second - first))}`;
    return [printable(name), format(first), format(second), change];
  };
  const operators = [...new Set([...before.operators.keys(), ...after.operators.keys()])]
    .map((name) => ({ name, was: before.operators.get(name) ?? 0, is: after.operators.get(name) ?? 0 }))
    .filter(({ was, is }) => was !== is)
    .sort((a, b) => b.was - b.is - (a.was - a.is));
  const others = operators.slice(listLimit(MAX_OPERATORS));
  const total = (column: "was" | "is"): number => others.reduce((sum, counts) => sum + counts[column], 0);
  return table([
    ["", "Before", "After", "Change"],
    ...operators.slice(0, listLimit(MAX_OPERATORS)).map(({ name, was, is }) => row(name, was, is)),
    ...(others.length > 0 ? [row(counted(others.length, "other operator"), total("was"), total("is"))] : []),
    ...(operators.length > 0 ? [[]] : []),
    row("Nodes", before.nodes, after.nodes),
    row("Initializers", before.initializers, after.initializers),
    row("Tensor bytes", before.bytes, after.bytes, formatBytes),
    row("File bytes", ...fileBytes, formatBytes),
  ]);
}
