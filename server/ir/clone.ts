// Copies of nodes, graphs, functions and models. A copy shares its tensors and types, which never change.
import type { Attribute } from "./attribute";
import { DenseMap } from "./dense-map";
import { Editor, type InsertionPoint } from "./editor";
import { required } from "./errors";
import { Graph } from "./graph";
import { LocalFunction, Model } from "./model";
import type { Node } from "./node";
import type { ValueType } from "./type";
import { type Declaration, Value } from "./value";

export interface CloneOptions {
  /** Without these, a copy has the name of its original, which suits only another model or function. */
  readonly valueName?: (name: string) => string;
  readonly nodeName?: (name: string) => string;
  /** Changes each declared type on the way. */
  readonly retype?: (type: ValueType) => ValueType;
  /** What stands for a reference to an attribute; `undefined` omits it. Without this, references are copied. */
  readonly bind?: (name: string) => Attribute | undefined;
  /** Whether a name that nothing defines gets a copy too, and keeps its `value_info` entries. It suits a whole model. */
  readonly copiesUndefined?: boolean;
  /** Told of each node that is copied, in subgraphs too. */
  readonly onNode?: (original: Node, copy: Node) => void;
}

/** A place at which several nodes can be added, and keep their order. */
export type RunInsertionPoint = Exclude<InsertionPoint, { after: Node }>;

/** Copies nodes and graphs. A value that was neither copied nor given a stand-in is read by the copies as it is. */
export class Cloner {
  private readonly copies = new DenseMap<Value, Value | undefined>();
  /** With `copiesUndefined`, the copy of each graph, in which its undefined names are to live. */
  private readonly graphs = new Map<Graph, Graph>();
  /** Fills graphs that are in no model yet. The node or function that holds them stands for them in the log. */
  private readonly draft = new Editor(new Model());

  constructor(private readonly options: CloneOptions = {}) {}

  /**
   * Makes copies read `standIn` in place of `value`, or omit that input if it is `undefined`. If the stand-in has no
   * definition yet, the copy of the value's producer defines it.
   */
  substitute(value: Value, standIn: Value | undefined): void {
    this.copies.set(value, standIn);
  }

  copyOf(value: Value): Value | undefined {
    if (this.copies.has(value)) return this.copies.get(value);
    const graph = this.graphs.get(value.graph);
    return graph ? this.newCopy(value, graph) : value;
  }

  /** The copy of `value` in `graph`, which the caller is to define. */
  newCopy(value: Value, graph: Graph): Value {
    const standIn = this.copies.get(value);
    const copy =
      standIn && !standIn.isDefined ? standIn : new Value(this.options.valueName?.(value.name) ?? value.name, graph);
    this.copies.set(value, copy);
    return copy;
  }

  /** Copies the nodes, which need not be sorted, to `place`. Their `value_info` entries are left to the caller. */
  nodes(editor: Editor, nodes: readonly Node[], place: RunInsertionPoint): Node[] {
    const graph = "before" in place ? place.before.graph : place.endOf;
    const results = nodes.map(({ outputs }) => outputs.map((output) => output && this.newCopy(output, graph)));
    return nodes.map((node, index) => {
      const { opType, domain, overload, extras } = node;
      const name = node.name && (this.options.nodeName?.(node.name) ?? node.name);
      const inputs = node.inputs.map((input) => input && this.copyOf(input));
      // An operator with a variadic input takes no empty name, so what a call omitted at the end is left off.
      while (inputs.length > 0 && !inputs.at(-1) && node.inputs[inputs.length - 1]) inputs.pop();
      const attributes = node.attributes.flatMap((attribute) => this.attribute(attribute) ?? []);
      const outputs = results[index] ?? [];
      const copy = editor.addNode({ opType, domain, overload, name, extras, inputs, outputs, attributes }, place);
      this.options.onNode?.(node, copy);
      return copy;
    });
  }

  /**
   * Copies an attribute and the graphs in it. The result must be given to a node, because those graphs already count as
   * readers of their captures.
   */
  attribute(source: Attribute): Attribute | undefined {
    if (source.kind === "graph") return { ...source, value: this.graph(source.value) };
    if (source.kind === "graphs") return { ...source, value: source.value.map((graph) => this.graph(graph)) };
    if (source.kind !== "reference" || !this.options.bind) return source;
    const bound = this.options.bind(source.value);
    return bound && { ...bound, name: source.name };
  }

  graph(source: Graph): Graph {
    const graph = new Graph();
    graph.name = source.name;
    graph.extras = source.extras;
    const { copiesUndefined = false } = this.options;
    if (copiesUndefined) this.graphs.set(source, graph);
    for (const input of source.inputs) {
      this.newCopy(input.value, graph);
      this.declaration(this.draft, input, graph);
    }
    for (const value of source.initializers) {
      const copy = value.isInput ? this.requiredCopy(value) : this.newCopy(value, graph);
      this.draft.setInitializer(copy, required(value.initializer, `the initializer ${value.name}`), graph);
    }
    this.nodes(this.draft, source.nodes, { endOf: graph });
    for (const output of source.outputs) this.declaration(this.draft, output, graph);
    for (const info of source.valueInfos) {
      if ((copiesUndefined || info.value.isDefined) && this.copyOf(info.value))
        this.declaration(this.draft, info, graph);
    }
    return graph;
  }

  /** Declares the copy of the value in `graph`, as `source` declares the value. */
  declaration(editor: Editor, { role, value, type, extras }: Declaration, graph: Graph): void {
    const copiedType = type && (this.options.retype?.(type) ?? type);
    editor.addDeclaration(role, graph, this.requiredCopy(value), copiedType, extras);
  }

  private requiredCopy(value: Value): Value {
    return required(this.copyOf(value), `the copy of ${value.name}`);
  }
}

/** A function with the header of `source`, the given body, and no attributes. */
export function functionLike(source: LocalFunction, body: Graph): LocalFunction {
  const { opType, domain, overload, docString, opsets, extras } = source;
  return Object.assign(new LocalFunction(body), { opType, domain, overload, docString, opsets, extras });
}

/** An equal function, for another model. */
export function cloneFunction(source: LocalFunction, cloner = new Cloner()): LocalFunction {
  const copy = functionLike(source, cloner.graph(source.body));
  copy.attributeNames = source.attributeNames;
  copy.attributeDefaults = source.attributeDefaults.flatMap((fallback) => cloner.attribute(fallback) ?? []);
  return copy;
}

export interface ModelClone {
  readonly model: Model;
  /** The counterpart of a node of the original. */
  readonly nodeFor: (original: Node) => Node;
  readonly valueFor: (original: Value) => Value;
}

/** An equal model that can be edited without a trace in `source`, even if it is invalid. No tensor is read or copied. */
export function cloneModel(source: Model): ModelClone {
  const nodes = new Map<Node, Node>();
  const cloner = new Cloner({ copiesUndefined: true, onNode: (original, copy) => nodes.set(original, copy) });
  const model = new Model(cloner.graph(source.graph));
  const editor = new Editor(model);
  for (const fn of source.functions) editor.addFunction(cloneFunction(fn, cloner));
  const { irVersion, opsets, producerName, producerVersion, domain, modelVersion } = source;
  const { docString, metadata, extras, revision } = source;
  Object.assign(model, { irVersion, opsets, producerName, producerVersion, domain, modelVersion });
  Object.assign(model, { docString, metadata, extras, revision });
  return {
    model,
    nodeFor: (original) => required(nodes.get(original), `the copy of ${original.label}`),
    valueFor: (original) => required(cloner.copyOf(original), `the copy of ${original.name}`),
  };
}
