import { type Attribute, graphsIn } from "./attribute";
import { ChangeLog, type WithExtras } from "./change-log";
import { declare, type Graph, undeclare } from "./graph";
import { groupBy } from "./group-by";
import type { LocalFunction, Model } from "./model";
import { NameSupply } from "./names";
import { canonicalDomain, Node, type Operator } from "./node";
import type { SparseTensor, Tensor } from "./tensor";
import type { ValueType } from "./type";
import { type Declaration, Value } from "./value";
import { graphsUnder } from "./walk";

export interface NodeSpec extends Partial<Operator> {
  readonly opType: string;
  readonly name?: string;
  readonly inputs: readonly (Value | undefined)[];
  /** Values without a definition: new ones, or the outputs of a node that was just removed. */
  readonly outputs: readonly (Value | undefined)[];
  readonly attributes?: readonly Attribute[];
  readonly extras?: Uint8Array | undefined;
}

export type InsertionPoint = { readonly before: Node } | { readonly after: Node } | { readonly endOf: Graph };

/**
 * The one door through which a model changes. It keeps producers, uses and declarations in step, and logs each change.
 * It does not judge: whether a change keeps the model's meaning is for the pass to know.
 */
export class Editor {
  readonly log = new ChangeLog();
  /** Told of each node that was added or changed, and of each value that gained or lost a reader or a definition. */
  observer: { node(node: Node): void; value(value: Value): void } | undefined;
  private valueNames: NameSupply | undefined;
  private nodeNames: NameSupply | undefined;

  /** `reservedNames` are in use where the IR cannot see them, as in training graphs. */
  constructor(
    readonly model: Model,
    private readonly reservedNames: readonly string[] = [],
  ) {}

  freshName(wanted: string): string {
    return (this.valueNames ??= NameSupply.forValues(this.model, this.reservedNames)).fresh(wanted);
  }

  freshNodeName(wanted: string): string {
    return (this.nodeNames ??= NameSupply.forNodes(this.model)).fresh(wanted);
  }

  /** A value with an unused name like `wanted`, for `addNode`, `setInitializer` or `addDeclaration` to define. */
  newValue(graph: Graph, wanted: string): Value {
    return new Value(this.freshName(wanted), graph);
  }

  addNode(spec: NodeSpec, place: InsertionPoint): Node {
    const [graph, next] = resolve(place);
    const node = new Node(graph);
    node.name = spec.name ?? "";
    node.extras = spec.extras;
    this.nodeNames?.reserve(node.name);
    graph.link(node, next);
    this.log.nodes.add(node);
    this.model.revision++;
    this.setOperator(node, spec);
    this.setInputs(node, spec.inputs);
    this.setOutputs(node, spec.outputs);
    this.setAttributes(node, spec.attributes ?? []);
    return node;
  }

  /**
   * Removes the node. Its outputs keep their readers and declarations, so that something else can define them; see
   * `discard`.
   */
  removeNode(node: Node): void {
    node.graph.unlink(node);
    this.log.nodes.remove(node);
    this.model.revision++;
    this.release(node);
    if (node.subgraphs.length > 0) for (const subgraph of node.subgraphs) this.releaseGraph(subgraph);
    node.outputs.forEach((output) => output?.producer === node && (output.producer = undefined));
  }

  /** Removes a node whose outputs nothing needs any more, with their `value_info` entries. */
  eraseNode(node: Node): void {
    this.removeNode(node);
    for (const output of node.outputs) if (output) this.discard(output);
  }

  /** Moving to another graph takes the outputs along, with their `value_info` entries. */
  moveNode(node: Node, place: InsertionPoint): void {
    const [graph, next] = resolve(place);
    if (next === node || (graph === node.graph && next === node.next)) return;
    if (graph !== node.graph) this.log.rememberGraph(node);
    node.graph.unlink(node);
    graph.link(node, next);
    this.model.revision++;
    this.log.movedNodes.add(node);
    this.log.noteCause(node);
    for (const subgraph of node.subgraphs) subgraph.parent = graph;
    for (const output of node.outputs) if (output) this.rehome(output, graph);
  }

  setOperator(node: Node, { opType, domain = "", overload = "" }: Pick<NodeSpec, keyof Operator>): void {
    this.touch(node);
    node.opType = opType;
    node.domain = domain;
    node.overload = overload;
  }

  setNodeName(node: Node, name: string): void {
    this.touch(node);
    node.name = name;
    this.nodeNames?.reserve(name);
  }

  setInputs(node: Node, inputs: readonly (Value | undefined)[]): void {
    this.touch(node);
    const before = node.inputs;
    // The array may be that of a wide node, which changes in place.
    node.connect(inputs.slice());
    this.tellOfReaders(before);
    this.tellOfReaders(inputs);
  }

  setInput(node: Node, index: number, value: Value | undefined): void {
    const before = node.inputs[index];
    if (before && value && before !== value && !node.removed) {
      this.touch(node);
      node.redirect(index, value);
      return this.tellOfReaders([before, value]);
    }
    const length = Math.max(node.inputs.length, index + 1);
    this.setInputs(
      node,
      Array.from({ length }, (_, slot) => (slot === index ? value : node.inputs[slot])),
    );
  }

  /** An output that is left out loses its definition; a new one must have none yet. */
  setOutputs(node: Node, outputs: readonly (Value | undefined)[]): void {
    this.touch(node);
    for (const output of node.outputs) if (output?.producer === node) output.producer = undefined;
    node.outputs = outputs.slice();
    for (const output of outputs) if (output) this.produce(node, output);
  }

  /** Like `setOutputs` for one output, `old`, whose place `value` takes. */
  replaceOutput(node: Node, old: Value, value: Value): void {
    this.touch(node);
    node.replaceOutput(old, value);
    old.producer = undefined;
    this.produce(node, value);
  }

  /** A subgraph that is left out stops reading its captures, unless another node has taken it first. */
  setAttributes(node: Node, attributes: readonly Attribute[]): void {
    this.touch(node);
    const before = node.subgraphs;
    node.attributes = attributes;
    const after = node.subgraphs;
    for (const old of before) if (old.owner === node && !after.includes(old)) this.releaseGraph(old);
    for (const subgraph of after) {
      subgraph.owner = node;
      subgraph.parent = node.graph;
    }
  }

  /** Replaces the attribute of that name in its place, or adds it. */
  setAttribute(node: Node, attribute: Attribute): void {
    const index = node.attributes.findIndex(({ name }) => name === attribute.name);
    this.setAttributes(node, index < 0 ? [...node.attributes, attribute] : node.attributes.with(index, attribute));
  }

  removeAttribute(node: Node, name: string): void {
    if (!node.attribute(name)) return;
    this.setAttributes(
      node,
      node.attributes.filter((attribute) => attribute.name !== name),
    );
  }

  /** Every node that reads `from` reads `to` instead. Graph outputs are left alone: their names are interface. */
  replaceUses(from: Value, to: Value): void {
    if (from === to) return;
    groupBy(from.uses, (use) => use.node).forEach((uses, node) => {
      this.touch(node);
      uses.forEach(({ index }) => node.redirect(index, to));
      this.tellOfReaders([from, to]);
    });
  }

  rename(value: Value, name: string): void {
    if (!this.log.namesBefore.has(value)) this.log.namesBefore.set(value, value.name);
    for (const item of [value.producer ?? value, ...value.declarations]) this.log.noteCause(item);
    value.name = name;
    this.valueNames?.reserve(name);
    this.model.revision++;
  }

  /** Defines `value`, which no node produces, as an initializer of `graph`; or replaces or moves its initializer. */
  setInitializer(value: Value, initializer: Tensor | SparseTensor, graph = value.graph): void {
    if (value.producer) throw new Error(`Internal error: ${value.name} would be defined twice.`);
    if (value.initializer) this.log.rememberInitializer(value);
    else this.log.initializers.add(value);
    if (graph !== value.graph) value.graph.initializers.delete(value);
    value.initializer = initializer;
    graph.initializers.add(value);
    this.model.revision++;
    this.define(value, graph);
    // Before IR 4, the main graph has to list each initializer as an input.
    if (this.listsInitializersAsInputs(graph) && "type" in initializer) {
      const input = value.declarations.find(({ role }) => role === "input");
      if (!input) this.addDeclaration("input", graph, value, initializer.type);
      else if (this.log.initializersBefore.get(value) !== initializer) this.setDeclaredType(input, initializer.type);
    }
  }

  /**
   * Removes the initializer. The value keeps its readers and `value_info` entries, so that something else can define
   * it; see `discard`.
   */
  removeInitializer(value: Value): void {
    this.log.rememberInitializer(value);
    this.log.initializers.remove(value);
    value.graph.initializers.delete(value);
    value.initializer = undefined;
    this.model.revision++;
    if (!this.listsInitializersAsInputs(value.graph)) return;
    for (const declaration of value.declarations) if (declaration.role === "input") this.removeDeclaration(declaration);
  }

  /** Drops the `value_info` entries of a value that has lost its definition for good. */
  discard(value: Value): void {
    if (value.declarations.length === 0) return;
    for (const declaration of value.declarations) if (declaration.role === "info") this.removeDeclaration(declaration);
  }

  addDeclaration(
    role: Declaration["role"],
    graph: Graph,
    value: Value,
    type: ValueType | undefined,
    extras?: Uint8Array,
  ): Declaration {
    const declaration = declare(role, graph, value, type, extras);
    graph.listOf(role).add(declaration);
    if (role === "input") this.define(value, graph);
    if (role === "input") this.log.noteCause(value);
    this.log.declarations.add(declaration);
    this.model.revision++;
    return declaration;
  }

  removeDeclaration(declaration: Declaration): void {
    const { role, graph, value } = declaration;
    graph.listOf(role).delete(declaration);
    undeclare(declaration);
    if (role === "input") this.log.noteCause(value);
    this.log.declarations.remove(declaration);
    this.model.revision++;
    this.observer?.value(value);
  }

  setDeclaredType(declaration: Declaration, type: ValueType | undefined): void {
    this.log.rememberDeclaration(declaration);
    declaration.type = type;
    this.model.revision++;
    this.observer?.value(declaration.value);
  }

  /** Makes an output, or a `value_info` entry, name another value. */
  setDeclaredValue(declaration: Declaration, value: Value): void {
    const before = declaration.value;
    this.log.rememberDeclaration(declaration);
    undeclare(declaration);
    declaration.value = value;
    value.declarations = [...value.declarations, declaration];
    this.setDeclaredType(declaration, declaration.type);
    this.observer?.value(before);
  }

  addFunction(fn: LocalFunction): void {
    for (const graph of fn.attributeDefaults.flatMap(graphsIn)) graph.parent = fn.body;
    this.model.linkFunction(fn);
    this.log.functions.add(fn);
    this.model.revision++;
  }

  removeFunction(fn: LocalFunction): void {
    this.model.unlinkFunction(fn);
    this.log.functions.remove(fn);
    this.model.revision++;
    this.releaseGraph(fn.body);
  }

  /** Sets the version at which `domain` is imported, or drops the import. */
  setOpset(scope: Model | LocalFunction, domain: string, version: number | undefined): void {
    const index = scope.opsets.findLastIndex((entry) => canonicalDomain(entry.domain) === canonicalDomain(domain));
    const current = scope.opsets[index];
    if (current?.version === version) return;
    if (version === undefined) scope.opsets = scope.opsets.toSpliced(index, 1);
    else if (current) scope.opsets = scope.opsets.with(index, { ...current, version });
    else scope.opsets = [...scope.opsets, { domain, version }];
    this.log.changedHeaders.add(scope);
    this.model.revision++;
  }

  setDocString(scope: Model | LocalFunction, docString: string): void {
    scope.docString = docString;
    this.log.redescribed.add(scope);
    this.model.revision++;
  }

  setMetadata(metadata: Model["metadata"]): void {
    this.model.metadata = metadata;
    this.log.redescribed.add(this.model);
    this.model.revision++;
  }

  /** Replaces the fields that the IR keeps as bytes, such as a node's doc string and metadata. */
  setExtras(item: WithExtras, extras: Uint8Array | undefined): void {
    if (item.extras === extras) return;
    item.extras = extras;
    this.log.changedExtras.add(item);
    this.model.revision++;
  }

  /** From IR 4 on, an initializer listed as an input can be overridden, so passing that version unlists them. */
  raiseIrVersion(version: number): void {
    const { model } = this;
    if (model.irVersion >= version) return;
    if (model.irVersion < 4 && version >= 4) {
      for (const input of model.graph.inputs) if (input.value.initializer) this.removeDeclaration(input);
    }
    model.irVersion = version;
    this.log.changedHeaders.add(model);
    model.revision++;
  }

  private listsInitializersAsInputs(graph: Graph): boolean {
    return this.model.irVersion < 4 && graph === this.model.graph;
  }

  private touch(node: Node): void {
    this.log.rememberNode(node);
    this.model.revision++;
    this.observer?.node(node);
  }

  private produce(node: Node, output: Value): void {
    if (output.isDefined) throw new Error(`Internal error: ${output.name} would be defined twice.`);
    output.producer = node;
    this.define(output, node.graph);
  }

  private define(value: Value, graph: Graph): void {
    this.valueNames?.reserve(value.name);
    this.rehome(value, graph);
    this.observer?.value(value);
  }

  private rehome(value: Value, graph: Graph): void {
    if (value.graph === graph) return;
    this.log.rememberGraph(value);
    value.graph = graph;
    for (const info of value.declarations) {
      if (info.role !== "info") continue;
      this.removeDeclaration(info);
      this.addDeclaration("info", graph, value, info.type, info.extras);
    }
  }

  private release(node: Node): void {
    node.disconnect();
    node.removed = true;
    this.tellOfReaders(node.inputs);
  }

  private tellOfReaders(values: readonly (Value | undefined)[]): void {
    const { observer } = this;
    if (observer) values.forEach((value) => value && observer.value(value));
  }

  private releaseGraph(graph: Graph): void {
    for (const inner of graphsUnder(graph)) {
      for (const node of inner.nodes) this.release(node);
      for (const declaration of [...inner.outputs, ...inner.valueInfos]) {
        undeclare(declaration);
        this.observer?.value(declaration.value);
      }
    }
  }
}

function resolve(place: InsertionPoint): [graph: Graph, next: Node | undefined] {
  if ("before" in place) return [place.before.graph, place.before];
  return "after" in place ? [place.after.graph, place.after.next] : [place.endOf, undefined];
}
