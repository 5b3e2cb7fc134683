// A language model's output head is often its embedding table, transposed. The lookup can read the head's columns
// instead of the table's rows. That moves the same numbers, and leaves the product as it was.
import { currentShapes } from "../../analysis/current-shapes";
import { pinReasons, Pins } from "../../analysis/pins";
import { transposedPairs } from "../../analysis/transposed-pairs";
import { attribute } from "../../ir/attribute";
import type { Editor } from "../../ir/editor";
import { atValue, type Finding, keyOfValue } from "../../ir/finding";
import type { Model } from "../../ir/model";
import type { Node } from "../../ir/node";
import type { Value } from "../../ir/value";
import { quoted } from "../../ir/wording";
import { codes } from "./codes";
import { type Constant, describeTensor, nameOf } from "./constants";
import { Scopes } from "./scopes";

/** A smaller matrix is not worth a further node. */
const LEAST_BYTES = 1 << 14;

interface Lookup {
  readonly gather: Node;
  readonly result: Value;
  /** The rank of the indices. */
  readonly rank: number;
}

export interface Tie {
  readonly table: Constant;
  readonly survivor: Constant;
  /** The readers of the table, or a clause that says why it must stay. */
  readonly lookups: readonly Lookup[] | string;
}

/** `distinct` has one of each group of equal constants. */
export function findTies(model: Model, distinct: readonly Constant[], keep: readonly string[]): Tie[] {
  const large = distinct.filter(({ tensor, value }) => tensor.byteLength >= LEAST_BYTES && value.isUsed);
  return transposedPairs(large, ({ tensor }) => tensor).map(([first, second]) => {
    const isLookedUp = ({ value }: Constant): boolean => value.readers.some((reader) => reader.is("Gather"));
    const [table, survivor] = isLookedUp(first) ? [first, second] : [second, first];
    return { table, survivor, lookups: lookupsOf(model, table, survivor, new Pins(model, keep)) };
  });
}

function lookupsOf(model: Model, table: Constant, survivor: Constant, pins: Pins): Tie["lookups"] {
  const [tablePin, survivorPin] = [pins.of(table.value), pins.of(survivor.value)];
  if (tablePin) return `${nameOf(table)} ${pinReasons[tablePin]}`;
  if (survivorPin && survivorPin !== "output" && survivorPin !== "kept") {
    return `${nameOf(survivor)} ${pinReasons[survivorPin]}`;
  }
  const [scopes, shapes] = [new Scopes(), currentShapes(model)];
  const lookups: Lookup[] = [];
  for (const gather of table.value.readers) {
    const [[data, indices], [result]] = [gather.inputs, gather.outputs];
    if (!gather.is("Gather") || gather.hasUnknownAttribute || data !== table.value || !indices || !result) {
      return `${quoted(gather.label)} would need all of it transposed, which takes time`;
    }
    if (!survivor.value.graph.encloses(gather.graph) || scopes.shadow(survivor.value, gather.graph, new Set())) {
      return `${quoted(gather.label)} cannot read ${nameOf(survivor)}`;
    }
    const rank = shapes.shapeOf(indices)?.length;
    if (rank === undefined) return `the rank of ${quoted(indices.name)} is not known`;
    lookups.push({ gather, result, rank });
  }
  // A column is slower to read than a row, which is nothing only beside a product with the whole matrix.
  const isMultiplied = survivor.value.readers.some((reader) => reader.is("MatMul") || reader.is("Gemm"));
  return isMultiplied ? lookups : "lookups across its rows would be slower";
}

export const tieKey = (model: Model, { table }: Tie): string =>
  codes.key("transposed-constant", keyOfValue(model, table.value));

export function findingOfTie(model: Model, { table, survivor, lookups }: Tie): Finding {
  const sameness = `${nameOf(table)}, ${describeTensor(table.tensor)}, is the transpose of ${nameOf(survivor)}`;
  const common = { key: keyOfValue(model, table.value), subjects: [atValue(table.value), atValue(survivor.value)] };
  if (typeof lookups === "string") {
    return codes.finding("transposed-constant-needed", { ...common, message: `${sameness}, but ${lookups}.` });
  }
  const nodes = table.value.producer ? [table.value.producer] : [];
  return codes.finding("transposed-constant", {
    ...common,
    message: `${sameness}, so its lookups can read that.`,
    removes: { nodes, tensors: [table.value] },
    action: {
      title: `Store the tied weights ${nameOf(table)} and ${nameOf(survivor)} once`,
      gain: { initializers: 1 - nodes.length, bytes: table.tensor.byteLength },
    },
  });
}

export function mergeTie(editor: Editor, { table, survivor, lookups }: Tie): void {
  if (typeof lookups === "string") return;
  const { producer, graph } = survivor.value;
  editor.log.beginRewrite();
  if (producer && graph.first) editor.moveNode(producer, { before: graph.first });
  for (const { gather, result, rank } of lookups) {
    const picksRows = (gather.int("axis") ?? 0) % 2 === 0;
    editor.setInput(gather, 0, survivor.value);
    editor.setAttribute(gather, attribute.int("axis", picksRows ? 1 : 0));
    if (rank === 0) continue;
    // The axis of an entry's own numbers is now at the other end.
    const axes = Array.from({ length: rank }, (_, axis) => axis);
    const perm = picksRows ? [...axes.map((axis) => axis + 1), 0] : [rank, ...axes];
    const gathered = editor.newValue(gather.graph, `${result.name}_transposed`);
    editor.setOutputs(gather, [gathered]);
    const attributes = [attribute.ints("perm", perm)];
    editor.addNode({ opType: "Transpose", inputs: [gathered], outputs: [result], attributes }, { after: gather });
  }
  if (table.value.producer) editor.removeNode(table.value.producer);
  else editor.removeInitializer(table.value);
  editor.discard(table.value);
  editor.log.endRewrite();
}
