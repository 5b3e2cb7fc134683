import { declare, Graph } from "./graph";
import type { Node } from "./node";
import type { SparseTensor, Tensor } from "./tensor";
import type { ValueType } from "./type";
import { type Declaration, Value } from "./value";

/** Graphs and types may nest this deep. Protobuf's own readers stop at about 30 graphs. */
export const MAX_NESTING = 64;

const isDefined = (value: Value): boolean => value.isDefined;

/**
 * Turns names into values while a file is read. A name may be used before it is defined, so each use gets a value at
 * once, and `finish` hands those that stayed undefined to the enclosing graph.
 *
 * Nothing here fails: a name defined twice yields two values, and an undefined name a value with no definition.
 */
export class GraphBuilder {
  readonly graph = new Graph();
  readonly depth: number;
  private readonly inputs: Declaration[] = [];
  private readonly outputs: Declaration[] = [];
  private hasUniqueNames = true;

  constructor(
    private readonly parent?: GraphBuilder,
    private readonly values = new Map<string, Value>(),
  ) {
    this.graph.parent = parent?.graph;
    this.depth = parent ? parent.depth + 1 : 0;
  }

  /** A builder for the next version of this outermost graph, which takes over its values and leaves it unusable. */
  reopen(): GraphBuilder {
    const next = new GraphBuilder(undefined, this.values);
    for (const value of this.values.values()) value.reset(next.graph);
    return next;
  }

  /**
   * Whether a node of the graph that was reopened would get the same outputs if it were added now. The second value of
   * a name has stayed in the old graph.
   */
  canKeep({ outputs }: Node): boolean {
    return outputs.every((output) => !output || (output.graph === this.graph && !output.isDefined));
  }

  keep(node: Node): void {
    node.reconnect();
    for (const output of node.outputs) if (output) output.producer = node;
    this.graph.link(node);
  }

  /** `node` has its attributes already. An empty name is an omitted input or output. */
  addNode(node: Node, inputs: readonly string[], outputs: readonly string[]): void {
    node.connect(inputs.map((name) => (name === "" ? undefined : this.use(name))));
    node.outputs = outputs.map((name) => {
      if (name === "") return undefined;
      const value = this.define(name, isDefined);
      value.producer = node;
      return value;
    });
    node.subgraphs.forEach((subgraph) => (subgraph.owner = node));
    this.graph.link(node);
  }

  addInitializer(name: string, initializer: Tensor | SparseTensor): Value {
    const value = this.define(name, (other) => other.producer !== undefined || other.initializer !== undefined);
    value.initializer = initializer;
    this.graph.initializers.add(value);
    return value;
  }

  declare(role: Declaration["role"], name: string, type: ValueType | undefined, extras?: Uint8Array): Declaration {
    const value =
      role === "input" ? this.define(name, (other) => other.producer !== undefined || other.isInput) : this.use(name);
    const declaration = declare(role, this.graph, value, type, extras);
    if (role === "info") this.graph.valueInfos.add(declaration);
    else (role === "input" ? this.inputs : this.outputs).push(declaration);
    return declaration;
  }

  finish(): Graph {
    this.graph.inputs = this.inputs;
    this.graph.outputs = this.outputs;
    this.graph.wasReadWithUniqueNames = this.hasUniqueNames;
    const { parent } = this;
    if (parent) {
      const captures = [...this.values.values()].filter((value) => !value.isDefined);
      redirect(new Map(captures.map((value) => [value, parent.use(value.name)])));
    }
    return this.graph;
  }

  private use(name: string): Value {
    let value = this.values.get(name);
    if (!value) this.values.set(name, (value = new Value(name, this.graph)));
    return value;
  }

  private define(name: string, clashes: (other: Value) => boolean): Value {
    const value = this.use(name);
    if (!clashes(value)) return value;
    this.hasUniqueNames = false;
    return new Value(name, this.graph);
  }
}

/** Each reader is connected once, however many of these values it reads. */
function redirect(targets: ReadonlyMap<Value, Value>): void {
  for (const node of new Set([...targets.keys()].flatMap(({ readers }) => readers))) {
    node.connect(node.inputs.map((input) => input && (targets.get(input) ?? input)));
  }
  for (const [from, to] of targets) {
    for (const declaration of from.declarations) declaration.value = to;
    if (from.declarations.length > 0) to.declarations = [...to.declarations, ...from.declarations];
  }
}
