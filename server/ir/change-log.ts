import type { Attribute } from "./attribute";
import type { Graph } from "./graph";
import type { LocalFunction, Model } from "./model";
import type { Node, Operator } from "./node";
import type { SparseTensor, Tensor } from "./tensor";
import type { Declaration, Value } from "./value";

/** A node as it was before its first change. */
export interface NodeState extends Operator {
  readonly name: string;
  readonly inputs: readonly (Value | undefined)[];
  readonly outputs: readonly (Value | undefined)[];
  readonly attributes: readonly Attribute[];
}

export type DeclarationState = Readonly<Pick<Declaration, "value" | "type">>;

/** The net change in a collection: an item that is added and then removed leaves no trace. */
class Membership<Item> {
  readonly added = new Set<Item>();
  readonly removed = new Set<Item>();

  add(item: Item): void {
    if (!this.removed.delete(item)) this.added.add(item);
  }

  remove(item: Item): void {
    if (!this.added.delete(item)) this.removed.add(item);
  }
}

/** What an editor has done to a model. The text edit and the preview's drawing both come from this alone. */
export class ChangeLog {
  /** A node that holds subgraphs stands for all that is inside them. */
  readonly nodes = new Membership<Node>();
  /** Original nodes that were rewired or otherwise changed, and may since have been removed. */
  readonly nodesBefore = new Map<Node, NodeState>();
  /** Nodes that changed place, within a graph or between two. */
  readonly movedNodes = new Set<Node>();
  /** The first graph of each node and value that went to another. */
  private readonly graphsBefore = new Map<Node | Value, Graph>();
  readonly initializers = new Membership<Value>();
  /** Original initializers that were replaced, moved to another graph or removed. */
  readonly initializersBefore = new Map<Value, Tensor | SparseTensor>();
  readonly namesBefore = new Map<Value, string>();
  readonly declarations = new Membership<Declaration>();
  /** Declarations with a new type or a new value, and what they said at first. */
  readonly changedDeclarations = new Map<Declaration, DeclarationState>();
  readonly functions = new Membership<LocalFunction>();
  /** The model or functions whose IR version or opset imports changed. */
  readonly changedHeaders = new Set<Model | LocalFunction>();

  /** Call before changing `node`. */
  rememberNode(node: Node): void {
    if (this.nodes.added.has(node) || this.nodesBefore.has(node)) return;
    const { name, opType, domain, overload, inputs, outputs, attributes } = node;
    this.nodesBefore.set(node, { name, opType, domain, overload, inputs, outputs, attributes });
  }

  /** Call before changing the initializer of `value`. */
  rememberInitializer(value: Value): void {
    if (this.initializers.added.has(value) || this.initializersBefore.has(value) || !value.initializer) return;
    this.initializersBefore.set(value, value.initializer);
  }

  /** Call before changing the type or the value of `declaration`. */
  rememberDeclaration(declaration: Declaration): void {
    const { value, type } = declaration;
    if (!this.changedDeclarations.has(declaration)) this.changedDeclarations.set(declaration, { value, type });
  }

  /** Call before moving `item` to another graph. */
  rememberGraph(item: Node | Value): void {
    if (!this.graphsBefore.has(item)) this.graphsBefore.set(item, item.graph);
  }

  declarationBefore(declaration: Declaration): DeclarationState {
    return this.changedDeclarations.get(declaration) ?? declaration;
  }

  graphBefore(item: Node | Value): Graph {
    return this.graphsBefore.get(item) ?? item.graph;
  }

  nodeBefore(node: Node): NodeState {
    return this.nodesBefore.get(node) ?? node;
  }

  nameBefore(value: Value): string {
    return this.namesBefore.get(value) ?? value.name;
  }
}
