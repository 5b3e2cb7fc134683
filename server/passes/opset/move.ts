import type { Attribute } from "../../ir/attribute";
import type { Graph } from "../../ir/graph";
import type { Node } from "../../ir/node";
import { Value } from "../../ir/value";
import { quoted } from "../../ir/wording";
import { Context } from "../../rewrite/context";
import type { Facts } from "../../rewrite/facts";
import { opWithOutputs, type Term } from "../../rewrite/term";

/** Knows the model as it is, but has the opset of the destination, so that new nodes are built for that. */
export class Destination extends Context {
  constructor(
    facts: Facts,
    graph: Graph,
    override readonly opset: number,
  ) {
    super(facts, graph);
  }
}

/** Why a node cannot move. The message is a sentence that names no node, so that equal causes can be grouped. */
export class Blocked extends Error {}

export function block(reason: string): never {
  throw new Blocked(reason);
}

/** How a node crosses one revision of its operator, in each direction. What is left out needs no change. */
export interface Revision {
  up?(move: Move): void;
  down?(move: Move): void;
}

/** One node on its way through the revisions of its operator. The model is not touched. */
export class Move {
  opType: string;
  inputs: (Term | undefined)[];
  attributes: readonly Attribute[];
  outputCount: number;
  private wrapResult: ((result: Term) => Term) | undefined;

  constructor(
    readonly node: Node,
    readonly context: Destination,
  ) {
    this.opType = node.opType;
    this.inputs = [...node.inputs];
    this.attributes = node.attributes;
    this.outputCount = node.outputs.length;
  }

  /** Blocks if the attribute is there, but its value is up to the callers of a function. */
  attribute(name: string): Attribute | undefined {
    const found = this.attributes.find((each) => each.name === name);
    if (found?.kind !== "reference" && found?.kind !== "opaque") return found;
    return block(`Its attribute ${quoted(name)} is set by the callers of a function. Inline the function first.`);
  }

  /** These getters give the attribute as the model has it. */
  int(name: string): number | undefined {
    return this.attribute(name) && this.node.int(name);
  }

  ints(name: string): number[] | undefined {
    return this.attribute(name) && this.node.ints(name);
  }

  float(name: string): number | undefined {
    return this.attribute(name) && this.node.float(name);
  }

  string(name: string): string | undefined {
    return this.attribute(name) && this.node.string(name);
  }

  set(changed: Attribute): void {
    const index = this.attributes.findIndex(({ name }) => name === changed.name);
    this.attributes = index < 0 ? [...this.attributes, changed] : this.attributes.with(index, changed);
  }

  drop(...names: readonly string[]): void {
    if (!this.attributes.some(({ name }) => names.includes(name))) return;
    this.attributes = this.attributes.filter(({ name }) => !names.includes(name));
  }

  /** The elements of an input that the older form needs in advance, or `undefined` if it is omitted. */
  constantInput(index: number, name: string): number[] | undefined {
    const input = this.inputs[index];
    if (!input) return undefined;
    const value = input instanceof Value ? input : undefined;
    const numbers = this.context.shape(value)?.includes(0) ? [] : this.context.numbers(value);
    return numbers ?? block(`Its input ${quoted(name)} is not a constant, and opset ${this.context.opset} needs one.`);
  }

  rank(): number {
    return this.context.rank(this.node.inputs[0]) ?? block("The rank of its input is not known.");
  }

  /** Puts further nodes, in the destination's form, after the first output. */
  wrap(around: (result: Term) => Term): void {
    this.wrapResult = around;
  }

  /** Whether the node can stay, with at most other attributes. */
  get keepsEdges(): boolean {
    const { node, inputs } = this;
    const hasSameInputs =
      inputs.length === node.inputs.length && node.inputs.every((input, index) => input === inputs[index]);
    return hasSameInputs && !this.wrapResult && this.opType === node.opType && this.outputCount === node.outputs.length;
  }

  results(): Term[] {
    const outputs = opWithOutputs(this.outputCount, this.opType, Array.from(this.inputs), ...this.attributes);
    return outputs.map((output, index) => (index === 0 && this.wrapResult ? this.wrapResult(output) : output));
  }
}
