import type { ItemSyntax, NodeSyntax, Span } from "../formats/text/source-map";
import type { Graph } from "../ir/graph";
import type { Value } from "../ir/value";
import type { Snapshot } from "./snapshot";

export interface ValueOccurrence {
  readonly value: Value;
  readonly span: Span;
}

/** The innermost things at a position. */
export interface Surroundings {
  readonly graph: Graph | undefined;
  readonly node: NodeSyntax | undefined;
  readonly item: ItemSyntax | undefined;
  /** Present when the position is on a value's name. */
  readonly name: ValueOccurrence | undefined;
}

export function contains({ start, end }: Span, offset: number): boolean {
  return start <= offset && offset <= end;
}

/** The items are in the order of the text. */
function itemAt<Item extends Span>(items: readonly Item[] | undefined, offset: number): Item | undefined {
  let [low, high] = [0, items?.length ?? 0];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((items?.[middle]?.start ?? 0) <= offset) low = middle + 1;
    else high = middle;
  }
  const item = items?.[low - 1];
  return item && contains(item, offset) ? item : undefined;
}

export function whatIsAt({ sourceMap }: Snapshot, offset: number): Surroundings {
  // A graph is recorded when it closes, so the first match is the innermost.
  for (const [graph, syntax] of sourceMap.graphs) {
    if (!contains(syntax, offset)) continue;
    const node = itemAt(syntax.body.items, offset);
    const item = [syntax.inputs, syntax.outputs, syntax.locals]
      .map((list) => itemAt(list?.items, offset))
      .find(Boolean);
    const names = node ? namesInNode(node) : item ? namesInItem(item) : [];
    return { graph, node, item, name: names.find(({ span }) => contains(span, offset)) };
  }
  return { graph: undefined, node: undefined, item: undefined, name: undefined };
}

export function namesInNode({ node, inputs, outputs }: NodeSyntax): ValueOccurrence[] {
  const pair = (spans: readonly Span[], values: readonly (Value | undefined)[]): ValueOccurrence[] =>
    spans.flatMap((span, index) => (values[index] ? { span, value: values[index] } : []));
  return [...pair(outputs, node.outputs), ...pair(inputs, node.inputs)];
}

export function namesInItem({ name, declaration, initializer }: ItemSyntax): ValueOccurrence[] {
  const value = initializer ?? declaration?.value;
  return value ? [{ span: name, value }] : [];
}
