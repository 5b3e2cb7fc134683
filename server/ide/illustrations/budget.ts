// What the preview of a pass with a budget leads with: size and error, the overlay, and the layers by harm.
import { sizeOf } from "../../analysis/size";
import { Expansion } from "../../draw/graph/expansion";
import type { Item } from "../../draw/graph/item";
import { sceneOf } from "../../draw/graph/scene";
import { palettes } from "../../draw/palette";
import { groupBy } from "../../ir/group-by";
import type { Node } from "../../ir/node";
import { capitalized, counted, formatBytes, grouped, percent } from "../../ir/wording";
import { formatDecibels, formatPercentage } from "../../measure/error";
import { pointOf } from "../../passes/budget/plan";
import { levelCounts, type Outcome, outcomesOf } from "../../passes/budget/reasons";
import { lowestFigures } from "../../passes/budget/shortfall";
import { caveatsOf, fullLabel, describeBasis, describeMiss, describeResult } from "../../passes/budget/wording";
import type { Accuracy } from "../../passes/result";
import type { ActionRef, BudgetPreview, Chart, Figure, Place, Range, Table, TableRow } from "../../protocol";
import { type ForcingAction, forcingActions, releasingActions } from "../forcing-actions";
import { treeOf } from "../graph/picture";
import { placeOutcomes } from "../measured/precision";
import { precisionOverlay } from "../measured/precision-overlay";
import type { Snapshot } from "../snapshot";
import { budgetChart } from "./budget-chart";

const MAX_ROWS = 200;
/** The overlay is a map at a glance. The graph view has the detail. */
const OVERLAY_BOXES = 14;

interface BudgetRun {
  readonly accuracy: Accuracy;
  /** The document as it is now, which is the earlier result if the action redoes one. */
  readonly document: Snapshot;
  /** The model before the action. */
  readonly original: Snapshot;
  /** Of the result's tensors. */
  readonly bytes: number;
  /** The action without its picks. A recipe's file has none that could be changed. */
  readonly action: ActionRef | undefined;
}

export interface BudgetIllustration {
  readonly headline: string;
  readonly budget: BudgetPreview;
  readonly charts: readonly Chart[];
}

export function illustrateBudget(run: BudgetRun): BudgetIllustration {
  const { accuracy, document, original, bytes, action } = run;
  const outcomes = outcomesOf(accuracy);
  const before = sizeOf(original.model).bytes;
  const nodes = placeOutcomes(document.model, outcomes, document !== original);
  const firstNodes = groupBy(nodes.keys(), (node) => nodes.get(node));
  const rangeOf = (outcome: Outcome | undefined): Range | undefined => {
    const node = firstNodes.get(outcome)?.[0];
    const syntax = node && document.sourceMap.nodes.get(node);
    return syntax && document.rangeOf(syntax.operator);
  };
  const budget = {
    figures: figuresOf(accuracy, outcomes, before, bytes),
    miss: accuracy.isMet ? undefined : `${describeMiss(accuracy)} Type a lower budget, or choose a point in the chart.`,
    limits: limitsOf(accuracy),
    action,
    notes: [[describeBasis(accuracy), ...caveatsOf(accuracy)].join(" "), ...accuracy.plan.notes],
    forced: action ? releasingActions(action).map((each) => linkTo(each, action)) : [],
    overlay: overlayOf(original, accuracy, outcomes, rangeOf),
    table: tableOf(run, outcomes, rangeOf),
  };
  const headline = `From ${formatBytes(before)} to ${formatBytes(bytes)}, with ${describeResult(accuracy)}`;
  return { headline, budget, charts: budgetChart(accuracy, bytes, action) };
}

const linkTo = ({ label, action }: ForcingAction, { uri, version }: ActionRef): Place => ({
  label: label.replaceAll("`", ""),
  action: { ...action, uri, version },
});

function figuresOf(accuracy: Accuracy, outcomes: readonly Outcome[], before: number, after: number): Figure[] {
  const { budget, plan } = accuracy;
  const { sqnr, cosine, top1 } = lowestFigures(pointOf(accuracy).error, budget);
  const counts = levelCounts(accuracy, outcomes);
  const nodes = counts.reduce((sum, each) => sum + each.nodes, 0);
  const kept = counts.reduce((sum, each) => sum + (each.level.isFull ? each.nodes : 0), 0);
  const cared = outcomes.reduce(
    (sum, { unit, level, reason }) =>
      sum + (reason && !level.isFull && level.id !== unit.range[0] ? unit.keys.length : 0),
    0,
  );
  const full = fullLabel(plan);
  const likeness = cosine === undefined ? "" : `cosine ${Math.floor(1e4 * cosine) / 1e4}`;
  return [
    {
      label: "Size",
      value: formatBytes(after),
      detail: `${percent(before > 0 ? after / before : 1)} of ${formatBytes(before)}`,
    },
    ...(sqnr === undefined ? [] : [{ label: "Signal to noise", value: formatDecibels(sqnr), detail: likeness }]),
    ...(top1 === undefined ? [] : [{ label: "Top-1", value: formatPercentage(top1), detail: "of the answers stay" }]),
    {
      label: `Kept in ${full}`,
      value: grouped(kept),
      detail: `of ${counted(nodes, "node")}${cared > 0 ? `; ${grouped(cared)} get care` : ""}`,
    },
  ];
}

function limitsOf(accuracy: Accuracy): BudgetPreview["limits"] {
  const { budget } = accuracy;
  const { error } = pointOf(accuracy);
  const hasAnswers = lowestFigures(error, { minTop1: 0, scores: accuracy.plan.scores }).top1 !== undefined;
  return [
    { option: "minSqnr", unit: "dB", value: budget.minSqnr },
    ...(hasAnswers ? [{ option: "minTop1", unit: "% top-1", value: budget.minTop1 }] : []),
  ];
}

function overlayOf(
  { model, settings }: Snapshot,
  accuracy: Accuracy,
  outcomes: readonly Outcome[],
  rangeOf: (outcome: Outcome | undefined) => Range | undefined,
): BudgetPreview["overlay"] {
  const placed = placeOutcomes(model, outcomes, false);
  const expansion = openTowards(treeOf(model, settings.dims, false).root, placed);
  const { width, height, shapes, legend } = sceneOf(
    model,
    expansion,
    palettes.editor,
    precisionOverlay(accuracy, placed, ""),
  );
  // A click leads to the first node that has a reason.
  const outcomeIn = (nodes: readonly Node[]): Outcome | undefined => {
    const inside = nodes.flatMap((node) => placed.get(node) ?? []);
    return inside.find(({ reason }) => reason) ?? inside[0];
  };
  const places = expansion.visible.map(({ id, allNodes }) => ({ id, range: rangeOf(outcomeIn(allNodes)) }));
  return { scene: { width, height, shapes, legend, boxes: [] }, places };
}

/** Opens the box with the most nodes that have a reason, or else with the most nodes, while the drawing stays small. */
function openTowards(root: Item, placed: ReadonlyMap<Node, Outcome>): Expansion {
  const weightOf = ({ nodes }: Item): number =>
    nodes.reduce((sum, node) => sum + (placed.get(node)?.reason ? placed.size : Number(placed.has(node))), 0);
  for (let expansion = new Expansion(root, []); ;) {
    const { visible, items } = expansion;
    const closed = visible.filter((item) => item.canOpen && item.kind !== "repeat" && !items.includes(item));
    const [next] = closed.map((item) => ({ item, weight: weightOf(item) })).sort((a, b) => b.weight - a.weight);
    if (!next || visible.length + next.item.members.length > OVERLAY_BOXES) return expansion;
    expansion = new Expansion(root, [...items, next.item]);
  }
}

function tableOf(
  { accuracy, action }: BudgetRun,
  outcomes: readonly Outcome[],
  rangeOf: (outcome: Outcome) => Range | undefined,
): Table {
  const notable = outcomes.filter(({ harm, reason }) => harm > 0 || reason);
  const ranked = notable.sort((a, b) => Number(b.isBarred) - Number(a.isBarred) || b.harm - a.harm);
  const most = ranked.reduce((largest, { harm }) => Math.max(largest, harm), 0);
  const rows = ranked.slice(0, MAX_ROWS).map((outcome): TableRow => {
    const { unit, level, harm, reason, isBarred } = outcome;
    // The column has the share of the error already.
    const remark =
      reason?.code === "precision-for-budget" ? reason.evidence : reason && `${capitalized(reason.clause)}.`;
    const [force] = action ? forcingActions(action, accuracy, outcome, []) : [];
    const share = isBarred
      ? { value: "out of range", order: 2 }
      : { value: harm > 0 ? percent(harm) : "–", order: harm };
    return {
      heading: unit.name.includes(unit.operator) ? unit.name : `${unit.name} (${unit.operator})`,
      range: rangeOf(outcome),
      places: [
        ...(remark ? [{ label: remark.replaceAll("`", "") }] : []),
        ...(force?.level && action ? [{ ...linkTo(force, action), label: `Force to ${force.level}` }] : []),
      ],
      cells: [
        { value: level.label, order: level.label },
        { ...share, share: harm > 0 ? harm / most : undefined },
      ],
    };
  });
  const rest = ranked.length > MAX_ROWS ? ` These are the first ${MAX_ROWS} of ${grouped(ranked.length)}.` : "";
  return {
    title: "Layers by harm",
    columns: ["Node", "Precision", "Harm"],
    rows,
    footnote: `Harm is a node's estimated share of the error if all had their lowest precision.${rest}`,
  };
}
