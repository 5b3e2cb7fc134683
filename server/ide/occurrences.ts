import { ModuleScope } from "../formats/text/module-scope";
import type { AttributeSyntax, NodeSyntax } from "../formats/text/node-syntax";
import type { FunctionSyntax, ItemSyntax, ModuleSyntax, Span } from "../formats/text/source-map";
import type { Graph } from "../ir/graph";
import type { LocalFunction } from "../ir/model";
import { type Node, operatorName } from "../ir/node";
import type { Value } from "../ir/value";
import { isClosing, isName, isOpening, nameOf, tokensIn } from "./features/tokens";
import { touches } from "./locate";
import type { Snapshot } from "./snapshot";

/** What a name in the text stands for. */
export type Referent =
  | { readonly kind: "value"; readonly value: Value }
  | { readonly kind: "function"; readonly fn: LocalFunction }
  /** An attribute of a local function: in its signature, in a call, or after `@`. */
  | { readonly kind: "parameter"; readonly fn: LocalFunction; readonly name: string }
  /** A symbolic dimension, which means one size throughout the model. */
  | { readonly kind: "symbol"; readonly name: string }
  | { readonly kind: "operator"; readonly name: string }
  | { readonly kind: "attribute"; readonly operator: string; readonly name: string };

export type Occurrence = Referent & { readonly span: Span; readonly isDefinition: boolean };

/** The innermost things at a position. */
export interface Surroundings {
  readonly graph: Graph | undefined;
  readonly node: NodeSyntax | undefined;
  readonly item: ItemSyntax | undefined;
  readonly name: Occurrence | undefined;
}

export function contains({ start, end }: Span, offset: number): boolean {
  return start <= offset && offset <= end;
}

/** How many items start at or before `offset`. The items are in the order of the text. */
function countUpTo(items: readonly Span[], offset: number): number {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((items[middle]?.start ?? 0) <= offset) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The last item that starts at or before `offset`. */
export function itemBefore<Item extends Span>(items: readonly Item[], offset: number): Item | undefined {
  return items[countUpTo(items, offset) - 1];
}

export function itemsWithin<Item extends Span>(items: readonly Item[], { start, end }: Span): Item[] {
  return items.slice(countUpTo(items, start - 1), countUpTo(items, end - 1));
}

export function itemAt<Item extends Span>(items: readonly Item[] | undefined, offset: number): Item | undefined {
  const item = items && itemBefore(items, offset);
  return item && contains(item, offset) ? item : undefined;
}

export function whatIsAt(snapshot: Snapshot, offset: number): Surroundings {
  const { graphs, functions } = snapshot.sourceMap;
  // A graph is recorded when it closes, so the first match is the innermost.
  for (const [graph, syntax] of graphs) {
    if (!contains(syntax, offset)) continue;
    const node = itemAt(syntax.body.items, offset);
    const item = [syntax.inputs, syntax.outputs, syntax.locals]
      .map((list) => itemAt(list?.items, offset))
      .find(Boolean);
    const fn = snapshot.model.functionOf(graph);
    const head = fn && functions.get(fn);
    let names: Occurrence[] = [];
    if (node) names = namesInNode(snapshot, node);
    else if (item) names = namesInItem(snapshot, item);
    else if (head) names = namesInFunctionHead(snapshot, fn, head);
    return { graph, node, item, name: names.find(({ span }) => contains(span, offset)) };
  }
  return { graph: undefined, node: undefined, item: undefined, name: undefined };
}

/** Every name that touches `span`, in the order of the text. */
export function occurrencesIn(snapshot: Snapshot, span: Span): Occurrence[] {
  const { graphs, allNodes, functions } = snapshot.sourceMap;
  const found: Occurrence[] = [];
  const add = (names: readonly Occurrence[]): void => {
    for (const name of names) if (touches(name.span, span)) found.push(name);
  };
  for (const { inputs, outputs, locals } of graphs.values()) {
    for (const list of [inputs, outputs, locals]) {
      for (const item of list?.items ?? []) if (touches(item, span)) add(namesInItem(snapshot, item));
    }
  }
  for (const node of allNodes) if (touches(node, span)) add(namesInNode(snapshot, node));
  for (const [fn, head] of functions) if (touches(head, span)) add(namesInFunctionHead(snapshot, fn, head));
  return inTextOrder(snapshot, found);
}

/** Every occurrence of one thing. Editors ask at each move of the cursor, so a value's are found without a search. */
export function occurrencesOf(snapshot: Snapshot, referent: Referent): Occurrence[] {
  const names = referent.kind === "value" ? namesAround(snapshot, referent.value) : allOccurrences(snapshot);
  return names.filter((name) => sameReferent(referent, name));
}

/** The names in the nodes and items that mention `value`. */
function namesAround(snapshot: Snapshot, value: Value): Occurrence[] {
  const { nodes, declarations, initializers } = snapshot.sourceMap;
  const calls = new Set([value.producer, ...value.readers].map((node) => node && nodes.get(node)));
  const items = new Set([initializers.get(value), ...value.declarations.map((each) => declarations.get(each))]);
  return inTextOrder(snapshot, [
    ...[...calls].flatMap((call) => (call ? namesInNode(snapshot, call) : [])),
    ...[...items].flatMap((item) => (item ? namesInItem(snapshot, item) : [])),
  ]);
}

function inTextOrder(snapshot: Snapshot, found: Occurrence[]): Occurrence[] {
  found.sort((a, b) => a.span.start - b.span.start);
  // After an error in a node with subgraphs, the parser reads their lines a second time.
  return snapshot.hasSyntaxErrors
    ? found.filter(({ span }, index) => span.start >= (found[index - 1]?.span.end ?? 0))
    : found;
}

/** The module whose first line holds `offset`, and its nodes. */
export function moduleAt(snapshot: Snapshot, offset: number): { syntax: ModuleSyntax; nodes: Node[] } | undefined {
  const { graph } = whatIsAt(snapshot, offset);
  const body = graph && snapshot.sourceMap.graphs.get(graph)?.body;
  const syntax = body?.modules.find(({ start, name }) => contains({ start, end: name.end }, offset));
  return body && syntax && { syntax, nodes: itemsWithin(body.items, syntax).map(({ node }) => node) };
}

/** The scope by which the name of a value at `offset` is read. */
export function scopeAt(snapshot: Snapshot, offset: number): ModuleScope {
  const { graph } = whatIsAt(snapshot, offset);
  const body = graph && snapshot.sourceMap.graphs.get(graph)?.body;
  if (!body) return new ModuleScope(snapshot.parsed.exporter);
  const node = itemBefore(body.items, offset);
  return node && (contains(node, offset) || (node.broken && offset < body.end)) ? node.scope : body.scope;
}

export function allOccurrences(snapshot: Snapshot): Occurrence[] {
  return occurrencesIn(snapshot, { start: 0, end: snapshot.parsed.text.length });
}

export function sameReferent(a: Referent, b: Referent): boolean {
  switch (a.kind) {
    case "value":
      return b.kind === "value" && a.value === b.value;
    case "function":
      return b.kind === "function" && a.fn === b.fn;
    case "parameter":
      return b.kind === "parameter" && a.fn === b.fn && a.name === b.name;
    case "attribute":
      return b.kind === "attribute" && a.operator === b.operator && a.name === b.name;
    default:
      return b.kind === a.kind && a.name === b.name;
  }
}

function namesInNode(snapshot: Snapshot, syntax: NodeSyntax): Occurrence[] {
  const { node } = syntax;
  const names: Occurrence[] = [];
  for (const side of ["outputs", "inputs"] as const) {
    syntax[side].forEach((span, index) => {
      const value = node[side][index];
      if (value) names.push({ kind: "value", value, span, isDefinition: side === "outputs" });
    });
  }
  if (node.opType === "" || syntax.operator.start === syntax.operator.end) return names;

  const [fn, operator] = [snapshot.model.functionCalledBy(node), operatorName(node)];
  const span = spanOfOpType(snapshot, syntax);
  names.push(
    fn
      ? { kind: "function", fn, span, isDefinition: false }
      : { kind: "operator", name: operator, span, isDefinition: false },
  );
  syntax.attributes.forEach((written, index) => {
    const attribute = node.attributes[index];
    if (!attribute) return;
    const place = { name: attribute.name, span: written.name, isDefinition: false };
    names.push(fn ? { kind: "parameter", fn, ...place } : { kind: "attribute", operator, ...place });
    if (attribute.kind === "reference") names.push(...referenceIn(snapshot, syntax, written));
    if (attribute.kind === "type_proto") for (const symbol of symbolsIn(snapshot, written)) names.push(symbol);
  });
  return names;
}

/** Without the domain and the overload. */
function spanOfOpType({ parsed }: Snapshot, { node, operator }: NodeSyntax): Span {
  if (node.domain === "" && node.overload === "") return operator;
  const words = [...tokensIn(parsed.text, operator)].filter(isName);
  return words.at(node.overload === "" ? -1 : -2) ?? operator;
}

function referenceIn({ model, parsed }: Snapshot, { node }: NodeSyntax, attribute: AttributeSyntax): Occurrence[] {
  const fn = model.functionOf(node.graph);
  const span = [...tokensIn(parsed.text, attribute)].findLast(isName);
  return fn && span ? [{ kind: "parameter", fn, name: nameOf(span), span, isDefinition: false }] : [];
}

function namesInItem(snapshot: Snapshot, { name, type, declaration, initializer }: ItemSyntax): Occurrence[] {
  const value = initializer ?? declaration?.value;
  const names = type && !initializer ? symbolsIn(snapshot, type) : [];
  const isDefinition = initializer !== undefined || declaration?.role === "input";
  return value ? [...names, { kind: "value", value, span: name, isDefinition }] : names;
}

function symbolsIn({ parsed }: Snapshot, type: Span): Occurrence[] {
  const symbols: Occurrence[] = [];
  let isInShape = false;
  for (const span of tokensIn(parsed.text, type)) {
    if (span.text === "[" || span.text === "]") isInShape = span.text === "[";
    else if (isInShape && isName(span)) symbols.push({ kind: "symbol", name: nameOf(span), span, isDefinition: false });
  }
  return symbols;
}

function namesInFunctionHead(snapshot: Snapshot, fn: LocalFunction, { name }: FunctionSyntax): Occurrence[] {
  const names: Occurrence[] = [{ kind: "function", fn, span: name, isDefinition: true }];
  const body = snapshot.sourceMap.graphs.get(fn.body);
  const end = (body?.inputs ?? body?.outputs)?.start ?? name.end;
  let [depth, previous] = [0, ""];
  for (const span of tokensIn(snapshot.parsed.text, { start: name.end, end })) {
    if (depth === 1 && isName(span) && (previous === "<" || previous === ",")) {
      names.push({ kind: "parameter", fn, name: nameOf(span), span, isDefinition: true });
    }
    depth += Number(isOpening(span)) - Number(isClosing(span));
    previous = span.text;
  }
  return names;
}
