import { type Attribute, graphsIn, tensorsIn } from "./attribute";
import type { Graph } from "./graph";
import type { Model } from "./model";
import type { Node } from "./node";
import { Tensor } from "./tensor";
import type { Value } from "./value";

/** `graph` and every graph nested in it, outer before inner. Recursion follows nesting only, which readers limit. */
export function graphsUnder(graph: Graph, found: Graph[] = []): Graph[] {
  found.push(graph);
  if (!graph.mayHaveSubgraphs) return found;
  for (let node = graph.first; node; node = node.next) {
    if (node.subgraphs.length > 0) for (const subgraph of node.subgraphs) graphsUnder(subgraph, found);
  }
  return found;
}

/** The main graph, the function bodies, their default graph attributes, and all that is nested in those. */
export function allGraphs(model: Model): Graph[] {
  const found = graphsUnder(model.graph);
  for (const fn of model.functions) {
    for (const graph of [fn.body, ...fn.attributeDefaults.flatMap(graphsIn)]) graphsUnder(graph, found);
  }
  return found;
}

export function allNodes(model: Model): Node[] {
  const nodes: Node[] = [];
  for (const graph of allGraphs(model)) graph.nodes.forEach((node) => nodes.push(node));
  return nodes;
}

export function countNodes(model: Model): number {
  return allGraphs(model).reduce((count, graph) => count + graph.nodeCount, 0);
}

/** The inputs, initializers and node outputs of `graph` itself, each once, in that order. */
export function valuesDefinedIn(graph: Graph): Value[] {
  const values = graph.inputs.map(({ value }) => value);
  graph.initializers.forEach((value) => value.isInput || values.push(value));
  const add = (output: Value | undefined): unknown => output && values.push(output);
  graph.nodes.forEach(({ outputs }) => outputs.forEach(add));
  return values;
}

/** The outer values that the node's subgraphs read or return. They are dependencies just as its inputs are. */
export function capturesOf(node: Node): Value[] {
  if (node.subgraphs.length === 0) return [];
  const inner = new Set(node.subgraphs.flatMap((subgraph) => graphsUnder(subgraph)));
  const captures = new Set<Value>();
  for (const graph of inner) {
    const read = [...graph.nodes.flatMap(({ inputs }) => inputs), ...graph.outputs.map(({ value }) => value)];
    for (const value of read) if (value && !inner.has(value.graph)) captures.add(value);
  }
  return [...captures];
}

/** Everything that must be computed before `node`: its inputs and its captures. */
export function dependenciesOf(node: Node): Value[] {
  const inputs = node.inputs.filter((input) => input !== undefined);
  return node.subgraphs.length === 0 ? inputs : [...inputs, ...capturesOf(node)];
}

/** Every tensor in the model, in initializers and in attributes. */
export function allTensors(model: Model): Tensor[] {
  const tensors: Tensor[] = [];
  const addFrom = (attribute: Attribute): void => tensorsIn(attribute).forEach((tensor) => tensors.push(tensor));
  for (const graph of allGraphs(model)) {
    for (const { initializer } of graph.initializers) {
      if (initializer instanceof Tensor) tensors.push(initializer);
      else if (initializer) tensors.push(initializer.values, initializer.indices);
    }
    graph.nodes.forEach(({ attributes }) => attributes.forEach(addFrom));
  }
  for (const fn of model.functions) fn.attributeDefaults.forEach(addFrom);
  return tensors;
}
