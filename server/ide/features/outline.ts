import { type DocumentSymbol, SymbolKind } from "vscode-languageserver-types";
import { modulesOf } from "../../formats/modules";
import type { NodeSyntax } from "../../formats/text/node-syntax";
import type { GraphSyntax, ItemSyntax, ModuleSyntax, Span } from "../../formats/text/source-map";
import { graphsIn } from "../../ir/attribute";
import type { Graph } from "../../ir/graph";
import { type Node, operatorName } from "../../ir/node";
import { counted, grouped, printable } from "../../ir/wording";
import { shortened } from "../markdown";
import { withMeasuredDetail } from "../measured";
import { itemsWithin } from "../occurrences";
import type { Snapshot } from "../snapshot";

/** The outline is sent again after each edit. Of a larger model it has the graphs and modules, and no single nodes. */
const MAX_NODES = 20_000;

interface Member {
  readonly syntax: NodeSyntax;
  readonly path: readonly string[];
}

export function outlineOf(snapshot: Snapshot): DocumentSymbol[] {
  return new Outliner(snapshot).topLevel();
}

/**
 * Go to Symbol searches only a symbol's name, so that has the operator and the full name too. What tells the node from
 * its neighbours comes first, since the outline clips the rest.
 */
function titleOf(node: Node): string {
  const output = node.outputs.find(Boolean)?.name ?? "";
  const ownName = node.name.includes("/") ? node.name.slice(node.name.lastIndexOf("/") + 1) : "";
  const short = ownName || output || node.label;
  // As in `/encoder/Add_output_0`, one name may serve for both.
  const names = output.startsWith(node.name) ? [output] : [node.name, output];
  const title = short.includes(node.opType) ? short : `${short} = ${node.opType}`;
  return [title, ...names.filter((name) => name !== "" && name !== short)].join(" · ");
}

class Outliner {
  private readonly listsNodes: boolean;
  /** Each `module` block, by where its first node starts and its last one ends. */
  private readonly blocks = new Map<string, ModuleSyntax>();

  constructor(private readonly snapshot: Snapshot) {
    this.listsNodes = snapshot.sourceMap.allNodes.length <= MAX_NODES;
  }

  topLevel(): DocumentSymbol[] {
    const { model, sourceMap } = this.snapshot;
    return [
      ...this.graph(model.graph, model.graph.name, SymbolKind.Module),
      ...[...sourceMap.functions].flatMap(([fn, span]) =>
        this.graph(fn.body, operatorName(fn), SymbolKind.Function, span),
      ),
    ];
  }

  private symbol(name: string, detail: string, kind: SymbolKind, span: Span, selection = span): DocumentSymbol {
    const { snapshot } = this;
    return {
      // VS Code drops the whole outline if one name is blank.
      name: printable(shortened(name, 400)).trim() || '""',
      detail: printable(shortened(detail, 200)),
      kind,
      range: snapshot.rangeOf(span),
      selectionRange: snapshot.rangeOf(selection),
    };
  }

  private graph(graph: Graph, name: string, kind: SymbolKind, whole?: Span): DocumentSymbol[] {
    const syntax = this.snapshot.sourceMap.graphs.get(graph);
    if (!syntax) return [];
    for (const block of syntax.body.modules) {
      const nodes = itemsWithin(syntax.body.items, block);
      this.blocks.set(`${nodes[0]?.start} ${nodes.at(-1)?.end}`, block);
    }
    const paths = modulesOf(syntax.body.items.map(({ node }) => node));
    const members = syntax.body.items.map((each) => ({ syntax: each, path: paths.get(each.node) ?? [] }));
    const children = [...this.lists(syntax), ...this.members(members, 0)];
    const detail = withMeasuredDetail(this.snapshot, counted(graph.nodeCount, "node"), () => graph.nodes);
    return [{ ...this.symbol(name, detail, kind, whole ?? syntax, syntax.name), children }];
  }

  private lists({ inputs, outputs, locals }: GraphSyntax): DocumentSymbol[] {
    const lists = [
      { name: "inputs", items: inputs?.items ?? [] },
      { name: "outputs", items: outputs.items },
      { name: "initializers", items: locals?.items.filter(({ initializer }) => initializer) ?? [] },
    ];
    return lists.flatMap(({ name, items }) => {
      const [first, last] = [items[0], items.at(-1)];
      if (!first || !last) return [];
      const span = { start: first.start, end: last.end };
      const children = items.length <= MAX_NODES ? items.map((item) => this.item(item)) : [];
      return { ...this.symbol(name, grouped(items.length), SymbolKind.Array, span, first.name), children };
    });
  }

  private item(item: ItemSyntax): DocumentSymbol {
    const { name, type, initializer, declaration } = item;
    const detail = type ? this.snapshot.parsed.text.slice(type.start, type.end) : "";
    const kind = initializer ? SymbolKind.Constant : SymbolKind.Variable;
    return this.symbol((initializer ?? declaration?.value)?.name ?? "", detail, kind, item, name);
  }

  /** A symbol covers one stretch of text, so a module that the text returns to is listed again. */
  private members(members: readonly Member[], depth: number): DocumentSymbol[] {
    const runs: [Member, ...Member[]][] = [];
    for (const member of members) {
      const [run, name] = [runs.at(-1), member.path[depth]];
      if (run && name !== undefined && run[0].path[depth] === name) run.push(member);
      else runs.push([member]);
    }
    return runs.flatMap((run) =>
      run[0].path[depth] === undefined ? this.node(run[0].syntax) : this.module(run, depth),
    );
  }

  private module(run: readonly [Member, ...Member[]], depth: number): DocumentSymbol {
    const [{ path, syntax }] = run;
    // A module that holds only one other is not worth a level.
    let end = depth + 1;
    while (end < path.length && run.every((member) => member.path[end] === path[end])) end++;
    const nodes = { start: syntax.start, end: run.at(-1)?.syntax.end ?? syntax.end };
    const block = this.blocks.get(`${nodes.start} ${nodes.end}`);
    const name = path.slice(depth, end).join("/");
    const detail = withMeasuredDetail(this.snapshot, counted(run.length, "node"), () =>
      run.map((each) => each.syntax.node),
    );
    const symbol = this.symbol(name, detail, SymbolKind.Namespace, block ?? nodes, block?.name ?? syntax.operator);
    return { ...symbol, children: this.members(run, end) };
  }

  private node(syntax: NodeSyntax): DocumentSymbol[] {
    const { node } = syntax;
    // A broken node ends with its line, and what its subgraphs hold is listed after it.
    const children = (syntax.broken ? [] : node.attributes).flatMap((attribute) =>
      graphsIn(attribute).flatMap((graph) => this.graph(graph, attribute.name, SymbolKind.Module)),
    );
    if (!this.listsNodes && children.length === 0) return [];
    const detail = withMeasuredDetail(this.snapshot, operatorName(node), () => [node]);
    const symbol = this.symbol(titleOf(node), detail, SymbolKind.Field, syntax, syntax.operator);
    return [children.length > 0 ? { ...symbol, children } : symbol];
  }
}
