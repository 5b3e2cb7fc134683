import { type Amount, describeSupposedCost, formatAmount, formatCount, modelCost } from "../../analysis/cost";
import { formatDim } from "../../analysis/shapes";
import { groupBy } from "../../ir/group-by";
import { operatorName } from "../../ir/node";
import { allNodes } from "../../ir/walk";
import { counted, formatBytes, grouped, listed, printable } from "../../ir/wording";
import type { Summary } from "../../protocol";
import { shortened } from "../markdown";
import type { Snapshot } from "../snapshot";

export function summaryOf(snapshot: Snapshot): Summary {
  const { model, shapes, settings, hasSyntaxErrors } = snapshot;
  const cost = modelCost(model, shapes);
  const { parameters, bytes, multiplyAdds, activationBytes } = cost;
  const supposedCost = describeSupposedCost(cost);
  const nodes = allNodes(model);
  const operators = [...groupBy(nodes, operatorName)]
    .sort(([, a], [, b]) => b.length - a.length)
    .slice(0, 4)
    .map(([name, { length }]) => `${shortened(name, 40)} (${grouped(length)})`);
  const opsets = model.opsets.map(({ domain, version }) => `${shortened(domain || "ai.onnx", 40)} ${version}`);
  const sizes = Object.entries(settings.dims).map(([symbol, size]) => `${symbol} = ${size}`);
  const isSymbolic = [multiplyAdds, activationBytes].some(({ terms }) => terms.some(({ factor }) => factor !== 1));
  const details = [
    hasSyntaxErrors && "The text has syntax errors, so this covers only what could be read.",
    `Nodes: ${grouped(nodes.length)}`,
    nodes.length > 0 && `Most used: ${operators.join(", ")}`,
    model.functionCount > 0 && `Functions: ${grouped(model.functionCount)}`,
    `Parameters: ${grouped(parameters)}`,
    `Stored tensors: ${formatBytes(bytes)}`,
    `Multiply-adds: ${formatAmount(multiplyAdds, "count")}`,
    supposedCost !== undefined && `That is ${supposedCost.replaceAll("`", "")}`,
    `Activations, added up: ${formatAmount(activationBytes, "bytes")}`,
    `IR version ${model.irVersion}; opsets: ${listed(opsets) || "none"}`,
    sizes.length > 0 && `With ${listed(sizes, 6)}`,
    isSymbolic && "The setting graphwright.dims gives sizes to symbols.",
  ];
  const figures = [
    counted(nodes.length, "node"),
    `${formatCount(parameters)} ${parameters === 1 ? "param" : "params"}`,
    formatBytes(bytes),
    supposedCost === undefined ? briefly(multiplyAdds) : `~${briefly(multiplyAdds.withSupposedData())}`,
  ];
  return {
    nodes: nodes.length,
    parameters,
    bytes,
    multiplyAdds: multiplyAdds.exact ?? null,
    text: figures.join(" · "),
    details: details.filter((line) => line !== false).map(printable),
  };
}

/** A status bar has room for one term: the largest when every symbol is 1. */
function briefly({ terms, unknownNodes }: Amount): string {
  const [largest, ...others] = terms.toSorted((a, b) => b.coefficient - a.coefficient);
  if (!largest) return unknownNodes > 0 ? "? MACs" : "0 MACs";
  const factor = largest.factor === 1 ? "" : ` × ${formatDim(largest.factor).replaceAll(" * ", " × ")}`;
  // If the symbolic factor is too complex to show, the coefficient alone would mislead, so neither is shown.
  if (!/^[\w ×]{0,40}$/.test(factor)) return "symbolic MACs";
  return `${formatCount(largest.coefficient)} MACs${factor}${others.length > 0 || unknownNodes > 0 ? " + …" : ""}`;
}
