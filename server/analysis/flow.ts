import type { Graph } from "../ir/graph";
import type { Model } from "../ir/model";
import type { Node } from "../ir/node";
import type { Declaration, Value } from "../ir/value";
import { CallGraph } from "./calls";

const isValue = (value: Value | undefined): value is Value => value !== undefined;
const positionAmong = (ports: readonly Declaration[], value: Value): number =>
  ports.findIndex((port) => port.value === value);

/** Follows a value backwards across the borders of functions and subgraphs, where no edge shows its source. */
export class Flow {
  private calls: CallGraph | undefined;

  constructor(private readonly model: Model) {}

  /** For the result of a call, what the body returns. For a function's input, the argument of every call. */
  acrossCalls(value: Value): Value[] {
    const { model } = this;
    const { producer, graph } = value;
    if (model.functionCount === 0) return [];
    if (producer) {
      return [model.functionCalledBy(producer)?.body.outputs[producer.outputs.indexOf(value)]?.value].filter(isValue);
    }
    const fn = value.isInput && !graph.parent ? model.functionOf(graph) : undefined;
    if (!fn) return [];
    const position = positionAmong(graph.inputs, value);
    this.calls ??= new CallGraph(model);
    return this.calls
      .callsOf(fn)
      .map(({ node }) => node.inputs[position])
      .filter(isValue);
  }

  /** For a result of control flow, what its subgraphs return. For an input of a body, what starts it and carries on. */
  acrossSubgraphs(value: Value): Value[] {
    const { producer, graph } = value;
    if (producer) {
      if (producer.subgraphs.length === 0) return [];
      const position = producer.outputs.indexOf(value);
      // The body of a Loop takes the counter and the condition first, and returns the condition first.
      const skipped = producer.is("Loop") ? 1 : 0;
      const returned = producer.subgraphs.map(({ outputs }) => outputs[position + skipped]?.value);
      const initial = producer.subgraphs.map((body) => argumentOf(producer, body, position + 2 * skipped));
      return [...returned, ...initial].filter(isValue);
    }
    if (!graph.owner || !value.isInput) return [];
    const position = positionAmong(graph.inputs, value);
    const carried = graph.outputs[graph.owner.is("Loop") ? position - 1 : position]?.value;
    return [argumentOf(graph.owner, graph, position), carried].filter(isValue);
  }

  /** Whether the node only hands values to other graphs and takes their results. */
  isBorder(node: Node): boolean {
    return node.subgraphs.length > 0 || this.model.functionCalledBy(node) !== undefined;
  }
}

/** The first version of Scan has one input more than its body, at the front. */
function argumentOf(holder: Node, body: Graph, position: number): Value | undefined {
  return holder.inputs[position + Math.max(0, holder.inputs.length - body.inputs.length)];
}
