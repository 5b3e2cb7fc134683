import { defaultOf } from "../analysis/calls";
import type { Attribute } from "../ir/attribute";
import { Editor, type Place } from "../ir/editor";
import { required } from "../ir/errors";
import { Graph } from "../ir/graph";
import { LocalFunction, Model } from "../ir/model";
import type { Node } from "../ir/node";
import type { ValueType } from "../ir/type";
import { type Declaration, Value } from "../ir/value";

export interface CloneOptions {
  /** Without these, a copy has the name of its original, which suits only another model or function. */
  readonly valueName?: (name: string) => string;
  readonly nodeName?: (name: string) => string;
  /** Changes each declared type on the way. */
  readonly retype?: (type: ValueType) => ValueType;
  /** What stands for a reference to an attribute; `undefined` omits it. Without this, references are copied. */
  readonly bind?: (name: string) => Attribute | undefined;
}

/** A place at which several nodes can be added, and keep their order. */
export type RunPlace = Exclude<Place, { after: Node }>;

/** Copies nodes and graphs. A value that was neither copied nor given a stand-in is read by the copies as it is. */
export class Cloner {
  private readonly copies = new Map<Value, Value | undefined>();
  /** Fills graphs that are in no model yet. The node or function that holds them stands for them in the log. */
  private readonly draft = new Editor(new Model());

  constructor(private readonly options: CloneOptions = {}) {}

  /** Copies will read `standIn` for `value`, or omit the input. One without a definition is defined by the copy. */
  substitute(value: Value, standIn: Value | undefined): void {
    this.copies.set(value, standIn);
  }

  copyOf(value: Value): Value | undefined {
    return this.copies.has(value) ? this.copies.get(value) : value;
  }

  /** The copy of `value` in `graph`, which the caller is to define. */
  newCopy(value: Value, graph: Graph): Value {
    const standIn = this.copies.get(value);
    const copy =
      standIn && !standIn.isDefined ? standIn : new Value(this.options.valueName?.(value.name) ?? value.name, graph);
    this.copies.set(value, copy);
    return copy;
  }

  /** The nodes need not be sorted. Their `value_info` entries are left to the caller. */
  nodes(editor: Editor, nodes: readonly Node[], place: RunPlace): Node[] {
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
      return editor.addNode({ opType, domain, overload, name, extras, inputs, outputs, attributes }, place);
    });
  }

  /** Graphs in it are copied too, so the result must be given to a node, or they go on reading their captures. */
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
      if (info.value.isDefined && this.copyOf(info.value)) this.declaration(this.draft, info, graph);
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

/**
 * The cloner for the body of `fn` as one call runs it: references become the `given` attributes or the defaults.
 * A graph argument belongs to the caller, so `forArguments` copies it, and its captures never mean the body's values.
 * No default may refer to an attribute, which `CallObstacles` checks.
 */
export function clonerForCall(
  fn: LocalFunction,
  given: readonly Attribute[],
  options: CloneOptions,
  forArguments: Cloner,
): Cloner {
  const cloner: Cloner = new Cloner({
    ...options,
    bind(name) {
      const argument = given.find((candidate) => candidate.name === name);
      if (argument) return forArguments.attribute(argument);
      const fallback = defaultOf(fn, name);
      return fallback && cloner.attribute(fallback);
    },
  });
  return cloner;
}

/** A function with the header of `source`, the given body, and no attributes. */
export function functionLike(source: LocalFunction, body: Graph): LocalFunction {
  const { opType, domain, overload, docString, opsets, extras } = source;
  return Object.assign(new LocalFunction(body), { opType, domain, overload, docString, opsets, extras });
}

/** An equal function, for another model. */
export function cloneFunction(source: LocalFunction): LocalFunction {
  const cloner = new Cloner();
  const copy = functionLike(source, cloner.graph(source.body));
  copy.attributeNames = source.attributeNames;
  copy.attributeDefaults = source.attributeDefaults.flatMap((fallback) => cloner.attribute(fallback) ?? []);
  return copy;
}
