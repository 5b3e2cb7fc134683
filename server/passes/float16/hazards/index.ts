import * as v from "valibot";
import { currentShapes } from "../../../analysis/current-shapes";
import { validityReport } from "../../../analysis/validity";
import { cloneModel } from "../../../ir/clone";
import { Editor } from "../../../ir/editor";
import { keyOfNode } from "../../../ir/finding";
import type { Model } from "../../../ir/model";
import type { Node } from "../../../ir/node";
import { allNodes } from "../../../ir/walk";
import { counted, grouped } from "../../../ir/wording";
import { RuleSet } from "../../../rewrite/rule-set";
import { lowerMaskFill, MASK_FILL } from "../../../rewrite/rules/mask-fills";
import { FaultWatch } from "../../../rewrite/runtime-faults/watch";
import { sharedOptions } from "../../options/shared";
import { definePass } from "../../pass";
import { convert } from "../convert";
import { onlyMoves } from "../operators";
import { codes } from "./codes";
import { findingsOf, hasFloat16, knownHazards, mustBeChosen } from "./findings";

const OVERFLOW = codes.key("float16-overflow", "");

/** Adds the nodes that only hand numbers on to these from each other or from another type, and would round them. */
function withLinks(model: Model, nodes: ReadonlySet<Node>): Set<Node> {
  const shapes = currentShapes(model);
  const upstream = new Set(nodes);
  for (const { inputs } of upstream) {
    for (const input of inputs) {
      if (input?.producer && onlyMoves(input.producer) && shapes.elementTypeOf(input) === "float16")
        upstream.add(input.producer);
    }
  }
  const linked = new Set([...upstream].filter((node) => nodes.has(node) || node.is("Cast")));
  for (const { outputs } of linked)
    for (const reader of outputs.flatMap((output) => output?.readers ?? []))
      if (upstream.has(reader)) linked.add(reader);
  return linked;
}

/** Mending one type can reveal the next. */
const MAX_ROUNDS = 8;

/** Carries out the quick fixes for the type errors that converters leave, and says how many. */
function mendTypes(editor: Editor): number {
  let count = 0;
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const report = validityReport(editor.model, currentShapes(editor.model));
    const fixes = report.findings.flatMap(({ key }) => report.fixesOf(key)).filter((fix) => fix.followsConversion);
    if (fixes.length === 0) break;
    for (const fix of fixes) fix.apply(editor);
    count += fixes.length;
  }
  return count;
}

/**
 * @pass repair-float16
 * Mends a model that another tool has converted to float16, by moving the nodes that would go wrong on a GPU back to
 * float32. `check` reports those nodes with [these codes](docs/reference/codes.md#repair-float16). Overflows show only
 * in a run, so give both commands `--inputs`.
 *
 * The pass first mends casts that kept their old type, which stop a model from loading. It lowers mask fills to
 * -10,000, and moves a long product only by its quick fix. It keeps the types of inputs and outputs. It cannot restore
 * digits that a weight has lost, so convert the float32 model instead if you have it.
 */
export const repairFloat16 = definePass({
  id: codes.source,
  title: "Repair the hazards of float16",
  changes: "numbers",
  options: sharedOptions("keep", "dims"),
  codes,
  inspect: (model) => findingsOf(knownHazards(model)),
  planSchema: v.object({ overflowing: v.array(v.string()), basis: v.nullable(v.string()) }),
  async plan(original, { selection, runs, dims }, onProgress) {
    const isWanted = selection.names(OVERFLOW) || (selection.includes(OVERFLOW) && (runs?.inputs.length ?? 0) > 0);
    if (!isWanted || !hasFloat16(original)) return { overflowing: [], basis: null };
    const { model } = cloneModel(original);
    if (!selection.findings) mendTypes(new Editor(model));
    const { measureOverflows } = await import("./overflows");
    const { hazards, basis } = await measureOverflows(model, { ...runs, dims, onProgress });
    return { overflowing: hazards.flatMap(({ cure }) => cure.map((node) => keyOfNode(model, node))), basis };
  },
  apply(editor, { selection, keep }, { overflowing, basis }) {
    const { model } = editor;
    const mended = selection.findings ? 0 : mendTypes(editor);
    const watch = new FaultWatch(model);
    const hazards = knownHazards(model).filter(({ code }) =>
      mustBeChosen(code) ? selection.names(codes.key(code, "")) : selection.includes(codes.key(code, "")),
    );
    const measured = new Set(overflowing);
    const found = allNodes(model).filter((node) => measured.has(keyOfNode(model, node)));
    const chosen = withLinks(model, new Set([...found, ...hazards.flatMap(({ cure }) => cure)]));
    const treatmentOf = (node: Node): "convert" | "keep" => (chosen.has(node) ? "convert" : "keep");
    const moved = chosen.size > 0 ? convert(editor, { to: "float", treatmentOf, keep }).nodes : [];
    const count = [...moved].filter((node) => !node.is("Cast")).length;
    const masks = hazards.filter(({ code }) => code === "float16-mask-fill").length;
    if (masks > 0) new RuleSet(codes.source, [lowerMaskFill]).apply(editor, { keep });
    watch.stepAround(editor);
    const missing = measured.size - found.length;
    return {
      figures: { converted: count, masks, mended },
      notes: [
        mended > 0 && `Mended ${counted(mended, "wrong type")}.`,
        count > 0 && `Moved ${counted(count, "node")} back to float32.`,
        masks > 0 && `Lowered ${counted(masks, "mask fill")} to -${grouped(MASK_FILL)}.`,
        missing > 0 && `The plan names ${counted(missing, "node")} that this model lacks.`,
        basis ?? (selection.findings === undefined && "No overflow was measured, since there are no samples."),
      ].filter((note) => note !== false),
    };
  },
});
