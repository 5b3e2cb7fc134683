import { Amount, nodesWork } from "../../analysis/cost";
import { shapesAtDefaultSizes } from "../../analysis/default-sizes";
import type { Shapes } from "../../analysis/shapes";
import type { Sizes } from "../../analysis/unnamed-dims";
import { DenseMap } from "../../ir/dense-map";
import { elementInfo } from "../../ir/element-type";
import { flatMap } from "../../ir/flat-map";
import type { Model } from "../../ir/model";
import { dependencyOrder } from "../../ir/order";
import type { Value } from "../../ir/value";
import { dependenciesOf } from "../../ir/walk";
import { product } from "../../ops/symbolic/arithmetic";
import type { Levels, Stage } from "./levels";
import type { PartitionPlan } from "./plan";
import type { Step } from "./steps";

/** The tensors that pass between parts, each counted once. The model's own inputs and outputs are not among them. */
export interface Traffic {
  readonly tensors: number;
  readonly bytes: number;
  /** Tensors that `bytes` leaves out, because their size is unknown. */
  readonly unknownTensors: number;
}

export interface Work {
  readonly nodes: number;
  readonly multiplyAdds: number;
  /** Nodes that `multiplyAdds` leaves out, because their share is unknown. */
  readonly unknownNodes: number;
}

/** A value that one step computes and another reads, perhaps through no-ops. */
export interface Edge {
  readonly value: Value;
  readonly from: Step;
  readonly to: Step;
}

/** Measures steps and the values between them, at the sizes in `dims`. Other symbols get their default sizes. */
export class CostModel {
  /** The size that is supposed for each open dimension of the model's inputs. */
  readonly inputSizes: Sizes;
  /** Those, and each size from data that work depends on. */
  readonly supposed: Sizes;
  readonly total: Work;
  private readonly model: Model;
  private readonly shapes: Shapes;
  private readonly edges: readonly Edge[];
  /** By the step's index. */
  private readonly multiplyAdds: Float64Array;
  private readonly unknownNodes: Uint32Array;

  constructor(plan: PartitionPlan, dims: Sizes) {
    this.model = plan.expansion.model;
    ({ sizes: this.inputSizes, shapes: this.shapes } = shapesAtDefaultSizes(this.model, dims));
    this.edges = edgesOf(plan);
    const { steps } = plan.graph;
    [this.multiplyAdds, this.unknownNodes] = [new Float64Array(steps.length), new Uint32Array(steps.length)];
    const work = new Amount();
    for (const { index, nodes } of steps) {
      const amount = nodesWork(this.model, this.shapes, nodes).multiplyAdds;
      this.multiplyAdds[index] = Math.max(amount.at(), 0);
      this.unknownNodes[index] = amount.unknownNodes;
      work.addAll(amount);
    }
    this.supposed = { ...this.inputSizes, ...Object.fromEntries(work.dataSizes()) };
    this.total = this.work(steps);
  }

  work(steps: readonly Step[]): Work {
    const work = { nodes: 0, multiplyAdds: 0, unknownNodes: 0 };
    for (const { index, nodes } of steps) {
      work.nodes += nodes.length;
      work.multiplyAdds += this.multiplyAdds[index] ?? 0;
      work.unknownNodes += this.unknownNodes[index] ?? 0;
    }
    return work;
  }

  crossings({ stages }: Levels): Edge[] {
    const stageOf: Stage[] = [];
    for (const stage of stages) for (const { index } of stage.steps) stageOf[index] = stage;
    return this.edges.filter(({ from, to }) => {
      const [source, sink] = [stageOf[from.index], stageOf[to.index]];
      return source !== sink && (source?.device !== "cpu" || sink?.device !== "cpu");
    });
  }

  traffic(edges: readonly Edge[]): Traffic {
    const values = new Set(edges.map(({ value }) => value));
    const traffic = { tensors: values.size, bytes: 0, unknownTensors: 0 };
    for (const value of values) {
      const shape = this.shapes.shapeOf(value);
      const { bits } = elementInfo(this.shapes.elementTypeOf(value) ?? "undefined");
      const elements = shape && bits > 0 ? new Amount().add(product(shape)) : undefined;
      if (elements?.unknownNodes === 0) traffic.bytes += Math.ceil((Math.max(elements.at(), 0) * bits) / 8);
      else traffic.unknownTensors++;
    }
    return traffic;
  }
}

function edgesOf(plan: PartitionPlan): Edge[] {
  const { steps, stepOf } = plan.graph;
  const sources = new DenseMap<Value, Value>();
  for (const node of dependencyOrder(plan.expansion.model.graph).nodes) {
    const verdict = stepOf.get(node)?.nodes.length === 0 ? plan.verdictOf(node) : undefined;
    if (verdict?.kind !== "free" || verdict.removal !== "no-op") continue;
    const [[input], [output]] = [node.inputs, node.outputs];
    if (input && output) sources.set(output, sources.get(input) ?? input);
  }
  const edges: Edge[] = [];
  for (const to of steps) {
    for (const read of flatMap(to.nodes, dependenciesOf)) {
      const value = sources.get(read) ?? read;
      const from = value.producer && stepOf.get(value.producer);
      if (from && from !== to && from.nodes.length > 0) edges.push({ value, from, to });
    }
  }
  return edges;
}
