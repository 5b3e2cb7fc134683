import { denseTensorOf } from "../../analysis/dense-tensor";
import { storedTensor } from "../../analysis/literals";
import { summarize, type TensorSummary } from "../../analysis/tensor-summary";
import { Spill } from "../../formats/files/spill";
import type { Graph } from "../../ir/graph";
import type { Node } from "../../ir/node";
import type { Tensor } from "../../ir/tensor";
import type { Value } from "../../ir/value";
import { dependenciesOf, graphsUnder, valuesDefinedIn } from "../../ir/walk";
import { tensorOf } from "../../runtime/data";
import type { Data } from "../../runtime/messages";
import { attempt } from "../../runtime/runtime";
import { bindingsFor, elementsOf, isControlFlow, subgraphRuns } from "./control-flow";
import { NonFiniteSearch } from "./non-finite";
import { NodeFailure, type PartRunner } from "./parts";
import type { Bindings } from "./schedule";

/** A loop is followed this far in search of the iteration that goes wrong. */
const MAX_ITERATIONS = 2000;

export interface TraceOptions {
  /** The values whose elements are kept. */
  readonly keeps?: ReadonlySet<Value> | undefined;
  /** Ends the run once the kept values are there. Then nothing else is summarized, unless a subgraph needs it. */
  readonly endsEarly?: boolean | undefined;
  /** Told how many nodes of the main graph have run. */
  readonly onNodes?: ((count: number) => void) | undefined;
}

/**
 * One run on one sample, with a summary of every value. Of an If it has the branch that was taken. Of a loop it has the
 * first iteration, unless a later one is where a failure, a NaN or an infinity in the loop's result begins.
 */
export class Trace {
  /** The nodes that ran, in order. Those of a subgraph come before the node that holds them. */
  readonly nodes: Node[] = [];
  /** The iteration, from 0, that each loop's body shows. */
  readonly iterations = new Map<Graph, number>();
  readonly search = new NonFiniteSearch((value) => this.summaryOf(value));
  failure: NodeFailure | undefined;
  private readonly summaries = new Map<Value, TensorSummary>();
  private readonly tensors = new Map<Value, Tensor>();
  private readonly spill = new Spill();

  constructor(
    private readonly runner: PartRunner,
    private readonly options: TraceOptions,
  ) {}

  async run(graph: Graph, inputs: Bindings): Promise<void> {
    try {
      await this.runGraph(graph, inputs);
    } catch (error) {
      if (!(error instanceof NodeFailure)) throw error;
      this.failure = error;
    }
  }

  /** A stored tensor is read when it is first asked for. One of more than `maxBytes` gets only its type and shape. */
  summaryOf(value: Value, maxBytes = Infinity): TensorSummary | undefined {
    const stored = this.summaries.has(value) ? undefined : readable(value);
    if (stored && stored.byteLength > maxBytes)
      return { type: stored.elementType, dims: stored.dims, stats: undefined, histogram: [], first: [] };
    if (stored) this.summaries.set(value, summarize(stored));
    return this.summaries.get(value);
  }

  /** The elements of a kept value, or of a stored tensor. */
  tensorOf(value: Value): Tensor | undefined {
    return this.tensors.get(value) ?? readable(value);
  }

  /** Gives the elements of a subgraph's outputs. */
  private async runGraph(graph: Graph, given: Bindings): Promise<(Data | undefined)[]> {
    const { keeps = new Set<Value>(), endsEarly, onNodes } = this.options;
    for (const [value, data] of given) {
      if (value.graph !== graph) continue;
      this.summaries.set(value, summarize(tensorOf(data)));
      this.keep(value, data);
    }
    const isLean = endsEarly && [...keeps].every((value) => !value.graph.parent);
    const holders = isLean ? [] : graph.nodes.filter(isControlFlow);
    /** How many of those nodes have yet to read each value. */
    const readers = new Map<Value, number>();
    for (const value of holders.flatMap(dependenciesOf)) readers.set(value, (readers.get(value) ?? 0) + 1);
    const isResult = (value: Value): boolean => graph.parent !== undefined && value.isOutput;
    const held = new Map(given);
    const wanted = {
      data: (value: Value) => keeps.has(value) || readers.has(value) || isResult(value),
      summary: (value: Value) => !isLean || keeps.has(value),
    };

    let count = 0;
    try {
      for await (const { nodes, data, summaries } of this.runner.run(wanted, graph, [given])) {
        for (const [value, summary] of summaries) this.summaries.set(value, summary);
        for (const [value, elements] of data) {
          this.keep(value, elements);
          const isAsComputed = !elements.layout && summaries.get(value)?.type === elements.type;
          if (isAsComputed && (readers.has(value) || isResult(value))) held.set(value, elements);
        }
        for (const node of nodes) {
          if (!isLean && isControlFlow(node)) {
            await this.enterAfterRun(node, held);
            for (const value of dependenciesOf(node)) {
              readers.set(value, (readers.get(value) ?? 0) - 1);
              if (readers.get(value) === 0 && !given.has(value) && !isResult(value)) held.delete(value);
            }
          }
          this.nodes.push(node);
        }
        if (graph.parent) continue;
        onNodes?.((count += nodes.length));
        if (endsEarly && [...keeps].every((value) => this.tensors.has(value))) break;
      }
    } catch (error) {
      // The node inside that fails is the better answer, and throws in its turn.
      if (error instanceof NodeFailure && error.node.graph === graph && isControlFlow(error.node))
        await this.enter(error.node, error.bindings, () => false);
      throw error;
    }
    return graph.parent ? graph.outputs.map(({ value }) => elementsOf(value, held)) : [];
  }

  /** The node has run as a whole, so if its subgraph does not run by itself, that is no fault of the model's. */
  private async enterAfterRun(node: Node, held: Bindings): Promise<void> {
    const { search } = this;
    const start = this.nodes.length;
    const hasNans = (value: Value): boolean => (this.summaryOf(value)?.stats?.nans ?? 0) > 0;
    const goesWrong =
      node.outputs.some((output) => output && search.isNonFinite(output)) && !dependenciesOf(node).some(hasNans);
    await attempt(this.enter(node, held, () => !goesWrong || search.first(this.nodes.slice(start)) !== undefined));
  }

  /** Runs the node's subgraph until `isEnough`. Each iteration replaces what the one before has left. */
  private async enter(node: Node, held: Bindings, isEnough: () => boolean): Promise<void> {
    const start = this.nodes.length;
    const runs = subgraphRuns(node, (value) => value && elementsOf(value, held));
    for (let next = runs.next([]); !next.done;) {
      const { graph, iteration } = next.value;
      this.nodes.length = start;
      for (const value of graphsUnder(graph).flatMap(valuesDefinedIn)) {
        if (!storedTensor(value)) this.summaries.delete(value);
        this.tensors.delete(value);
      }
      if (iteration !== undefined) this.iterations.set(graph, iteration);
      const outputs = await this.runGraph(graph, bindingsFor(next.value, held));
      if (isEnough() || iteration === MAX_ITERATIONS - 1) return;
      next = runs.next(outputs);
    }
  }

  private keep(value: Value, data: Data): void {
    if (this.options.keeps?.has(value)) this.tensors.set(value, this.spill.hold(tensorOf(data)));
  }
}

function readable(value: Value): Tensor | undefined {
  const tensor = denseTensorOf(value);
  return tensor?.problem === undefined ? tensor : undefined;
}
