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

/** Why something changed: one use of a rule, or what a pass does without rules. */
export interface Cause {
  readonly rule: { readonly id: string; readonly title: string };
  readonly isRewrite: boolean;
  /** A later cause that has removed something which this rewrite added. */
  successor: Cause | undefined;
}

export type WithExtras = Model | LocalFunction | Graph | Node | Declaration;

type Logged = Node | Value | Declaration | LocalFunction;

/** The net change in a collection: an item that is added and then removed leaves no trace. */
class Membership<Item> {
  readonly added = new Set<Item>();
  readonly removed = new Set<Item>();

  /** `onChange` is told of each item, and whether it is an added one that goes again. */
  constructor(private readonly onChange: (item: Item, isUsedUp: boolean) => void) {}

  add(item: Item): void {
    this.onChange(item, false);
    if (!this.removed.delete(item)) this.added.add(item);
  }

  remove(item: Item): void {
    const wasAdded = this.added.delete(item);
    if (!wasAdded) this.removed.add(item);
    this.onChange(item, wasAdded);
  }
}

/** What an editor has done to a model. The text edit and the preview's drawing both come from this alone. */
export class ChangeLog {
  private readonly causes = new Map<Logged, Cause | undefined>();
  private pass: Cause | undefined;
  private cause: Cause | undefined;
  private readonly noteMembership = (item: Logged, isUsedUp: boolean): void => {
    const earlier = isUsedUp ? this.causes.get(item) : undefined;
    if (earlier?.isRewrite && earlier !== this.cause) earlier.successor ??= this.cause;
    this.causes.set(item, this.cause);
  };

  /** A node that holds subgraphs stands for all that is inside them. */
  readonly nodes = new Membership<Node>(this.noteMembership);
  /** Original nodes that were rewired or otherwise changed, and may since have been removed. */
  readonly nodesBefore = new Map<Node, NodeState>();
  /** Nodes that changed place, within a graph or between two. */
  readonly movedNodes = new Set<Node>();
  /** The first graph of each node and value that went to another. */
  private readonly graphsBefore = new Map<Node | Value, Graph>();
  readonly initializers = new Membership<Value>(this.noteMembership);
  /** Original initializers that were replaced, moved to another graph or removed. */
  readonly initializersBefore = new Map<Value, Tensor | SparseTensor>();
  readonly namesBefore = new Map<Value, string>();
  readonly declarations = new Membership<Declaration>(this.noteMembership);
  /** Declarations with a new type or a new value, and what they said at first. */
  readonly changedDeclarations = new Map<Declaration, DeclarationState>();
  readonly functions = new Membership<LocalFunction>(this.noteMembership);
  /** The model or functions whose IR version or opset imports changed. */
  readonly changedHeaders = new Set<Model | LocalFunction>();
  /** The model or functions whose doc string or metadata changed. */
  readonly redescribed = new Set<Model | LocalFunction>();
  readonly changedExtras = new Set<WithExtras>();

  /** The changes from here on are this pass's. */
  beginPass(rule: Cause["rule"]): void {
    this.cause = this.pass = { rule, isRewrite: false, successor: undefined };
  }

  /** The changes up to `endRewrite` belong together, and are the rule's. Without one, they are the pass's. */
  beginRewrite(rule = this.pass?.rule): void {
    this.cause = rule && { rule, isRewrite: true, successor: undefined };
  }

  endRewrite(): void {
    this.cause = this.pass;
  }

  /** What added or removed the item last, or else what changed it first. */
  causeOf(item: Logged): Cause | undefined {
    return this.causes.get(item);
  }

  /** The last of the causes that have built on the item's own. */
  finalCauseOf(item: Logged): Cause | undefined {
    let cause = this.causes.get(item);
    while (cause?.successor) {
      // Halving the path keeps the cost of a long cascade of folds near linear.
      cause = cause.successor = cause.successor.successor ?? cause.successor;
    }
    return cause;
  }

  /** Call when changing an item that stays. */
  noteCause(item: Logged): void {
    if (!this.causes.has(item)) this.causes.set(item, this.cause);
  }

  /** Call before changing `node`. */
  rememberNode(node: Node): void {
    if (this.nodes.added.has(node) || this.nodesBefore.has(node)) return;
    this.noteCause(node);
    const { name, opType, domain, overload, attributes } = node;
    const inputs = node.inputs.slice();
    const outputs = node.outputs.slice();
    this.nodesBefore.set(node, { name, opType, domain, overload, inputs, outputs, attributes });
  }

  /** Call before changing the initializer of `value`. */
  rememberInitializer(value: Value): void {
    if (this.initializers.added.has(value) || this.initializersBefore.has(value) || !value.initializer) return;
    this.noteCause(value);
    this.initializersBefore.set(value, value.initializer);
  }

  /** Call before changing the type or the value of `declaration`. */
  rememberDeclaration(declaration: Declaration): void {
    const { value, type } = declaration;
    this.noteCause(declaration.role === "input" ? value : declaration);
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
