import { formatCount, formatSizes, nodesCost } from "../../analysis/cost";
import { shapesAtDefaultSizes } from "../../analysis/default-sizes";
import { Liveness } from "../../analysis/liveness";
import { currentDataflow } from "../../analysis/liveness/dataflow";
import type { ShapeView } from "../../analysis/shapes";
import { checkStructure } from "../../analysis/validity/structure";
import type { Item } from "../../draw/graph/item";
import type { Hue } from "../../draw/palette";
import type { Shade, Shading, Tint } from "../../draw/graph/shading";
import type { Model } from "../../ir/model";
import { counted, formatBytes, percent } from "../../ir/wording";
import type { MeasuredOverlay, Overlay } from "../../protocol";
import type { Settings } from "../../passes/options/shared";
import { describePart, planPartitions } from "../../passes/partition";

const PARTITION_HUES: readonly Hue[] = ["green", "blue", "purple"];
/** From cold to hot. The steps differ in hue and in strength, so that neighbours are told apart. */
const HEAT: readonly Tint[] = [
  { hue: "blue", strength: 0.08 },
  { hue: "green", strength: 0.2 },
  { hue: "yellow", strength: 0.34 },
  { hue: "orange", strength: 0.52 },
];
const UNKNOWN: Tint = { hue: "grey", strength: 0.05 };
const PEAK: Tint = { hue: "red", strength: 1 };

/** Gives a share its heat. Each limit is where the next step starts. */
export function heatScale(...limits: [number, number, number]): {
  tintOf(share: number): Tint;
  legend: Shading["legend"];
} {
  return {
    tintOf: (share) => HEAT[limits.filter((limit) => share >= limit).length] ?? UNKNOWN,
    legend: HEAT.map((tint, step) => {
      const from = limits[step - 1];
      return { ...tint, label: from === undefined ? `Under ${percent(limits[0])}` : `From ${percent(from)}` };
    }),
  };
}

/** The overlays that follow from the model alone. */
export function overlayOf(
  overlay: Exclude<Overlay, "none" | "findings" | MeasuredOverlay>,
  model: Model,
  settings: Settings,
): Shading {
  if (overlay !== "compute" && checkStructure(model).length > 0)
    return unavailable("This overlay needs a model without errors.");
  const makers = { compute: computeOverlay, memory: memoryOverlay, partitions: partitionOverlay };
  const shading = makers[overlay](model, settings);
  return { ...shading, shadeOf: (item) => (item.neverRuns ? undefined : shading.shadeOf(item)) };
}

function unavailable(note: string): Shading {
  return { shadeOf: () => undefined, legend: [], note };
}

function supposing(sizes: [string, number][]): string {
  return sizes.length > 0 ? ` Supposing ${formatSizes(sizes).replaceAll("`", "")}.` : "";
}

function computeOverlay(model: Model, { dims }: Settings): Shading {
  const { sizes, shapes } = shapesAtDefaultSizes(model, dims);
  const all = nodesCost(model, shapes, model.graph.nodes).multiplyAdds;
  const total = all.at();
  const heat = heatScale(0.01, 0.05, 0.2);
  const supposed = [...Object.entries(sizes), ...all.dataSizes()];
  const omission = all.unknownNodes > 0 ? `, without ${counted(all.unknownNodes, "node")} of unknown cost` : "";
  const at = supposing(supposed);
  // The boxes' own shapes keep their symbols, so those of a call are found again at the sizes.
  const shapesIn = (item: Item): ShapeView =>
    item.path.reduce(
      (outer: ShapeView, each) => (each !== item && each.node && outer.insideCall(each.node)) || outer,
      shapes,
    );
  return {
    shadeOf(item): Shade | undefined {
      const { multiplyAdds } = nodesCost(model, shapesIn(item), item.allNodes);
      const count = multiplyAdds.at();
      const isPartial = multiplyAdds.unknownNodes > 0;
      if (count === 0) return isPartial ? { ...UNKNOWN, text: "cost unknown" } : undefined;
      const share = total > 0 ? count / total : 1;
      const text = `${isPartial ? "≥ " : ""}${formatCount(Math.round(count))} MACs · ${percent(share)}`;
      return { ...heat.tintOf(share), text };
    },
    legend: heat.legend,
    note: `Share of ${formatCount(Math.round(total))} multiply-adds (MACs)${omission}.${at}`,
  };
}

function memoryOverlay(model: Model, { dims }: Settings): Shading {
  const flow = currentDataflow(model, dims);
  const { bytes, peak, peakAt } = new Liveness(flow.steps);
  const positions = new Map(flow.steps.map(({ node }, position) => [node, position]));
  const heat = heatScale(0.25, 0.5, 0.75);
  const unknown = flow.slots.filter(({ layout }) => layout === undefined).length;
  const leftOut = unknown > 0 ? ` Leaves out ${counted(unknown, "value")} of unknown size.` : "";
  return {
    shadeOf({ allNodes }): Shade | undefined {
      const steps = allNodes.flatMap((node) => positions.get(node) ?? []);
      const most = steps.reduce((found, step) => Math.max(found, bytes[step] ?? 0), 0);
      if (most === 0) return undefined;
      if (steps.includes(peakAt)) return { ...PEAK, text: `▲ peak: ${formatBytes(most)} live` };
      return { ...heat.tintOf(most / peak), text: `${formatBytes(most)} live · ${percent(most / peak)}` };
    },
    legend: [...heat.legend, { ...PEAK, label: "▲ Peak" }],
    note: `Computed values in memory, against the peak of ${formatBytes(peak)}.${supposing([...flow.supposed])}${leftOut}`,
  };
}

function partitionOverlay(model: Model, settings: Settings): Shading {
  if (settings.target === undefined) return unavailable("Choose a target accelerator to see its partitions.");
  const plan = planPartitions(model, settings);
  const hueOf = (number: number): Hue => PARTITION_HUES[(number - 1) % PARTITION_HUES.length] ?? "green";
  const shadeOf = ({ allNodes }: Item): Shade | undefined => {
    const placements = allNodes.map((node) => plan.placementOf(node)).filter(({ verdict }) => verdict.kind !== "free");
    const parts = [...new Set(placements.flatMap((placement) => placement.parts))];
    const [part] = parts;
    if (!part) return undefined;
    const onCpu = placements.filter((placement) => placement.parts.some(({ device }) => device === "cpu")).length;
    const refused = placements.filter(({ verdict }) => verdict.kind === "refused").length;
    const refusals = refused === 0 ? "" : placements.length === 1 ? ", refused" : `, ${refused} refused`;
    if (parts.every(({ device }) => device === "cpu")) return { hue: "red", strength: 1, text: `CPU${refusals}` };
    if (parts.length === 1) return { hue: hueOf(part.number), strength: 0.2, text: describePart(part) };
    const partitions = counted(parts.filter(({ device }) => device !== "cpu").length, "partition");
    return { hue: "yellow", strength: 0.3, text: onCpu > 0 ? `${partitions}, ${onCpu} on the CPU` : partitions };
  };
  const count = plan.partitions.length;
  return {
    shadeOf,
    legend: [
      ...PARTITION_HUES.slice(0, count).map((hue, index) => ({
        hue,
        strength: 0.2,
        label: `Partition ${index + 1}${count > index + PARTITION_HUES.length ? `, ${index + 1 + PARTITION_HUES.length} …` : ""}`,
      })),
      { hue: "red", strength: 1, label: "CPU" },
      { hue: "yellow", strength: 0.3, label: "Mixed" },
    ],
    note: `${plan.target.title} gets ${counted(count, "partition")}.`,
  };
}
