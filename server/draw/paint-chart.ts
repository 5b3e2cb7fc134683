// Paints a line chart or a scatter plot as a scene.
import { groupsOf } from "../ir/group-by";
import type { Axis, Chart, ChartData, PlottedPoint, Series, Shape, Size } from "../protocol";
import { palettes } from "./palette";
import { at, lineEntry, rounded, shape } from "./shapes";

const USUAL_SIZE = { width: 340, height: 190 };
const TAG_DISTANCE = 16;

const { paper, quiet, grey, blue, orange } = palettes.editor;
const LINE_STYLES = {
  before: { stroke: quiet, "stroke-width": 1, "stroke-dasharray": "3 2" },
  after: { stroke: blue, "stroke-width": 1.5 },
};

const LIMIT_STYLE = { stroke: orange, "stroke-width": 1.5, "stroke-dasharray": "5 3" };

export function paintChart(data: ChartData, { width, height }: Size = USUAL_SIZE): Chart {
  const plot = { left: 52, right: width - 20, top: 10, bottom: height - (data.x.title ? 34 : 19) };
  const [toX, toY] = [scale(data.x, plot.left, plot.right), scale(data.y, plot.bottom, plot.top)];
  const series = data.series.map((each) => ({
    ...each,
    points: each.points.map((point) => ({ ...point, pixel: { x: toX(point.x), y: toY(point.y) } })),
  }));
  const { limit } = data;
  const shapes = [
    ...data.y.ticks.flatMap(({ value, label }) => [
      shape("path", { d: `M${plot.left},${toY(value)}H${plot.right}`, stroke: grey, "stroke-opacity": 0.3 }),
      axisText(label, plot.left - 6, toY(value) + 3.5, "end"),
    ]),
    ...data.x.ticks.map(({ value, label }) => axisText(label, toX(value), plot.bottom + 15)),
    axisText(data.x.title, (plot.left + plot.right) / 2, height - 4),
    ...(limit ? [shape("path", { d: `M${plot.left},${toY(limit.y)}H${plot.right}`, ...LIMIT_STYLE })] : []),
    ...series.flatMap((each) => paintSeries(each, data.style, plot.bottom)),
  ];
  const legend = series.length > 1 ? series.map(({ label, side }) => lineEntry(label, LINE_STYLES[side])) : [];
  if (limit) legend.push(lineEntry(limit.label, LIMIT_STYLE));
  return { ...data, series, width, height, shapes, boxes: [], legend };
}

/** Maps the axis's values to the pixels between `from` and `to`. */
function scale({ ticks }: Axis, from: number, to: number): (value: number) => number {
  const [least = 0, most = 1] = [ticks[0]?.value, ticks.at(-1)?.value];
  return (value) => rounded(from + ((value - least) / (most - least || 1)) * (to - from));
}

function axisText(text: string, x: number, y: number, anchor = "middle"): Shape {
  return shape("text", { x, y, "text-anchor": anchor, "font-size": 11, fill: quiet }, text);
}

function paintSeries({ side, points }: Series<PlottedPoint>, style: ChartData["style"], bottom: number): Shape[] {
  const isSteps = style === "steps";
  const [first, ...others] = points.map(({ pixel }) => pixel);
  if (!first) return [];
  const { stroke } = LINE_STYLES[side];
  const line = `M${at(first)}${others.map((next) => (isSteps ? `H${next.x}V${next.y}` : `L${at(next)}`)).join("")}`;
  const dots = points
    .filter(({ isMarked }) => style === "curve" || style === "scatter" || isMarked)
    .map(({ pixel: { x, y }, isMarked }) =>
      shape("circle", {
        cx: x,
        cy: y,
        r: isMarked ? 4.5 : 3,
        fill: isMarked ? stroke : paper,
        stroke,
        "stroke-width": 1.5,
      }),
    );
  if (style === "scatter") return [...dots, ...paintTags(points)];
  return [
    ...(isSteps ? [shape("path", { d: `${line}V${bottom}H${first.x}z`, fill: stroke, opacity: 0.14 })] : []),
    shape("path", { d: line, fill: "none", "stroke-linejoin": "round", ...LINE_STYLES[side] }),
    ...dots,
  ];
}

/** Points that lie too close to tell apart share one text. */
function paintTags(points: readonly PlottedPoint[]): Shape[] {
  const leaderOf = ({ pixel }: PlottedPoint): PlottedPoint | undefined =>
    points.find((other) => Math.hypot(other.pixel.x - pixel.x, other.pixel.y - pixel.y) < TAG_DISTANCE);
  return groupsOf(points, leaderOf).map((group) => {
    const [left, top] = [
      Math.min(...group.map(({ pixel }) => pixel.x)),
      Math.min(...group.map(({ pixel }) => pixel.y)),
    ];
    const tags = group.flatMap(({ tag }) => tag ?? []).sort();
    return axisText(tags.join(", "), left - 8, top + 4, "end");
  });
}
