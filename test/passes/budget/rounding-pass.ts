// The smallest pass with a budget: it rounds the weights of each `MatMul` to a coarse or a fine grid.
import { cloneModel } from "../../../server/ir/clone";
import { Editor } from "../../../server/ir/editor";
import type { Model } from "../../../server/ir/model";
import type { Node } from "../../../server/ir/node";
import { Tensor } from "../../../server/ir/tensor";
import { withBench } from "../../../server/passes/budget/bench";
import { Decisions } from "../../../server/passes/budget/decisions";
import { budgetOptions } from "../../../server/passes/budget/options";
import { budgetPlanSchema } from "../../../server/passes/budget/plan";
import { searchBudget } from "../../../server/passes/budget/search";
import type { Step, Unit } from "../../../server/passes/budget/units";
import { definePass } from "../../../server/passes/pass";

const grids: Record<string, number> = { coarse: 1 / 4, fine: 1 / 64 };
const layersOf = (model: Model) => [...model.graph.nodes].filter((node) => node.is("MatMul"));

function round(editor: Editor, node: Node, level: string | undefined) {
  const [weight, grid] = [node.inputs[1]!, grids[level ?? ""]];
  if (!grid) return;
  const numbers = Float32Array.from(weight.tensor!.numbers()!, (number) => Math.round(number / grid) * grid);
  editor.setInitializer(weight, Tensor.of("float", weight.tensor!.dims, numbers));
}

function unitOf(node: Node): Unit {
  const numbers = node.inputs[1]!.tensor!.numbers()!;
  const power = numbers.reduce((sum, number) => sum + number ** 2, 0);
  const step = (id: string, bytes: number): Step => ({
    level: { id, label: id === "full" ? "float32" : `a ${id} grid`, isFull: id === "full" },
    time: 0,
    bytes: bytes * numbers.length,
    harm: ((grids[id] ?? 0) ** 2 * numbers.length) / power,
  });
  return { nodes: [node], steps: [step("coarse", 0.5), step("fine", 1), step("full", 4)] };
}

export const rounding = definePass({
  id: "rounding",
  title: "Round the weights",
  changes: "numbers",
  options: budgetOptions,
  planSchema: budgetPlanSchema,
  plan: (model, request, progress) =>
    withBench(model, request, progress, (bench) => {
      const units = layersOf(model).map(unitOf);
      const build = (stepOf: (unit: Unit) => Step) => {
        const clone = cloneModel(model);
        const editor = new Editor(clone.model);
        for (const unit of units) round(editor, clone.nodeFor(unit.nodes[0]), stepOf(unit).level.id);
        return clone.model;
      };
      return searchBudget(bench, { model, units, build, defaultSqnr: 25, axis: "cost" });
    }),
  apply(editor, request, plan) {
    const decisions = new Decisions(editor.model, request, plan);
    for (const node of layersOf(editor.model)) round(editor, node, decisions.levelOf(node));
    return decisions.result();
  },
});
