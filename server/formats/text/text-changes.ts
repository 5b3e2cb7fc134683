import { graphsIn } from "../../ir/attribute";
import type { ChangeLog } from "../../ir/change-log";
import { required } from "../../ir/errors";
import type { Graph } from "../../ir/graph";
import type { LocalFunction, Model } from "../../ir/model";
import type { Node } from "../../ir/node";
import type { Declaration, Value } from "../../ir/value";
import type { Dialect } from "./dialect";
import { type Entry, indentAt, listChanges, type TextChange } from "./list-changes";
import type { ParsedText } from "./parse-model";
import { block, Printer } from "./print-model";
import type { NodeSyntax } from "./node-syntax";
import type { GraphSyntax, HeaderSyntax, ItemSyntax, ListSyntax, Span } from "./source-map";

export type { TextChange };

/** The smallest edits that bring a text in line with what was done to its model. They are sorted and disjoint. */
export function textChanges(parsed: ParsedText, log: ChangeLog, dialect: Dialect): TextChange[] {
  const changes = new ChangeFinder(parsed, log, new Printer(dialect)).find();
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

class ChangeFinder {
  private readonly changes: TextChange[] = [];

  constructor(
    private readonly parsed: ParsedText,
    private readonly log: ChangeLog,
    private readonly printer: Printer,
  ) {}

  find(): TextChange[] {
    const { model, sourceMap, text } = this.parsed;
    this.header(model, sourceMap.header);
    this.graph(model.graph);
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
    if (!this.log.changedHeaders.has(scope)) return;
    const [version, opsets] = [syntax?.values.get("ir_version"), syntax?.values.get("opset_import")];
    if (opsets) {
      if (version) this.replace(version, String(this.parsed.model.irVersion));
      this.replace(opsets, this.printer.opsets(scope.opsets));
    } else if (syntax) this.replace(syntax, this.printer.header(scope));
    else {
      const { start } = this.syntaxOf("body" in scope ? scope.body : scope.graph);
      this.replace({ start, end: start }, `${this.printer.header(scope)}\n`);
    }
  }

  private syntaxOf(graph: Graph): GraphSyntax {
    return required(this.parsed.sourceMap.graphs.get(graph), `the position of the graph ${graph.name}`);
  }

  private graph(graph: Graph): void {
    const syntax = this.syntaxOf(graph);
    const nameEnd = { start: syntax.name.end, end: syntax.name.end };
    this.list(
      syntax.inputs,
      graph.inputs.map((input) => this.declaration(input)),
      nameEnd,
      "()",
    );
    this.list(
      syntax.outputs,
      graph.outputs.map((output) => this.declaration(output)),
      nameEnd,
      "()",
    );
    this.locals(graph, syntax);
    const nodes = graph.nodes.map((node) => this.node(node));
    for (const change of listChanges(this.parsed.text, syntax.body, nodes, "")) this.changes.push(change);
  }

  /** `otherwise` is where the list goes if the text has none yet. */
  private list(
    syntax: ListSyntax<ItemSyntax> | undefined,
    entries: readonly Entry[],
    otherwise: Span,
    brackets: "()" | "<>",
  ): void {
    const { text } = this.parsed;
    if (syntax) for (const change of listChanges(text, syntax, entries, ",")) this.changes.push(change);
    else if (entries.length > 0) {
      const items = entries.flatMap((entry) => (typeof entry === "function" ? entry("") : []));
      this.replace(
        otherwise,
        ` ${block(brackets.charAt(0), items, brackets.charAt(1), indentAt(text, otherwise.start))}`,
      );
    }
  }

  private locals(graph: Graph, { locals, outputs }: GraphSyntax): void {
    const { sourceMap, text } = this.parsed;
    const here = new Set(locals?.items);
    const standing = new Set<Entry>();
    const [newInitializers, newInfos]: [Entry[], Entry[]] = [[], []];
    for (const value of graph.initializers) {
      const item = sourceMap.initializers.get(value);
      if (item && here.has(item)) standing.add(this.initializer(value, item));
      else if (!item || !this.staysWithInput(item)) newInitializers.push(() => this.printer.initializer(value));
    }
    for (const info of graph.valueInfos) {
      const entry = this.declaration(info);
      if (typeof entry === "function") newInfos.push(entry);
      else standing.add(entry);
    }

    const kept = [...here].filter((item) => standing.has(item));
    const split = kept.findLastIndex(({ initializer }) => initializer) + 1;
    const entries = [...kept.slice(0, split), ...newInitializers, ...kept.slice(split), ...newInfos];
    const afterOutputs = { start: outputs.end, end: outputs.end };
    if (locals && entries.length === 0 && !text.slice(outputs.end, locals.end).includes("#")) {
      this.replace({ start: outputs.end, end: locals.end }, "");
    } else this.list(locals, entries, afterOutputs, "<>");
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

  private initializer(value: Value, item: ItemSyntax): Entry {
    const before = this.log.initializersBefore.get(value) ?? value.initializer;
    if (before === value.initializer) this.name(item.name, value, value);
    else this.replace(item, this.printer.initializer(value));
    return item;
  }

  private declaration(declaration: Declaration): Entry {
    const item = this.parsed.sourceMap.declarations.get(declaration);
    if (!item) return () => this.printer.declaration(declaration);
    if (this.log.changedDeclarations.has(declaration) || (item.initializer && !this.staysWithInput(item))) {
      this.replace(item, this.printer.declaration(declaration));
    } else this.name(item.name, declaration.value, declaration.value);
    return item;
  }

  private name(span: Span, before: Value | undefined, now: Value | undefined): void {
    if ((before && this.log.nameBefore(before)) !== now?.name) this.replace(span, this.printer.name(now));
  }

  private node(node: Node): Entry {
    const syntax = this.parsed.sourceMap.nodes.get(node);
    if (!syntax || this.log.movedNodes.has(node)) return (indent) => this.printer.node(node, indent);
    const before = this.log.nodeBefore(node);
    const sameAttributes =
      before.attributes.length === node.attributes.length &&
      before.attributes.every((attribute, index) => attribute === node.attributes[index]);
    if (sameAttributes && before.name === node.name && before.outputs.length === node.outputs.length) {
      this.nodeInPlace(node, syntax);
    } else this.replace(syntax, this.printer.node(node, indentAt(this.parsed.text, syntax.start)));
    return syntax;
  }

  private nodeInPlace(node: Node, syntax: NodeSyntax): void {
    const before = this.log.nodeBefore(node);
    syntax.outputs.forEach((span, index) => this.name(span, before.outputs[index], node.outputs[index]));
    if (before.opType !== node.opType || before.domain !== node.domain || before.overload !== node.overload) {
      this.replace(syntax.operator, this.printer.operator(node));
    }
    if (before.inputs.length === node.inputs.length) {
      syntax.inputs.forEach((span, index) => this.name(span, before.inputs[index], node.inputs[index]));
    } else this.replace(syntax.call, `(${this.printer.names(node.inputs)})`);
    for (const subgraph of node.subgraphs) this.graph(subgraph);
  }
}
