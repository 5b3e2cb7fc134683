import {
  hasDeviceConfigurations,
  namesInQuantizationAnnotations,
  namesInSharding,
  namesInTraining,
} from "../formats/binary/kept-fields";
import type { Graph } from "../ir/graph";
import type { Model } from "../ir/model";
import { allGraphs } from "../ir/walk";
import type { Value } from "../ir/value";
import { isBoundByTraining, isFeedable } from "./literals";

/** Why a value may be neither removed nor renamed. */
export type Pin = "input" | "training" | "annotation" | "output" | "kept";

/** The rest of a sentence that starts with the value's name. */
export const pinReasons: Record<Pin, string> = {
  input: "is a graph input",
  training: "is named in the model's training information",
  annotation: "is named by a quantization or sharding annotation",
  output: "is an output of its graph",
  kept: "is on the list of names to keep",
};

/** The names that something outside the graph's edges relies on. No checker notices when one of these dangles. */
export class Pins {
  private readonly kept: ReadonlySet<string>;
  private readonly inTraining: ReadonlySet<string>;
  private readonly annotated = new Map<Graph, Set<string>>();
  /** Whether only inputs and outputs are pinned, as in most models. */
  private readonly namesNothing: boolean;

  constructor(
    private readonly model: Model,
    keep: readonly string[],
  ) {
    this.kept = new Set(keep);
    this.inTraining = new Set(namesInTraining(model));
    const isSharded = hasDeviceConfigurations(model);
    for (const graph of allGraphs(model)) {
      const names = [
        ...namesInQuantizationAnnotations(graph),
        ...(isSharded ? graph.nodes.flatMap(namesInSharding) : []),
      ];
      // An annotation may name a value of an enclosing graph.
      for (let scope: Graph | undefined = graph; scope && names.length > 0; scope = scope.parent) {
        const inScope = this.annotated.get(scope) ?? new Set();
        for (const name of names) inScope.add(name);
        this.annotated.set(scope, inScope);
      }
    }
    this.namesNothing = keep.length === 0 && !model.extras && this.annotated.size === 0;
  }

  /**
   * Why the value's name must stay, if it must. Of several reasons it gives the strongest: an output or a kept value
   * can still be a constant, whereas the other pinned values may change between runs.
   */
  of(value: Value): Pin | undefined {
    const { model } = this;
    const { name, graph, producer } = value;
    if (this.namesNothing && value.declarations.length === 0) return undefined;
    if (isFeedable(model, value)) return "input";
    if (isBoundByTraining(model, value) || (graph === model.graph && this.inTraining.has(name))) return "training";
    if (this.annotated.get(graph)?.has(name)) return "annotation";
    if (value.isOutput) return "output";
    return this.kept.has(name) || (producer?.name && this.kept.has(producer.name)) ? "kept" : undefined;
  }
}
