import { tensorsIn } from "../../ir/attribute";
import { atValue, keyOfNode, keyOfValue, type Subject } from "../../ir/finding";
import type { Graph } from "../../ir/graph";
import { partsOf, type Tensor } from "../../ir/tensor";
import { quoted } from "../../ir/wording";
import type { ExternalData } from "./external-data";
import type { Report } from "./report";

/** Data that cannot be had at all is for the file's reader to report. */
function misfitOf(tensors: readonly Tensor[]): string | undefined {
  return tensors.find(({ content, problem }) => content.problem === undefined && problem !== undefined)?.problem;
}

const isExternal = ({ external }: Tensor): boolean => external !== undefined;

/** ONNX Runtime decodes a tensor only if it survives to the end, and it drops those that no node reads. */
export function reportTensors(report: Report, graph: Graph, externalData: ExternalData): void {
  const reportExternal = (tensors: readonly Tensor[], subject: Subject, isRead: boolean): void => {
    for (const fault of tensors.flatMap((tensor) => externalData.faultsOf(tensor))) {
      report.add("external-data", { ...fault, subjects: [subject], tolerated: fault.tolerated === true || !isRead });
    }
  };
  for (const value of graph.initializers) {
    const { initializer } = value;
    if (!initializer) continue;
    const tensors = partsOf(initializer);
    if (tensors.some(isExternal)) reportExternal(tensors, atValue(value), value.isUsed);
    const misfit = misfitOf(tensors);
    if (misfit === undefined) continue;
    report.add("tensor-data", {
      cause: keyOfValue(report.model, value),
      message: `The data of ${quoted(value.name)} does not fit. ${misfit}`,
      subjects: [atValue(value)],
      tolerated: !value.isUsed,
    });
  }
  for (const node of graph.nodes) {
    for (const attribute of node.attributes) {
      const tensors = tensorsIn(attribute);
      if (tensors.length === 0) continue;
      const subject: Subject = { kind: "attribute", node, name: attribute.name };
      const isRead = node.is("Constant") && node.outputs[0]?.isUsed === true;
      if (tensors.some(isExternal)) reportExternal(tensors, subject, isRead);
      const misfit = misfitOf(tensors);
      if (misfit === undefined) continue;
      report.add("tensor-data", {
        cause: `${keyOfNode(report.model, node)} ${attribute.name}`,
        message: `The data in the attribute ${quoted(attribute.name)} of ${quoted(node.label)} does not fit. ${misfit}`,
        subjects: [subject],
        tolerated: !isRead,
      });
    }
  }
}
