// What `graphwright inspect` prints: why the model is as large and as slow as it is, then its interface and rankings.
import { basename } from "node:path";
import { formatAmount, modelCost } from "../analysis/cost";
import type { CostRanking } from "../analysis/cost-ranking";
import { formatInferred, type Shapes } from "../analysis/shapes";
import {
  type CostTable,
  costTables,
  describeWaste,
  describeWeights,
  describeWork,
  isNegligible,
  OPERATORS,
} from "../ide/cost-tables";
import type { Model } from "../ir/model";
import type { Value } from "../ir/value";
import { countNodes } from "../ir/walk";
import { counted, formatBytes, grouped, listLimit, percent, printable } from "../ir/wording";
import { terminal } from "./terminal";

const [MAX_ROWS, MAX_PORTS] = [8, 8];
/** If more of the files than this is not weights, it is part of the answer. */
const NOTABLE_REST = 0.02;

export interface Inspected {
  readonly path: string;
  readonly model: Model;
  /** Those of the model's file and its data files. */
  readonly fileBytes: number;
  readonly inputs: readonly Value[];
  readonly outputs: readonly Value[];
  /** With the symbols that the user has not given sizes. */
  readonly shapes: Shapes;
  readonly ranking: CostRanking;
}

export function describeInspected(inspected: Inspected): string {
  const { model, inputs, outputs, shapes, ranking } = inspected;
  const opsets = model.opsets.map(({ domain, version }) => `${domain || "ai.onnx"} ${version}`).join(", ");
  const producer = model.producerName && `; made by ${model.producerName} ${model.producerVersion}`.trimEnd();
  const functions = model.functionCount > 0 ? ` in the graph and ${counted(model.functionCount, "function")}` : "";
  const origin = `${counted(countNodes(model), "node")}${functions}; IR ${model.irVersion}; opsets ${opsets}${producer}`;
  return [
    describeAnswer(inspected),
    [terminal.wrap(printable(origin)), ...ports("Inputs", inputs, shapes), ...ports("Outputs", outputs, shapes)].join(
      "\n",
    ),
    ...costTables(ranking, listLimit(MAX_ROWS)).map(describeTable),
    ...describeOtherSizes(inspected),
  ].join("\n\n");
}

function describeAnswer({ path, fileBytes, ranking }: Inspected): string {
  const { bold, yellow } = terminal.colors;
  const rest = fileBytes - ranking.total.bytes;
  const size = `${printable(basename(path))} is ${formatBytes(fileBytes)}. ${describeWeights(ranking)}`;
  const other = `The graph, its names and its metadata take the other ${formatBytes(rest)} (${percent(rest / fileBytes)}).`;
  return [
    bold(terminal.wrap(size)),
    ...(ranking.total.bytes > 0 && rest > NOTABLE_REST * fileBytes ? [terminal.wrap(other)] : []),
    ...describeWaste(ranking).map((sentence) => yellow(terminal.wrap(sentence))),
    bold(terminal.wrap(describeWork(ranking))),
  ].join("\n");
}

const andMore = (count: number): string[] =>
  count > 0 ? [terminal.colors.dim(`  and ${grouped(count)} more (--all lists them)`)] : [];

function ports(heading: string, values: readonly Value[], shapes: Shapes): string[] {
  const lines = values
    .slice(0, listLimit(MAX_PORTS))
    .map((value) => terminal.wrap(printable(`${value.name}: ${formatInferred(shapes.typeOf(value))}`), "  ", 4));
  return [terminal.colors.bold(heading), ...lines, ...andMore(values.length - lines.length)];
}

/** The figures come before the name, as in `du`, so that a long name moves no column. */
function describeTable({ title, columns, rows, more }: CostTable): string {
  const { bold, dim } = terminal.colors;
  // Every operator is named, but those that cost next to nothing share a line.
  const costly = title === OPERATORS ? rows.filter((row) => !isNegligible(row)) : rows;
  const free = rows.slice(costly.length).map(({ name, detail }) => `${name} (${detail})`);
  const cells = costly.map(({ figures }) => figures.map((each) => `${each.value} ${each.percent.padStart(6)}`));
  const widths = columns.map((heading, column) =>
    cells.reduce((width, row) => Math.max(width, row[column]?.length ?? 0), heading.length),
  );
  const aligned = (row: readonly string[]): string =>
    row.map((cell, column) => `  ${cell.padStart(widths[column] ?? 0)}`).join(" ");
  const lines = costly.map(({ name, depth, detail }, index) =>
    terminal.wrap(`${name}${detail && dim(` (${detail})`)}`, `${aligned(cells[index] ?? [])}   ${"  ".repeat(depth)}`),
  );
  return [
    bold(title),
    ...(costly.length > 0 ? [dim(aligned(columns)), ...lines] : []),
    ...andMore(more),
    ...(free.length > 0 ? [terminal.wrap(`With next to no multiply-adds or weights: ${free.join(", ")}.`, "  ")] : []),
  ].join("\n");
}

function describeOtherSizes({ model, shapes, ranking: { sizes } }: Inspected): string[] {
  const { multiplyAdds } = modelCost(model, shapes);
  const words = Object.entries(sizes).map(([symbol, size]) => printable(`${symbol}=${size}`));
  if (words.length === 0) return [];
  const formula = `Multiply-adds at any size: ${printable(formatAmount(multiplyAdds, "count"))}`;
  const flag = terminal.command(["--dim", words.join(",")], "For other sizes, change the numbers in: ");
  return [multiplyAdds.exact === undefined ? `${terminal.wrap(formula)}\n${flag}` : flag];
}
