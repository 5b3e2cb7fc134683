import { formatCount, nodesCost } from "../../analysis/cost";
import { currentShapes } from "../../analysis/current-shapes";
import { Liveness } from "../../analysis/liveness";
import { currentDataflow, SUPPOSED_SIZE } from "../../analysis/liveness/dataflow";
import { checkStructure } from "../../analysis/validity/structure";
import type { Item } from "../../draw/graph/item";
import type { Hue } from "../../draw/graph/palette";
import type { Shade, Shading } from "../../draw/graph/shading";
import type { Model } from "../../ir/model";
import { counted, formatBytes, listed } from "../../ir/wording";
import type { Overlay, Settings } from "../../messages";
import { describePart, planPartitions } from "../../passes/partition";

const PARTITION_HUES: readonly Hue[] = ["green", "blue", "purple"];
const [FAINTEST, STRONGEST] = [0.05, 0.5];

/** The overlays that follow from the model alone. */
export function overlayOf(overlay: Exclude<Overlay, "none" | "findings">, model: Model, settings: Settings): Shading {
  if (overlay === "compute") return computeOverlay(model, settings);
  if (checkStructure(model).length > 0) return unavailable("This overlay needs a model without errors.");
  return overlay === "memory" ? memoryOverlay(model, settings) : partitionOverlay(model, settings);
}

function unavailable(note: string): Shading {
  return { shadeOf: () => undefined, legend: [], note };
}

function percent(share: number): string {
  return share < 0.001 ? "<0.1%" : `${Number((share * 100).toPrecision(share < 0.01 ? 1 : 2))}%`;
}

function supposing(symbols: readonly string[]): string {
  return symbols.length > 0 ? ` Supposing ${SUPPOSED_SIZE} for ${listed(symbols)}.` : "";
}

function computeOverlay(model: Model, { dims }: Settings): Shading {
  const flow = currentDataflow(model, dims);
  const sizes = Object.fromEntries([...flow.supposed].map((symbol) => [symbol, SUPPOSED_SIZE]));
  const all = nodesCost(model, currentShapes(model, dims), model.graph.nodes).multiplyAdds;
  const total = all.at(sizes);
  const strengthOf = (share: number): number => FAINTEST + (STRONGEST - FAINTEST) * Math.sqrt(Math.min(1, share));
  return {
    shadeOf({ scope, allNodes }): Shade | undefined {
      const { multiplyAdds } = nodesCost(model, scope.shapes, allNodes);
      const count = multiplyAdds.at(sizes);
      const isPartial = multiplyAdds.unknownNodes > 0;
      if (count === 0) return isPartial ? { hue: "grey", strength: FAINTEST, text: "cost unknown" } : undefined;
      const share = total > 0 ? count / total : 1;
      const text = `${isPartial ? "≥ " : ""}${formatCount(Math.round(count))} MACs · ${percent(share)}`;
      return { hue: "orange", strength: strengthOf(share), text };
    },
    legend: [0.01, 0.1, 0.5].map((share) => ({ hue: "orange", strength: strengthOf(share), label: percent(share) })),
    note: `Share of ${formatCount(Math.round(total))} ${all.unknownNodes > 0 ? "known " : ""}multiply-adds (MACs).${supposing([...flow.supposed])}`,
  };
}

function memoryOverlay(model: Model, { dims }: Settings): Shading {
  const flow = currentDataflow(model, dims);
  const { bytes, peak, peakAt } = new Liveness(flow.steps);
  const positions = new Map(flow.steps.map(({ node }, position) => [node, position]));
  const strengthOf = (share: number): number => FAINTEST + (STRONGEST - FAINTEST) * share ** 2;
  const unknown = flow.slots.filter(({ layout }) => layout === undefined).length;
  const leftOut = unknown > 0 ? ` Leaves out ${counted(unknown, "value")} of unknown size.` : "";
  return {
    shadeOf({ allNodes }): Shade | undefined {
      const steps = allNodes.flatMap((node) => positions.get(node) ?? []);
      const most = steps.reduce((found, step) => Math.max(found, bytes[step] ?? 0), 0);
      if (most === 0) return undefined;
      if (steps.includes(peakAt)) return { hue: "red", strength: 0.35, text: `▲ peak: ${formatBytes(most)} live` };
      return { hue: "purple", strength: strengthOf(most / peak), text: `${formatBytes(most)} live` };
    },
    legend: [
      ...[0.25, 0.5, 0.9].map((share) => ({
        hue: "purple" as const,
        strength: strengthOf(share),
        label: percent(share),
      })),
      { hue: "red", strength: 0.35, label: "▲ Peak" },
    ],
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
    if (parts.every(({ device }) => device === "cpu")) return { hue: "red", strength: 0.2, text: `CPU${refusals}` };
    if (parts.length === 1) return { hue: hueOf(part.number), strength: 0.2, text: describePart(part) };
    const partitions = counted(parts.filter(({ device }) => device !== "cpu").length, "partition");
    return { hue: "yellow", strength: 0.2, text: onCpu > 0 ? `${partitions}, ${onCpu} on the CPU` : partitions };
  };
  const count = plan.partitions.length;
  return {
    shadeOf,
    legend: [
      ...PARTITION_HUES.slice(0, count).map((hue, index) => ({
        hue,
        strength: 0.3,
        label: `Partition ${index + 1}${count > index + PARTITION_HUES.length ? `, ${index + 1 + PARTITION_HUES.length} …` : ""}`,
      })),
      { hue: "red", strength: 0.3, label: "CPU" },
      { hue: "yellow", strength: 0.3, label: "Mixed" },
    ],
    note: `${plan.target.title} gets ${counted(count, "partition")}.`,
  };
}
