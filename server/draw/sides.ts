import { Helpers, readsOnlySizes } from "../analysis/replacement";
import type { ChangeLog, DeclarationState, NodeState } from "../ir/change-log";
import type { Graph } from "../ir/graph";
import { LocalFunction, type Model } from "../ir/model";
import { Node, type Operator, operatorName } from "../ir/node";
import type { SparseTensor, Tensor } from "../ir/tensor";
import { type Declaration, Value } from "../ir/value";
import { capturesOf, graphsUnder } from "../ir/walk";

/** What gets a box. A value stands for an initializer or a graph input, and a declaration for a graph output. */
export type Item = Node | Value | Declaration | LocalFunction;

export const isOperator = (item: Item): boolean => item instanceof Node && item.opType !== "Constant";

/** The model on one side of a change. */
export abstract class Side {
  readonly helpers = new Helpers<Node | Value>((item) => {
    if (item instanceof Value) return this.initializerOf(item) !== undefined;
    return (
      readsOnlySizes(item.opType) ||
      !isOperator(item) ||
      this.valuesReadBy(item).map((value) => this.sourceOf(value) ?? value)
    );
  });

  constructor(
    readonly model: Model,
    protected readonly log: ChangeLog,
  ) {}

  abstract stateOf(node: Node): NodeState;
  abstract nameOf(value: Value): string;
  abstract initializerOf(value: Value): Tensor | SparseTensor | undefined;
  abstract declarationsOf(value: Value): readonly Declaration[];
  abstract readersOf(value: Value): readonly Node[];
  abstract declared(declaration: Declaration): DeclarationState;
  abstract graphOf(item: Node | Value): Graph;
  abstract functionOf(graph: Graph): LocalFunction | undefined;
  abstract functionCalledBy(operator: Operator): LocalFunction | undefined;
  protected abstract producerOf(value: Value): Node | undefined;
  protected abstract hasNode(node: Node): boolean;
  protected abstract hasFunction(fn: LocalFunction): boolean;

  has(item: Item): boolean {
    if (item instanceof Node) return this.hasNode(item);
    if (item instanceof Value) return this.initializerOf(item) !== undefined || this.inputOf(item) !== undefined;
    if (item instanceof LocalFunction) return this.hasFunction(item);
    return this.declarationsOf(this.declared(item).value).includes(item);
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
    if (item instanceof Node) return present(this.stateOf(item).inputs).concat(capturesOf(item));
    return item instanceof Value || item instanceof LocalFunction ? [] : [this.declared(item).value];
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

  declared(declaration: Declaration): DeclarationState {
    return declaration;
  }

  functionOf(graph: Graph): LocalFunction | undefined {
    return this.model.functionOf(graph);
  }

  functionCalledBy(operator: Operator): LocalFunction | undefined {
    return this.model.functionCalledBy(operator);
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

/**
 * The model before the change. It is reconstructed from the edited model and the log, so a preview needs no second
 * copy.
 */
export class Before extends Side {
  private readonly producers = new Map<Value, Node>();
  private readonly readers = new Map<Value, Node[]>();
  private readonly lostDeclarations = new Map<Value, Declaration[]>();
  private readonly lostBodies = new Map<Graph, LocalFunction>();
  private readonly lostFunctions = new Map<string, LocalFunction>();

  constructor(model: Model, log: ChangeLog) {
    super(model, log);
    for (const fn of log.functions.removed) {
      this.lostBodies.set(fn.body, fn);
      this.lostFunctions.set(operatorName(fn), fn);
    }
    const lostGraphs = [...this.lostBodies.keys()].flatMap((body) => graphsUnder(body));
    const lostNodes = lostGraphs.flatMap(({ nodes }) => nodes).filter((node) => !log.nodes.added.has(node));
    new Set([...log.nodes.removed, ...log.nodesBefore.keys(), ...lostNodes]).forEach((node) => {
      const { inputs, outputs } = log.nodeBefore(node);
      outputs.forEach((output) => output && this.producers.set(output, node));
      inputs.forEach((input) => input && append(this.readers, input, node));
    });
    const lostOutputs = lostGraphs.flatMap(({ outputs }) => outputs);
    for (const lost of new Set([...log.declarations.removed, ...log.changedDeclarations.keys(), ...lostOutputs])) {
      if (!log.declarations.added.has(lost)) append(this.lostDeclarations, this.declared(lost).value, lost);
    }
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
    if (value.declarations.length === 0) return this.lostDeclarations.get(value) ?? value.declarations;
    const { declarations, changedDeclarations } = this.log;
    const kept = value.declarations.filter((one) => !declarations.added.has(one) && !changedDeclarations.has(one));
    return [...kept, ...(this.lostDeclarations.get(value) ?? [])];
  }

  readersOf(value: Value): readonly Node[] {
    const untouched = value.uses.map(({ node }) => node).filter((node) => this.isUntouched(node));
    const readers = untouched.concat(this.readers.get(value) ?? []);
    return readers.length > 1 ? [...new Set(readers)] : readers;
  }

  declared(declaration: Declaration): DeclarationState {
    return this.log.declarationBefore(declaration);
  }

  graphOf(item: Node | Value): Graph {
    return this.log.graphBefore(item);
  }

  functionOf(graph: Graph): LocalFunction | undefined {
    return this.lostBodies.get(graph.root) ?? this.model.functionOf(graph);
  }

  functionCalledBy(operator: Operator): LocalFunction | undefined {
    return this.lostFunctions.get(operatorName(operator)) ?? this.model.functionCalledBy(operator);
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
    const fn = this.functionOf(node.graph);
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
