import { tensorsIn } from "../../ir/attribute";
import { atValue, keyOfNode, keyOfValue } from "../../ir/finding";
import type { Graph } from "../../ir/graph";
import { partsOf, type Tensor } from "../../ir/tensor";
import { quoted } from "../../ir/wording";
import type { Report } from "./report";

/** Data that cannot be had at all is for the file's reader to report. */
function misfitOf(tensors: readonly Tensor[]): string | undefined {
  return tensors.find(({ content, problem }) => content.problem === undefined && problem !== undefined)?.problem;
}

/** ONNX Runtime decodes a tensor only if it survives to the end, and it drops those that no node reads. */
export function reportTensors(report: Report, graph: Graph): void {
  for (const value of graph.initializers) {
    const { initializer } = value;
    if (!initializer) continue;
    const misfit = misfitOf(partsOf(initializer));
    if (misfit === undefined) continue;
    report.add("tensor-data", {
      cause: keyOfValue(report.model, value),
      message: `The data of ${quoted(value.name)} does not fit. ${misfit}`,
      subjects: [atValue(value)],
      tolerated: !value.isUsed,
    });
  }
  for (let node = graph.first; node; node = node.next) {
    for (const attribute of node.attributes) {
      const misfit = misfitOf(tensorsIn(attribute));
      if (misfit === undefined) continue;
      report.add("tensor-data", {
        cause: `${keyOfNode(report.model, node)} ${attribute.name}`,
        message: `The data in the attribute ${quoted(attribute.name)} of ${quoted(node.label)} does not fit. ${misfit}`,
        subjects: [{ kind: "attribute", node, name: attribute.name }],
        tolerated: !node.is("Constant") || node.outputs[0]?.isUsed !== true,
      });
    }
  }
}
