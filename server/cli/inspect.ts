import { type Amount, type Cost, modelCost, nodesCost } from "../analysis/cost";
import { type CostRanking, rankCosts } from "../analysis/cost-ranking";
import type { ModuleCost } from "../analysis/cost-ranking/module-costs";
import { currentShapes } from "../analysis/current-shapes";
import { inspectedValues } from "../analysis/inspected-values";
import { isFeedable } from "../analysis/literals";
import { formatInferred, type Shapes } from "../analysis/shapes";
import { notesOnSymbols } from "../api/symbols";
import { loadModelFile } from "../formats/load";
import { groupBy } from "../ir/group-by";
import type { Model } from "../ir/model";
import { operatorName } from "../ir/node";
import { countNodes } from "../ir/walk";
import { describeInspected, type Inspected } from "./inspect-report";
import { filesOf } from "./model-files";
import { ExitStatus, printJson, printNotes, printResult } from "./outcome";

export interface InspectOptions {
  readonly format: "text" | "json";
  readonly dims?: Readonly<Record<string, number>>;
}

/**
 * @command inspect
 * The report says why a model is as large as it is, and ranks its modules, nodes, weights, activations and operators.
 * It marks weights that are shared, never read, or copies of another. Layers that cost the same share a row, unless you
 * give `--all`.
 *
 * - Parameters are the elements of initializers and constants, without those of `int64`, `bool` and `string`.
 * - Multiply-adds are those of convolutions, matrix products, recurrent layers and attention. One multiply-add is two
 *   FLOPs. A custom operator, or a branch that may not be taken, is left out and counted as unknown.
 * - Activations are the sizes of all computed values added up, which is not the peak memory.
 *
 * ### The JSON of inspect
 *
 * The fields are `irVersion`, `opsets`, `inputs`, `outputs`, `nodes`, `cost`, `operators`, `values`, `fileBytes` and
 * `ranking`.
 *
 * - In `cost` and `operators`, a figure that depends on a symbol is `null` until `--dim` gives it a size.
 * - `ranking` has numbers at its `sizes`: the `total`, and the lists `modules`, `nodes`, `operators`, `weights` and
 *   `activations`.
 * - `values` has the `type` and `shape` of each value of the main graph. A dimension is an integer, a symbol, or an
 *   expression with `+ - * // %`, `min` and `max`, in which a symbol that is no identifier stands between backticks. A
 *   dimension that is unknown or depends on data is `null`, and so is a shape of unknown rank.
 */
export function inspect(path: string, { format, dims = {} }: InspectOptions): number {
  const loaded = loadModelFile(path);
  const { model } = loaded;
  const shapes = currentShapes(model, dims);
  printNotes(notesOnSymbols(model, dims, shapes.dataSizeNames));
  const inspected = {
    path,
    model,
    fileBytes: filesOf(loaded).reduce((sum, { size }) => sum + size, 0),
    inputs: model.graph.inputs.map(({ value }) => value).filter((value) => isFeedable(model, value)),
    outputs: model.graph.outputs.map(({ value }) => value),
    shapes,
    ranking: rankCosts(model, dims),
  };
  if (format === "json") printJson(asJson(inspected));
  else printResult(describeInspected(inspected));
  return ExitStatus.done;
}

function costsByOperator(model: Model, shapes: Shapes): { operator: string; nodes: number; cost: Cost }[] {
  return [...groupBy(model.graph.nodes, operatorName)]
    .map(([operator, nodes]) => ({ operator, nodes: nodes.length, cost: nodesCost(model, shapes, nodes) }))
    .sort((a, b) => b.nodes - a.nodes);
}

function asJson({ model, fileBytes, inputs, outputs, shapes, ranking }: Inspected): object {
  // A number only where it is exact; otherwise it depends on a symbol, or on a shape that is not known.
  const exact = (amount: Amount): number | null => amount.exact ?? null;
  const costOf = ({ parameters, bytes, multiplyAdds, activationBytes }: Cost): object => ({
    parameters,
    bytes,
    multiplyAdds: exact(multiplyAdds),
    activationBytes: exact(activationBytes),
  });
  return {
    irVersion: model.irVersion,
    opsets: Object.fromEntries(model.opsets.map(({ domain, version }) => [domain, version])),
    inputs: inputs.map(({ name }) => name),
    outputs: outputs.map(({ name }) => name),
    nodes: countNodes(model),
    cost: costOf(modelCost(model, shapes)),
    operators: Object.fromEntries(
      costsByOperator(model, shapes).map(({ operator, nodes, cost }) => [operator, { nodes, ...costOf(cost) }]),
    ),
    values: inspectedValues(model, shapes),
    fileBytes,
    ranking: rankingAsJson(ranking),
  };
}

function rankingAsJson(ranking: CostRanking): object {
  const { sizes, total, unknownNodes, modules, nodes, operators, tensors, activations, shapes } = ranking;
  const moduleOf = ({ name, count, multiplyAdds, bytes, children }: ModuleCost): object => ({
    name,
    count,
    multiplyAdds,
    bytes,
    modules: children.map(moduleOf),
  });
  return {
    sizes,
    total: { ...total, unknownNodes },
    modules: modules.map(moduleOf),
    nodes: nodes.map(({ node, multiplyAdds, bytes }) => ({
      name: node.label,
      operator: operatorName(node),
      multiplyAdds,
      bytes,
    })),
    operators: operators.map(({ members, ...cost }) => ({ ...cost, nodes: members.length })),
    weights: tensors.map(({ value, bytes, copy }) => ({
      name: value.name,
      type: formatInferred(shapes.typeOf(value)),
      bytes,
      readers: new Set(value.readers).size,
      copy: copy ? { of: copy.of.name, isTransposed: copy.isTransposed } : null,
    })),
    activations: activations.map(({ value, bytes }) => ({ name: value.name, bytes })),
  };
}
