import { keyOfNode, Selection } from "../../ir/finding";
import { groupBy } from "../../ir/group-by";
import type { Model } from "../../ir/model";
import { type Node, operatorName } from "../../ir/node";
import { allNodes } from "../../ir/walk";
import { grouped, listed, quoted } from "../../ir/wording";
import { RuleSet } from "../../rewrite/rule-set";
import type { Veto } from "../../rewrite/veto";
import { loadTarget } from "../../targets/load";
import { sharedOptions } from "../options/shared";
import { definePass, type PassContext } from "../pass";
import { simplify } from "../simplify";
import { targetVeto } from "../target-veto";
import { fuseAttention } from "./attention";
import { fuseLoneRmsNormalization, fuseSkipNormalization } from "./normalizations";
import { mergeProjections } from "./projections";
import { fuseRotaryEmbedding } from "./rotary";

const SOURCE = "fuse-transformer";
const options = sharedOptions("keep", "skip", "exact", "target", "otherTargets");

function ruleSetFor(name = "cpu"): RuleSet {
  const fusions = [fuseSkipNormalization, fuseLoneRmsNormalization, fuseRotaryEmbedding, fuseAttention];
  // The catalogue is made at every start, and needs no table.
  return new RuleSet(SOURCE, [...fusions.map((ruleFor) => ruleFor(() => loadTarget(name))), mergeProjections]);
}

const catalogue = ruleSetFor();

/** What the option `skip` can name. */
export const fusionRuleIds = catalogue.ids;

const FUSED = /Attention$|RotaryEmbedding$|Normalization$/;

/** The nodes that prepare a mask or a table are shared by all layers, so only the fused operators have to suit the target. */
function vetoFor(model: Model, context: PassContext<typeof options>): Veto | undefined {
  const veto = targetVeto(model, context);
  return (
    veto && ((proposal) => veto({ ...proposal, added: proposal.added.filter(({ opType }) => FUSED.test(opType)) }))
  );
}

/** Every pattern has one of these, so other models are spared a sweep. */
const mayFuse = (model: Model): boolean =>
  allNodes(model).some(({ opType }) => /^(Softmax|Neg|ReduceMean)$|Attention$|(Layer|RMS)Normalization$/.test(opType));

function notesOn(added: readonly Node[]): string[] {
  const fused = groupBy(
    added.filter(({ opType }) => FUSED.test(opType)),
    operatorName,
  );
  if (fused.size === 0) return [];
  const counts = [...fused].map(([name, nodes]) => `${grouped(nodes.length)} ${quoted(name)}`);
  const own =
    "Only ONNX Runtime has the operators of `com.microsoft`. `legalize` spells them out again for another target.";
  return [`Fused ${listed(counts, counts.length)}.`, ...(added.some(({ domain }) => domain !== "") ? [own] : [])];
}

/**
 * @pass fuse-transformer
 * Replaces spelled-out attention, rotary embeddings and norms with the operators that the target runs as one kernel.
 * [Its rules](docs/reference/rules.md#fuse-transformer) match by what the nodes compute, so they need no name of a
 * model family. Without a target, the pass works for `cpu`. It simplifies the model before and after.
 *
 * The pass writes ONNX's `Attention` and `RotaryEmbedding` if the model has opset 23 and the target runs them, and
 * otherwise the operators of `com.microsoft`. It never moves the opset. `legalize` spells the fused operators out again
 * for another target. Fuse before you fit or quantize, since both put nodes between attention's products.
 *
 * - Attention may be self or cross attention, of rank 2 to 4, with or without a cache, and with grouped heads. The
 *   scale may stand before or after the product. Masks and biases may be added, or put in with `Where`.
 * - Padded rows keep their results, with padding on either side. `GroupQueryAttention` is never written, because its
 *   lengths cannot express left padding.
 * - A fused model needs at least one sequence with at least one position, though a cache may be empty. Queries, keys,
 *   values and caches must have the sizes that the names of the inputs' axes promise.
 * - Capped scores, head masks, attention weights that are outputs, `Einsum`, Q/DQ pairs between the products, and a
 *   `Where` whose fill is above -1e8 stay spelled out.
 */
export const fuseTransformer = definePass({
  id: SOURCE,
  title: "Fuse the transformer's layers",
  changes: "rounding",
  options,
  codes: catalogue.codes,
  places: "rewrites",
  inspect: (model, context) =>
    mayFuse(model) ? ruleSetFor(context.target).inspect(model, { ...context, veto: vetoFor(model, context) }) : [],
  apply(editor, request) {
    const { model } = editor;
    const tidy = (selection: Selection): void =>
      void simplify.apply(editor, { ...request, only: [], selection }, undefined);
    const isWhole = !request.selection.findings;
    // Exporters measure the tensors inside a layer, which would keep those alive beside the fused operator.
    if (isWhole) tidy(request.selection);
    const before = new Set(allNodes(model));
    const notes = ruleSetFor(request.target).apply(editor, { ...request, veto: vetoFor(model, request) });
    const added = allNodes(model).filter((node) => !before.has(node));
    if (added.length === 0) return { notes };
    // Each layer has prepared the mask and the tables for itself. A quick fix merges those, and touches nothing else.
    const others = [...before].flatMap((node) => (node.removed ? [] : keyOfNode(model, node)));
    tidy(isWhole ? request.selection : new Selection(undefined, others));
    const figures = { attentionLayers: added.filter(({ opType }) => opType.endsWith("Attention")).length };
    return { notes: [...notesOn(added), ...notes], figures };
  },
});
