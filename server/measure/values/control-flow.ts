// What the subgraphs of If, Loop and Scan are given. The runtime shows only their results, so a trace runs them itself.
import { denseTensorOf } from "../../analysis/dense-tensor";
import { elementCountOf, rawByteLength } from "../../ir/element-type";
import type { Graph } from "../../ir/graph";
import type { Node } from "../../ir/node";
import type { Declaration, Value } from "../../ir/value";
import { dataOf, makeData, readerOf } from "../../runtime/data";
import type { Data } from "../../runtime/messages";
import type { Bindings } from "./schedule";

/** The elements of some values in order. Those of a sequence cannot be had. */
type Arguments = readonly (Data | undefined)[];
type Reader = (value: Value | undefined) => Data | undefined;

export interface SubgraphRun {
  readonly graph: Graph;
  readonly inputs: Arguments;
  /** From 0. A branch has none. */
  readonly iteration?: number;
}

export function isControlFlow(node: Node): boolean {
  return node.is("If") || node.is("Loop") || node.is("Scan");
}

/** Yields each run of one of the node's subgraphs, and takes that run's outputs in order to make the next. */
export function* subgraphRuns(node: Node, read: Reader): Generator<SubgraphRun, void, Arguments> {
  const inputs = node.inputs.map(read);
  const body = node.subgraph("body");
  if (node.is("If")) {
    const branch = inputs[0] && node.subgraph(firstOf(inputs[0]) ? "then_branch" : "else_branch");
    if (branch) yield { graph: branch, inputs: [] };
  } else if (body && node.is("Loop")) yield* loopIterations(body, inputs);
  // Scan's first version has an input and an axis more, for batches.
  else if (body?.inputs.length === inputs.length) yield* scanIterations(node, body, inputs);
}

/** What the outer graph holds, and the inputs of one run of a subgraph. */
export function bindingsFor({ graph, inputs }: SubgraphRun, outer: Bindings): Map<Value, Data> {
  const bindings = new Map(outer);
  for (const [index, { value }] of graph.inputs.entries()) {
    const data = inputs[index];
    if (data) bindings.set(value, data);
  }
  return bindings;
}

/** The elements of a value that is held or stored. */
export function elementsOf(value: Value, held: Bindings): Data | undefined {
  const stored = held.has(value) ? undefined : denseTensorOf(value);
  return stored ? dataOf(stored) : held.get(value);
}

const firstOf = (data: Data): number => readerOf(data)(0);

function* loopIterations(
  graph: Graph,
  [trips, condition, ...initial]: Arguments,
): Generator<SubgraphRun, void, Arguments> {
  const [counterPort, conditionPort] = graph.inputs;
  let goesOn = !condition || firstOf(condition) !== 0;
  let state: Arguments = initial;
  for (let iteration = 0; goesOn && iteration < (trips ? firstOf(trips) : Infinity); iteration++) {
    const own = [
      makeData("int64", dimsOfSingle(counterPort), () => iteration),
      makeData("bool", dimsOfSingle(conditionPort), () => 1),
    ];
    const [next, ...results] = yield { graph, inputs: [...own, ...state], iteration };
    goesOn = next !== undefined && firstOf(next) !== 0;
    state = results.slice(0, initial.length);
  }
}

/** The runtime gives a body its counter and its condition as scalars or as vectors, whichever the body declares. */
function dimsOfSingle(port: Declaration | undefined): number[] {
  return port?.type?.kind === "tensor" && port.type.shape?.length ? [1] : [];
}

function* scanIterations(node: Node, graph: Graph, inputs: Arguments): Generator<SubgraphRun, void, Arguments> {
  const stateCount = inputs.length - (node.int("num_scan_inputs") ?? 0);
  const scanned = inputs.slice(stateCount).map((data, index) => {
    const axis = node.ints("scan_input_axes")?.[index] ?? 0;
    const isReversed = node.ints("scan_input_directions")?.[index] === 1;
    return { data, axis: axis < 0 ? axis + (data?.dims.length ?? 0) : axis, isReversed };
  });
  const lengths = new Set(scanned.map(({ data, axis }) => data?.dims[axis]));
  const [length = 0] = lengths.size === 1 ? lengths : [];
  let state = inputs.slice(0, stateCount);
  for (let iteration = 0; iteration < length; iteration++) {
    const slices = scanned.map(
      ({ data, axis, isReversed }) => data && sliceOf(data, axis, isReversed ? length - 1 - iteration : iteration),
    );
    state = (yield { graph, inputs: [...state, ...slices], iteration }).slice(0, stateCount);
  }
}

function sliceOf(data: Data, axis: number, index: number): Data {
  const dims = data.dims.toSpliced(axis, 1);
  const inner = elementCountOf(data.dims.slice(axis + 1));
  const starts = Array.from(
    { length: elementCountOf(data.dims.slice(0, axis)) },
    (_, outer) => (outer * (data.dims[axis] ?? 0) + index) * inner,
  );
  if (data.type === "string")
    return { type: "string", dims, strings: starts.flatMap((start) => data.strings.slice(start, start + inner)) };
  const { type, bytes } = data;
  const runs = starts.map((start) => bytes.subarray(rawByteLength(type, start), rawByteLength(type, start + inner)));
  return { type, dims, bytes: Buffer.concat(runs) };
}
