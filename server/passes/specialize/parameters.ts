import { type CallGraph, nodesOfFunction } from "../../analysis/calls";
import { graphsIn } from "../../ir/attribute";
import type { Graph } from "../../ir/graph";
import type { LocalFunction, Model } from "../../ir/model";
import type { Node } from "../../ir/node";
import type { Value } from "../../ir/value";

/** What a function's body does with its parameters. Handing one to a function that ignores it is not reading it. */
export interface Parameters {
  /** The attributes that it reads, sorted. */
  readonly attributes: ReadonlySet<string>;
  /** The positions of the inputs that it reads. */
  readonly inputs: ReadonlySet<number>;
  /** The positions of the inputs that pick a branch of an `If`. */
  readonly selectors: ReadonlySet<number>;
}

/** A condition that is computed with any other operator is taken to test data, and not to select. */
const logicalOperators = ["And", "Cast", "Equal", "Identity", "Not", "Or", "Xor"];

export function parametersOfFunctions(model: Model, graph: CallGraph): ReadonlyMap<LocalFunction, Parameters> {
  const known = new Map<LocalFunction, Parameters>();
  const calleeOf = (node: Node): Parameters | undefined => {
    const callee = model.functionCalledBy(node);
    return callee && known.get(callee);
  };
  for (const fn of graph.calleesFirst) known.set(fn, parametersOf(fn, calleeOf));
  return known;
}

function parametersOf(fn: LocalFunction, calleeOf: (node: Node) => Parameters | undefined): Parameters {
  const [attributes, read] = [new Set<string>(), new Set<Value | undefined>()];
  const visit = (graph: Graph): void => {
    for (const { value } of graph.outputs) read.add(value);
    for (const node of graph.nodes) {
      const callee = calleeOf(node);
      for (const [index, input] of node.inputs.entries()) if (!callee || callee.inputs.has(index)) read.add(input);
      for (const attribute of node.attributes) {
        if (callee && !callee.attributes.has(attribute.name)) continue;
        if (attribute.kind === "reference") attributes.add(attribute.value);
        graphsIn(attribute).forEach(visit);
      }
    }
  };
  [fn.body, ...fn.attributeDefaults.flatMap(graphsIn)].forEach(visit);

  const conditions = new Set(
    nodesOfFunction(fn).flatMap((node) =>
      node.inputs.filter((_, index) => node.is("If") || calleeOf(node)?.selectors.has(index)),
    ),
  );
  for (const condition of conditions) {
    const producer = condition?.producer;
    if (logicalOperators.some((opType) => producer?.is(opType)))
      producer?.inputs.forEach((input) => conditions.add(input));
  }
  const positionsIn = (values: ReadonlySet<Value | undefined>): Set<number> =>
    new Set(fn.body.inputs.flatMap(({ value }, index) => (values.has(value) ? [index] : [])));
  return { attributes: new Set([...attributes].sort()), inputs: positionsIn(read), selectors: positionsIn(conditions) };
}
