import { graphsIn } from "../../ir/attribute";
import type { ChangeLog, WithExtras } from "../../ir/change-log";
import { required } from "../../ir/errors";
import type { Graph } from "../../ir/graph";
import type { LocalFunction, Model } from "../../ir/model";
import type { Node } from "../../ir/node";
import type { Declaration, Value } from "../../ir/value";
import { bodyChanges } from "./body-changes";
import type { Dialect } from "./dialect";
import { block, indentAt } from "./layout";
import { type Entry, listChanges, type TextChange } from "./list-changes";
import type { ModuleScope } from "./module-scope";
import type { ParsedText } from "./parse-model";
import { Printer } from "./print-model";
import type { ExtrasKind } from "./references";
import type { NodeSyntax } from "./node-syntax";
import type { GraphSyntax, HeaderSyntax, ItemSyntax, ListSyntax, Span } from "./source-map";

export type { TextChange };

/** The smallest edits that bring a text in line with what was done to its model. They are sorted and disjoint. */
export function textChanges(parsed: ParsedText, log: ChangeLog, dialect: Dialect): TextChange[] {
  const changes = new ChangeFinder(parsed, log, dialect).find();
  const usesCrlf = parsed.text[parsed.text.indexOf("\n") - 1] === "\r";
  const merged: TextChange[] = [];
  for (const change of changes.sort((a, b) => a.start - b.start || a.end - b.end)) {
    const text = usesCrlf ? change.text.replaceAll("\n", "\r\n") : change.text;
    const last = merged.at(-1);
    if (last?.end === change.start)
      merged[merged.length - 1] = { start: last.start, end: change.end, text: last.text + text };
    else merged.push({ start: change.start, end: change.end, text });
  }
  return merged;
}

export function applyTextChanges(text: string, changes: readonly TextChange[]): string {
  const kept = (index: number): string => text.slice(changes[index - 1]?.end ?? 0, changes[index]?.start);
  return changes.map((change, index) => kept(index) + change.text).join("") + kept(changes.length);
}

/** Where a node without a label gets one, which is before its id. */
export function labelPlace(text: string, { call, end }: NodeSyntax): Span {
  const id = /\s*@[a-z0-9]+\.[a-z0-9]+$/.exec(text.slice(Math.max(call.end, end - 200), end));
  const start = end - (id?.[0].length ?? 0);
  return { start, end: start };
}

class ChangeFinder {
  private readonly changes: TextChange[] = [];
  private readonly printer: Printer;

  constructor(
    private readonly parsed: ParsedText,
    private readonly log: ChangeLog,
    private readonly dialect: Dialect,
  ) {
    this.printer = new Printer(dialect, { exporter: parsed.exporter });
  }

  find(): TextChange[] {
    const { model, sourceMap, text } = this.parsed;
    this.header(model, sourceMap.header);
    // A rules file has only functions.
    if (sourceMap.graphs.has(model.graph)) this.graph(model.graph);
    for (const [fn, syntax] of sourceMap.functions) {
      if (this.log.functions.removed.has(fn)) {
        const before = text.slice(Math.max(0, syntax.start - 4), syntax.start);
        this.replace({ start: syntax.start - (/(\r?\n){0,2}$/.exec(before)?.[0].length ?? 0), end: syntax.end }, "");
        continue;
      }
      this.header(fn, syntax.header);
      for (const graph of [...fn.attributeDefaults.flatMap(graphsIn), fn.body]) this.graph(graph);
    }
    for (const fn of this.log.functions.added) {
      this.replace({ start: text.length, end: text.length }, `\n${this.printer.function(fn)}\n`);
    }
    return this.changes;
  }

  private replace({ start, end }: Span, text: string): void {
    if (this.parsed.text.slice(start, end) !== text) this.changes.push({ start, end, text });
  }

  private header(scope: Model | LocalFunction, syntax: HeaderSyntax | undefined): void {
    if (syntax) this.extras(scope, "body" in scope ? "function" : "model", syntax.end);
    const isRedescribed = this.log.redescribed.has(scope);
    if (!isRedescribed && !this.log.changedHeaders.has(scope)) return;
    const [version, opsets] = [syntax?.values.get("ir_version"), syntax?.values.get("opset_import")];
    if (opsets && !isRedescribed) {
      if (version) this.replace(version, String(this.parsed.model.irVersion));
      this.replace(opsets, this.printer.opsets(scope.opsets));
    } else if (syntax) this.replace(syntax, this.printer.header(scope));
    else {
      const { start } = this.syntaxOf("body" in scope ? scope.body : scope.graph);
      this.replace({ start, end: start }, `${this.printer.header(scope)}\n`);
    }
  }

  /** In a view, the id of an item's kept fields follows the offset `start`. */
  private extras(item: WithExtras, kind: ExtrasKind, start: number): void {
    if (!this.log.changedExtras.has(item)) return;
    const [id = ""] = /^\s*@[a-z0-9]+\.[a-z0-9]+/.exec(this.parsed.text.slice(start, start + 200)) ?? [];
    this.replace({ start, end: start + id.length }, this.dialect.suffix(item.extras, kind));
  }

  private syntaxOf(graph: Graph): GraphSyntax {
    return required(this.parsed.sourceMap.graphs.get(graph), `the position of the graph ${graph.name}`);
  }

  private graph(graph: Graph): void {
    const syntax = this.syntaxOf(graph);
    const { name, inputs, outputs, body } = syntax;
    this.extras(graph, "graph", name.end);
    const declared = (items: readonly Declaration[]): Entry[] =>
      items.map((item) => this.declaration(item, body.scope));
    this.list(inputs, declared(graph.inputs), name.end, "()");
    this.list(outputs, declared(graph.outputs), name.end, "()");
    this.locals(graph, syntax);
    const nodes = graph.nodes.map((node) => this.node(node));
    if (nodes.length === body.items.length && nodes.every((node, index) => node === body.items[index])) return;
    for (const change of bodyChanges(this.parsed.text, body, nodes, this.printer.blocksOf(graph)))
      this.changes.push(change);
  }

  /** `otherwise` is where the list goes, after its `keyword`, if the text has none yet. */
  private list(
    syntax: ListSyntax<ItemSyntax> | undefined,
    entries: readonly Entry[],
    otherwise: number,
    brackets: "()" | "<>",
    keyword = "",
  ): void {
    const { text } = this.parsed;
    if (syntax) for (const change of listChanges(text, syntax, entries, ",")) this.changes.push(change);
    else if (entries.length > 0) {
      const items = entries.flatMap((entry) => (typeof entry === "function" ? entry("") : []));
      const list = block(brackets.charAt(0), items, brackets.charAt(1), indentAt(text, otherwise));
      this.replace({ start: otherwise, end: otherwise }, ` ${keyword}${list}`);
    }
  }

  private locals(graph: Graph, { locals, outputs, body }: GraphSyntax): void {
    const { scope } = body;
    const { sourceMap, text } = this.parsed;
    const here = new Set(locals?.items);
    const standing = new Set<Entry>();
    const [newInitializers, newInfos]: [Entry[], Entry[]] = [[], []];
    for (const value of graph.initializers) {
      const item = sourceMap.initializers.get(value);
      if (item && here.has(item)) standing.add(this.initializer(value, item, scope));
      else if (!item || !this.staysWithInput(item)) newInitializers.push(() => this.printer.initializer(value, scope));
    }
    for (const info of graph.valueInfos) {
      const entry = this.declaration(info, scope);
      if (typeof entry === "function") newInfos.push(entry);
      else standing.add(entry);
    }

    const kept = [...here].filter((item) => standing.has(item));
    const split = kept.findLastIndex(({ initializer }) => initializer) + 1;
    const entries = [...kept.slice(0, split), ...newInitializers, ...kept.slice(split), ...newInfos];
    const isAfterBody = locals ? locals.start > body.start : scope.exporter !== undefined;
    const start = isAfterBody ? body.end : outputs.end;
    if (locals && entries.length === 0 && !text.slice(start, locals.end).includes("#")) {
      this.replace({ start, end: locals.end }, "");
    } else this.list(locals, entries, start, "<>", isAfterBody ? "where " : "");
  }

  /** An input that is written with its default, `float a = {2}`, stays so while neither part changes. */
  private staysWithInput({ declaration, initializer }: ItemSyntax): boolean {
    if (!declaration || !initializer) return false;
    const { declarations, changedDeclarations, initializersBefore } = this.log;
    return (
      !declarations.removed.has(declaration) &&
      !changedDeclarations.has(declaration) &&
      !initializersBefore.has(initializer)
    );
  }

  private initializer(value: Value, item: ItemSyntax, scope: ModuleScope): Entry {
    const before = this.log.initializersBefore.get(value) ?? value.initializer;
    if (before === value.initializer) this.declaredName(item.name, value, scope);
    else this.replace(item, this.printer.initializer(value, scope));
    return item;
  }

  private declaration(declaration: Declaration, scope: ModuleScope): Entry {
    const item = this.parsed.sourceMap.declarations.get(declaration);
    if (!item) return () => this.printer.declaration(declaration, scope);
    if (this.log.changedDeclarations.has(declaration) || (item.initializer && !this.staysWithInput(item))) {
      this.replace(item, this.printer.declaration(declaration, scope));
    } else {
      this.declaredName(item.name, declaration.value, scope);
      this.extras(declaration, "declaration", item.name.end);
    }
    return item;
  }

  private declaredName(span: Span, value: Value, scope: ModuleScope): void {
    if (this.log.nameBefore(value) !== value.name) this.replace(span, this.printer.declaredName(value, scope));
  }

  private name(span: Span, before: Value | undefined, now: Value | undefined, scope: ModuleScope): void {
    if ((before && this.log.nameBefore(before)) !== now?.name) this.replace(span, this.printer.name(now, scope));
  }

  /** The node's syntax if it stays where it is. */
  private node(node: Node): NodeSyntax | Node {
    const syntax = this.parsed.sourceMap.nodes.get(node);
    if (!syntax || this.log.movedNodes.has(node)) return node;
    const before = this.log.nodeBefore(node);
    const sameAttributes =
      before.attributes.length === node.attributes.length &&
      before.attributes.every((attribute, index) => attribute === node.attributes[index]);
    if (sameAttributes && before.name === node.name && before.outputs.length === node.outputs.length) {
      this.nodeInPlace(node, syntax);
    } else this.replace(syntax, this.printer.node(node, indentAt(this.parsed.text, syntax.start), syntax.scope));
    return syntax;
  }

  private nodeInPlace(node: Node, syntax: NodeSyntax): void {
    const { scope } = syntax;
    const before = this.log.nodeBefore(node);
    syntax.outputs.forEach((span, index) => this.name(span, before.outputs[index], node.outputs[index], scope));
    // A name that the old output or operator implied has to be said now.
    const label = syntax.label || !scope.exporter ? "" : this.printer.label(node, node.outputs[0]?.name, scope);
    if (label) this.replace(labelPlace(this.parsed.text, syntax), label);
    if (this.log.changedExtras.has(node)) this.extras(node, "node", labelPlace(this.parsed.text, syntax).start);
    if (before.opType !== node.opType || before.domain !== node.domain || before.overload !== node.overload) {
      this.replace(syntax.operator, this.printer.operator(node));
    }
    if (before.inputs.length === node.inputs.length) {
      syntax.inputs.forEach((span, index) => this.name(span, before.inputs[index], node.inputs[index], scope));
    } else this.replace(syntax.call, `(${this.printer.names(node.inputs, scope).join(", ")})`);
    for (const subgraph of node.subgraphs) this.graph(subgraph);
  }
}
