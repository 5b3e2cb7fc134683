import { axisBetween, axisUpTo } from "../../draw/axis";
import { paintChart } from "../../draw/paint-chart";
import { capitalized, formatBytes, percent } from "../../ir/wording";
import { MAX_DECIBELS } from "../../measure/error";
import { type PlannedPoint, pointOf } from "../../passes/budget/plan";
import { lowestFigures, shortfallOf } from "../../passes/budget/shortfall";
import { describeFigures, fullLabel } from "../../passes/budget/wording";
import type { Accuracy } from "../../passes/result";
import type { ActionRef, Chart, ChartPoint } from "../../protocol";

/** Error against cost, with a point for each measured candidate. `bytes` are those of the result's tensors. */
export function budgetChart(accuracy: Accuracy, bytes: number, action: ActionRef | undefined): Chart[] {
  const { plan, budget, isMet } = accuracy;
  const shown = pointOf(accuracy);
  if (plan.points.length < 2) return [];
  const kept = `kept in ${fullLabel(plan)}`;
  const isKept = plan.axis === "kept";
  const inDecibels = lowestFigures(shown.error, budget).sqnr !== undefined;
  const xOf = (point: PlannedPoint): number => (isKept ? point.kept : point.cost);
  const yOf = ({ error }: PlannedPoint): number => lowestFigures(error, budget)[inDecibels ? "sqnr" : "top1"] ?? 0;
  const limit = inDecibels ? budget.minSqnr : (budget.minTop1 ?? 100);
  // A candidate that is broken, or exact, lies at the edge.
  const heights = [
    ...plan.points.map(yOf).filter((y) => Math.abs(y) < MAX_DECIBELS),
    ...(limit === undefined ? [] : [limit]),
  ];
  const unit = inDecibels ? " dB" : "%";
  const y = axisBetween("", Math.min(...heights), Math.max(...heights), 1, (value) => `${value}${unit}`);
  const [bottom = 0, top = 0] = [y.ticks[0]?.value, y.ticks.at(-1)?.value];

  const points = plan.points.map((point, index): ChartPoint => {
    const size = formatBytes(bytes + point.bytes - shown.bytes);
    const cost = isKept
      ? `${percent(point.kept)} of the nodes ${kept}`
      : `about ${percent(point.time)} of the layers' time`;
    const verdict = shortfallOf(point.error, budget) > 0 ? " It misses the budget." : "";
    const figures = capitalized(describeFigures(point.error, budget));
    return {
      x: xOf(point),
      y: Math.max(bottom, Math.min(top, yOf(point))),
      label: `${figures} in ${size}, with ${cost}.${verdict}${point === shown ? " This one is shown." : ""}`,
      isMarked: point === shown,
      action: action && (point !== shown || !isMet) ? { ...action, picks: { point: index } } : undefined,
    };
  });
  const costs = points.map(({ x }) => x);
  const chart = paintChart({
    title: isKept ? `Accuracy against the share ${kept}` : "Accuracy against cost",
    hint: `Each point was measured, and the filled one is shown.${action ? " Click another to choose it." : ""}`,
    style: "curve",
    x: isKept
      ? axisUpTo(`Nodes ${kept}`, Math.max(...costs), 0.01, percent)
      : axisBetween(
          "Estimated time and size, against the original's",
          Math.min(...costs),
          Math.max(...costs),
          0.01,
          percent,
        ),
    y,
    limit: limit === undefined ? undefined : { y: limit, label: "Budget" },
    series: [{ label: "Candidates", side: "after", points: points.sort((a, b) => a.x - b.x) }],
  });
  return [chart];
}
