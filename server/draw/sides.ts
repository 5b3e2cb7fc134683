import type { ChangeLog, NodeState } from "../ir/change-log";
import type { Graph } from "../ir/graph";
import { LocalFunction, type Model } from "../ir/model";
import { Node } from "../ir/node";
import type { SparseTensor, Tensor } from "../ir/tensor";
import type { ValueType } from "../ir/type";
import { type Declaration, Value } from "../ir/value";
import { capturesOf } from "../ir/walk";

/** What gets a box. A value stands for an initializer or a graph input, and a declaration for a graph output. */
export type Item = Node | Value | Declaration | LocalFunction;

/** The model on one side of a change. */
export abstract class Side {
  constructor(
    readonly model: Model,
    protected readonly log: ChangeLog,
  ) {}

  abstract stateOf(node: Node): NodeState;
  abstract nameOf(value: Value): string;
  abstract initializerOf(value: Value): Tensor | SparseTensor | undefined;
  abstract declarationsOf(value: Value): readonly Declaration[];
  abstract readersOf(value: Value): readonly Node[];
  /** Absent where the log does not tell. */
  abstract typeOf(declaration: Declaration): ValueType | undefined;
  /** Absent where the log does not tell. */
  abstract graphOf(item: Node | Value): Graph | undefined;
  protected abstract producerOf(value: Value): Node | undefined;
  protected abstract hasNode(node: Node): boolean;
  protected abstract hasFunction(fn: LocalFunction): boolean;

  has(item: Item): boolean {
    if (item instanceof Node) return this.hasNode(item);
    if (item instanceof Value) return this.initializerOf(item) !== undefined || this.inputOf(item) !== undefined;
    if (item instanceof LocalFunction) return this.hasFunction(item);
    return this.declarationsOf(item.value).includes(item);
  }

  inputOf(value: Value): Declaration | undefined {
    return this.declarationsOf(value).find(({ role }) => role === "input");
  }

  sourceOf(value: Value): Node | Value | undefined {
    return this.producerOf(value) ?? (this.has(value) ? value : undefined);
  }

  /** The nodes that read `value`, and the outputs that return it. */
  consumersOf(value: Value): Item[] {
    return [...this.readersOf(value), ...this.declarationsOf(value).filter(({ role }) => role === "output")];
  }

  valuesReadBy(item: Item): Value[] {
    if (item instanceof Node) return [...present(this.stateOf(item).inputs), ...capturesOf(item)];
    return item instanceof Value || item instanceof LocalFunction ? [] : [item.value];
  }

  valuesDefinedBy(item: Item): Value[] {
    if (item instanceof Node) return present(this.stateOf(item).outputs);
    return item instanceof Value ? [item] : [];
  }
}

export class After extends Side {
  stateOf(node: Node): NodeState {
    return node;
  }

  nameOf(value: Value): string {
    return value.name;
  }

  initializerOf(value: Value): Tensor | SparseTensor | undefined {
    return value.initializer;
  }

  declarationsOf(value: Value): readonly Declaration[] {
    return value.declarations;
  }

  readersOf(value: Value): readonly Node[] {
    return value.readers;
  }

  typeOf(declaration: Declaration): ValueType | undefined {
    return declaration.type;
  }

  graphOf(item: Node | Value): Graph {
    return item.graph;
  }

  protected producerOf(value: Value): Node | undefined {
    return value.producer;
  }

  protected hasNode(node: Node): boolean {
    return !node.removed;
  }

  protected hasFunction(fn: LocalFunction): boolean {
    return !this.log.functions.removed.has(fn);
  }
}

/** Rebuilt from the edited model and the log, so that a preview needs no second copy of the model. */
export class Before extends Side {
  private readonly producers = new Map<Value, Node>();
  private readonly readers = new Map<Value, Node[]>();
  private readonly lostDeclarations = new Map<Value, Declaration[]>();

  constructor(model: Model, log: ChangeLog) {
    super(model, log);
    for (const node of new Set([...log.nodes.removed, ...log.nodesBefore.keys()])) {
      const { inputs, outputs } = log.nodeBefore(node);
      for (const output of present(outputs)) this.producers.set(output, node);
      for (const input of present(inputs)) append(this.readers, input, node);
    }
    for (const declaration of log.declarations.removed) append(this.lostDeclarations, declaration.value, declaration);
  }

  stateOf(node: Node): NodeState {
    return this.log.nodeBefore(node);
  }

  nameOf(value: Value): string {
    return this.log.nameBefore(value);
  }

  initializerOf(value: Value): Tensor | SparseTensor | undefined {
    if (this.log.initializers.added.has(value)) return undefined;
    return this.log.initializersBefore.get(value) ?? value.initializer;
  }

  declarationsOf(value: Value): readonly Declaration[] {
    const kept = value.declarations.filter((declaration) => !this.log.declarations.added.has(declaration));
    return [...kept, ...(this.lostDeclarations.get(value) ?? [])];
  }

  readersOf(value: Value): readonly Node[] {
    const untouched = value.readers.filter((node) => this.isUntouched(node));
    return [...new Set([...untouched, ...(this.readers.get(value) ?? [])])];
  }

  typeOf(declaration: Declaration): ValueType | undefined {
    return this.log.changedDeclarations.has(declaration) ? undefined : declaration.type;
  }

  graphOf(item: Node | Value): Graph | undefined {
    const mayHaveMoved =
      item instanceof Node
        ? this.log.movedNodes.has(item)
        : item.initializer !== undefined && this.log.initializersBefore.has(item);
    return mayHaveMoved ? undefined : item.graph;
  }

  protected producerOf(value: Value): Node | undefined {
    const { producer } = value;
    return this.producers.get(value) ?? (producer && this.isUntouched(producer) ? producer : undefined);
  }

  protected hasNode(node: Node): boolean {
    const { nodes, nodesBefore, movedNodes } = this.log;
    if (nodes.added.has(node)) return false;
    if (nodes.removed.has(node) || nodesBefore.has(node) || movedNodes.has(node)) return true;
    // The log does not list what lies inside a new node or a new function.
    if (node.graph.owner) return this.hasNode(node.graph.owner);
    const fn = this.model.functionOf(node.graph);
    return fn === undefined || this.hasFunction(fn);
  }

  protected hasFunction(fn: LocalFunction): boolean {
    return !this.log.functions.added.has(fn);
  }

  private isUntouched(node: Node): boolean {
    return !this.log.nodesBefore.has(node) && this.hasNode(node);
  }
}

export function present(values: readonly (Value | undefined)[]): Value[] {
  return values.filter((value) => value !== undefined);
}

export function append<Key, Entry>(lists: Map<Key, Entry[]>, key: Key, entry: Entry): void {
  const list = lists.get(key);
  if (list) list.push(entry);
  else lists.set(key, [entry]);
}
