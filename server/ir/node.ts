import { type Attribute, graphsIn, textOf } from "./attribute";
import type { Graph } from "./graph";
import type { Tensor } from "./tensor";
import type { Use, Value } from "./value";

export interface Operator {
  readonly opType: string;
  /** As written. The standard domain has two spellings, so compare through `canonicalDomain`. */
  readonly domain: string;
  readonly overload: string;
}

export function canonicalDomain(domain: string): string {
  return domain === "ai.onnx" ? "" : domain;
}

/** `Relu`, `com.microsoft.Gelu` or `local.F:v2`. */
export function operatorName({ opType, domain, overload }: Operator): string {
  if (domain === "" && overload === "") return opType;
  return `${canonicalDomain(domain) && `${domain}.`}${opType}${overload && `:${overload}`}`;
}

const none: readonly never[] = [];
/** Never written to, since `redirect` replaces only entries that exist. */
const noUses: never[] = [];
/** A node with more inputs and outputs than this is wide, as a `Concat` or a `Split` can be. */
const MAX_PORTS_OF_NARROW = 256;
const holdsGraphs = ({ kind }: Attribute): boolean => kind === "graph" || kind === "graphs";
const isUnknown = ({ kind }: Attribute): boolean => kind === "reference" || kind === "opaque";
let nodeCount = 0;

/** One call of an operator. Only readers of files and the editor change it. */
export class Node implements Operator {
  /** Its place in a `DenseMap`. */
  readonly serial = nodeCount++;
  name = "";
  opType = "";
  domain = "";
  overload = "";
  /**
   * An omitted optional input or output is `undefined`, and keeps its position. An edit of a wide node may change these
   * arrays in place, so copy one to keep it.
   */
  inputs: readonly (Value | undefined)[] = none;
  outputs: readonly (Value | undefined)[] = none;
  /** Protobuf fields that we do not model, such as the doc string and metadata. */
  extras: Uint8Array | undefined = undefined;
  previous: Node | undefined = undefined;
  next: Node | undefined = undefined;
  removed = false;
  /** Whether the node only stands for a change that has not been made; see `draft.ts`. */
  isDraft = false;
  /** Scratch space for `isSorted`, which runs after every keystroke and cannot afford a set of all nodes. */
  visit = 0;
  /** The graphs in the node's attributes. The setter of `attributes` keeps this up to date. */
  subgraphs: readonly Graph[] = none;
  /**
   * Whether an attribute is a reference or is opaque. If so, the typed getters below cannot tell an absent attribute
   * from one whose value is not known here.
   */
  hasUnknownAttribute = false;
  private ownAttributes: readonly Attribute[] = none;
  /** The arrays that a wide node has made for itself, and so may change. */
  private own: Partial<Record<"inputs" | "outputs", (Value | undefined)[]>> | undefined = undefined;
  private uses: (Use | undefined)[] = noUses;

  constructor(public graph: Graph) {}

  /** Whether this is the given operator. `house.Relu` is not `Relu`. */
  is(opType: string, domain = ""): boolean {
    return this.opType === opType && this.overload === "" && (this.domain && canonicalDomain(this.domain)) === domain;
  }

  /** What messages call the node: its name, or its first output's. */
  get label(): string {
    return this.name || (this.outputs.find((output) => output !== undefined)?.name ?? this.opType);
  }

  /** Whether looking at all inputs and outputs, once for each of them, would take too long. */
  get isWide(): boolean {
    return this.inputs.length + this.outputs.length > MAX_PORTS_OF_NARROW;
  }

  get attributes(): readonly Attribute[] {
    return this.ownAttributes;
  }

  set attributes(attributes: readonly Attribute[]) {
    this.ownAttributes = attributes;
    this.subgraphs = attributes.some(holdsGraphs) ? attributes.flatMap(graphsIn) : none;
    this.hasUnknownAttribute = attributes.some(isUnknown);
    if (this.subgraphs.length > 0) this.graph.mayHaveSubgraphs = true;
  }

  attribute(name: string): Attribute | undefined {
    const attributes = this.ownAttributes;
    return attributes.length === 0 ? undefined : attributes.find((candidate) => candidate.name === name);
  }

  /** Rounded beyond 2^53; `attribute` has the exact value. */
  int(name: string): number | undefined {
    const found = this.attribute(name);
    return found?.kind === "int" ? Number(found.value) : undefined;
  }

  ints(name: string): number[] | undefined {
    const found = this.attribute(name);
    return found?.kind === "ints" ? found.value.map(Number) : undefined;
  }

  float(name: string): number | undefined {
    const found = this.attribute(name);
    return found?.kind === "float" ? found.value : undefined;
  }

  floats(name: string): number[] | undefined {
    const found = this.attribute(name);
    return found?.kind === "floats" ? [...found.value] : undefined;
  }

  string(name: string): string | undefined {
    const found = this.attribute(name);
    return found?.kind === "string" ? textOf(found.value) : undefined;
  }

  strings(name: string): string[] | undefined {
    const found = this.attribute(name);
    return found?.kind === "strings" ? found.value.map(textOf) : undefined;
  }

  tensor(name: string): Tensor | undefined {
    const found = this.attribute(name);
    return found?.kind === "tensor" ? found.value : undefined;
  }

  subgraph(name: string): Graph | undefined {
    const found = this.attribute(name);
    return found?.kind === "graph" ? found.value : undefined;
  }

  /** Sets the inputs and keeps the values' lists of uses in step. */
  connect(inputs: readonly (Value | undefined)[]): void {
    const before = this.inputs;
    const kept = this.uses.map((use, index) => {
      if (before[index] === inputs[index]) return use;
      if (use) before[index]?.detach(use);
      return undefined;
    });
    this.uses = inputs.map((input, index) => kept[index] ?? input?.attach({ node: this, index, slot: 0 }));
    this.inputs = inputs;
  }

  /** Makes one of the present inputs read `value`. Unlike `connect`, it takes constant time. */
  redirect(index: number, value: Value): void {
    const use = this.uses[index];
    if (use) this.inputs[index]?.detach(use);
    this.setPort("inputs", index, value);
    this.uses[index] = value.attach({ node: this, index, slot: 0 });
  }

  /** Puts `value` in the place of one of the present outputs. */
  replaceOutput(old: Value, value: Value): void {
    this.setPort("outputs", this.outputs.indexOf(old), value);
  }

  private setPort(side: "inputs" | "outputs", index: number, value: Value): void {
    const own = this.own?.[side];
    const ports = own === this[side] ? own : this[side].slice();
    ports[index] = value;
    this[side] = ports;
    if (this.isWide) (this.own ??= {})[side] = ports;
  }

  /** Becomes a reader of its inputs again, after they were reset. */
  reconnect(): void {
    this.uses.forEach((use, index) => use && this.inputs[index]?.attach(use));
  }

  /** Stops being a reader, but remembers its inputs, so that a preview can still draw it. */
  disconnect(): void {
    this.uses.forEach((use, index) => {
      if (use) this.inputs[index]?.detach(use);
    });
    this.uses = noUses;
  }
}
