import { DenseMap } from "../../ir/dense-map";
import type { Graph } from "../../ir/graph";
import type { LocalFunction } from "../../ir/model";
import type { Node } from "../../ir/node";
import type { Declaration, Value } from "../../ir/value";
import { fullNames, type ModuleScope } from "./module-scope";
import { type NodeSpans, NodeSyntax, SpanTable } from "./node-syntax";
import type { Span } from "./span";

export type { Span };

/** An input, output, initializer or `value_info` entry. An input with a default is a declaration and an initializer. */
export interface ItemSyntax extends Span {
  readonly name: Span;
  readonly type: Span | undefined;
  readonly declaration: Declaration | undefined;
  readonly initializer: Value | undefined;
  /** The offset of the comma that follows it. */
  comma?: number;
}

/** The span includes the brackets. */
export interface ListSyntax<Item> extends Span {
  readonly items: readonly Item[];
}

/** A `module "path" { … }` block. */
export interface ModuleSyntax extends Span {
  readonly name: Span;
  /** Just after its opening brace. */
  readonly bodyStart: number;
  readonly scope: ModuleScope;
  /** The scope in which the block stands. */
  readonly outer: ModuleScope;
}

/** The items are all nodes, in whichever module they stand. */
export interface BodySyntax extends ListSyntax<NodeSyntax> {
  /** In the order in which they close, so an inner one comes first. */
  readonly modules: readonly ModuleSyntax[];
  /** That of the graph's declarations, and of the nodes outside its modules. */
  readonly scope: ModuleScope;
}

export interface GraphSyntax extends Span {
  readonly name: Span;
  readonly inputs: ListSyntax<ItemSyntax> | undefined;
  readonly outputs: ListSyntax<ItemSyntax>;
  /** Initializers and `value_info` entries. A view has them after the body. */
  readonly locals: ListSyntax<ItemSyntax> | undefined;
  readonly body: BodySyntax;
}

export interface HeaderSyntax extends Span {
  /** The value of each key. */
  readonly values: ReadonlyMap<string, Span>;
}

export interface FunctionSyntax extends Span {
  readonly name: Span;
  readonly header: HeaderSyntax | undefined;
}

/** Where each part of a parsed model stands in its text. Editing the model does not change it. */
export class SourceMap {
  header: HeaderSyntax | undefined;
  readonly graphs = new Map<Graph, GraphSyntax>();
  readonly functions = new Map<LocalFunction, FunctionSyntax>();
  readonly nodes = new DenseMap<Node, NodeSyntax>();
  /** A node that holds subgraphs follows those in them. */
  readonly allNodes: NodeSyntax[] = [];
  readonly declarations = new Map<Declaration, ItemSyntax>();
  readonly initializers = new Map<Value, ItemSyntax>();
  private readonly nodeSpans = new SpanTable();

  addNode(node: Node, spans: NodeSpans, broken = false, scope = fullNames): NodeSyntax {
    return this.keepNode(new NodeSyntax(this.nodeSpans, node, spans, broken, scope));
  }

  keepNode(syntax: NodeSyntax): NodeSyntax {
    this.nodes.set(syntax.node, syntax);
    this.allNodes.push(syntax);
    return syntax;
  }

  addItem(item: ItemSyntax): ItemSyntax {
    if (item.declaration) this.declarations.set(item.declaration, item);
    if (item.initializer) this.initializers.set(item.initializer, item);
    return item;
  }
}
