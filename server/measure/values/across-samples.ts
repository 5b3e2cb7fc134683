// Gets inner values for many samples at once, in branches and loops too, so that each can be reduced and dropped.
import type { Graph } from "../../ir/graph";
import { groupBy } from "../../ir/group-by";
import type { Node } from "../../ir/node";
import type { Value } from "../../ir/value";
import { dependenciesOf } from "../../ir/walk";
import type { Data } from "../../runtime/messages";
import { attempt } from "../../runtime/runtime";
import { bindingsFor, elementsOf, isControlFlow, subgraphRuns } from "./control-flow";
import type { PartRunner } from "./parts";

/** Later iterations of a loop are not looked at. */
const MAX_ITERATIONS = 16;

/** What a value held in one sample. A value in a loop's body has one of these for each iteration. */
export interface Occurrence {
  readonly sample: number;
  readonly data: Data;
}

type Visitor = (value: Value, occurrences: readonly Occurrence[]) => Promise<void> | void;

interface Frame {
  readonly sample: number;
  readonly bindings: Map<Value, Data>;
}

/**
 * Tells `visit` of each of the values once, with all that it held in the runner's samples. A value that no sample
 * reaches is left out. `visit` may use the runner's runtime for other models.
 */
export async function visitValues(
  runner: PartRunner,
  graph: Graph,
  values: Iterable<Value>,
  visit: Visitor,
): Promise<void> {
  const frames = runner.inputs.map((given, sample) => ({ sample, bindings: new Map(given) }));
  await new Walk(runner, new Set(values), visit).run(graph, frames);
}

class Walk {
  private readonly found = new Map<Value, Occurrence[]>();
  /** The control-flow nodes that have a wanted value inside. */
  private readonly holders = new Set<Node>();

  constructor(
    private readonly runner: PartRunner,
    private readonly wanted: ReadonlySet<Value>,
    private readonly visit: Visitor,
  ) {
    for (const value of wanted) {
      for (let { owner } = value.graph; owner && isControlFlow(owner); { owner } = owner.graph) this.holders.add(owner);
    }
  }

  /** Leaves a subgraph's results in each frame's bindings. */
  async run(graph: Graph, frames: readonly Frame[]): Promise<void> {
    const { wanted, holders } = this;
    const read = new Set([...holders].filter((node) => node.graph === graph).flatMap(dependenciesOf));
    const isBound = (value: Value): boolean => read.has(value) || (graph.parent !== undefined && value.isOutput);
    for (const { sample, bindings } of frames) {
      for (const [value, data] of bindings) if (value.graph === graph) this.note(value, sample, data);
    }
    const given = frames.map(({ bindings }) => new Map(bindings));
    const batches = this.runner.run({ data: (value) => wanted.has(value) || isBound(value) }, graph, given);
    for await (const { sample: index, nodes, data } of batches) {
      const { sample = 0, bindings } = frames[index] ?? {};
      for (const [value, elements] of data) {
        this.note(value, sample, elements);
        if (isBound(value) && !elements.layout) bindings?.set(value, elements);
      }
      if (index < frames.length - 1) continue;
      // The holder has run as a whole, so a subgraph that does not run by itself is no fault of the model's.
      for (const node of nodes) if (holders.has(node)) await attempt(this.enter(node, frames));
      if (!graph.parent) await this.flush(new Set(nodes));
    }
    if (!graph.parent) await this.flush();
  }

  private note(value: Value, sample: number, data: Data): void {
    if (!this.wanted.has(value)) return;
    const occurrences = this.found.get(value) ?? [];
    occurrences.push({ sample, data });
    this.found.set(value, occurrences);
  }

  /** A part that was halved yields its nodes in several batches, so only the values of `done` are sure to be whole. */
  private async flush(done?: ReadonlySet<Node | undefined>): Promise<void> {
    for (const [value, occurrences] of this.found) {
      if (done && value.producer && !value.graph.parent && !done.has(value.producer)) continue;
      this.found.delete(value);
      await this.visit(value, occurrences);
    }
  }

  /** All samples take each step together, so that they find their part loaded. */
  private async enter(node: Node, frames: readonly Frame[]): Promise<void> {
    let pending = frames.map((outer) => {
      const runs = subgraphRuns(node, (value) => value && elementsOf(value, outer.bindings));
      return { outer, runs, step: runs.next([]) };
    });
    for (let iteration = 0; iteration < MAX_ITERATIONS && pending.length > 0; iteration++) {
      const entered = pending.flatMap(({ outer, runs, step }) => {
        if (step.done) return [];
        const bindings = bindingsFor(step.value, outer.bindings);
        return { outer, runs, graph: step.value.graph, sample: outer.sample, bindings };
      });
      for (const [graph, inner] of groupBy(entered, (each) => each.graph)) await this.run(graph, inner);
      pending = entered.map(({ outer, runs, graph, bindings }) => {
        return { outer, runs, step: runs.next(graph.outputs.map(({ value }) => elementsOf(value, bindings))) };
      });
    }
  }
}
