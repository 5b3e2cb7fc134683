import { storedTensor } from "../analysis/literals";
import { byImportance, type Finding } from "../ir/finding";
import type { Node } from "../ir/node";
import type { Value } from "../ir/value";
import { describeGain } from "../ir/wording";

const ALL_SHARED = "What it saves is counted under other findings.";

/**
 * Each offer's gain is what it saves alone, and several offers may remove one node. This credits each node and each
 * tensor to the most important offer that removes it, so that the gains of a report add up. The order stays.
 */
export function withDisjointGains(findings: readonly Finding[]): Finding[] {
  const credited = new Set<Node | Value>();
  const lessened = new Map<Finding, Finding>();
  for (const finding of findings.toSorted(byImportance)) {
    const { action, removes } = finding;
    if (!action?.gain || !removes) continue;
    const nodes = removes.nodes.filter((node) => credited.has(node));
    const tensors = removes.tensors.filter((value) => credited.has(value));
    for (const item of [...removes.nodes, ...removes.tensors]) credited.add(item);
    const less = (gain = 0, overlap: number): number => (gain > 0 ? Math.max(0, gain - overlap) : gain);
    const bytes = tensors.reduce((sum, value) => sum + (storedTensor(value)?.byteLength ?? 0), 0);
    const gain = {
      ...action.gain,
      nodes: less(action.gain.nodes, nodes.length),
      initializers: less(action.gain.initializers, tensors.filter(({ producer }) => !producer).length),
      bytes: less(action.gain.bytes, bytes),
    };
    const isAllShared = describeGain(gain) === "" && describeGain(action.gain) !== "";
    lessened.set(finding, { ...finding, ...(isAllShared && { gain: ALL_SHARED }), action: { ...action, gain } });
  }
  return findings.map((finding) => lessened.get(finding) ?? finding);
}
