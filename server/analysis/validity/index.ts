import type { Editor } from "../../ir/editor";
import type { Finding, Selection } from "../../ir/finding";
import { isGraphEngineDump } from "../../ir/graphengine-dump";
import type { Model } from "../../ir/model";
import type { Node } from "../../ir/node";
import type { OperatorSchema } from "../../ops/schemas";
import type { Shapes } from "../shapes";
import { checkArity, checkSubgraphSignatures } from "./arity";
import { checkAttributeList, checkAttributes } from "./attributes";
import { isSeenOnLoad, reportConflicts } from "./conflicts";
import { ExternalData } from "./external-data";
import { checkExternalSizes } from "./external-sizes";
import { reportStaleCasts } from "./float-casts";
import { checkCall, reportFunctions } from "./functions";
import { LoadTimeShapes } from "./load-time-shapes";
import { OperatorLookup, reportMissingImport, runsAtOtherOpset } from "./operators";
import { Report } from "./report";
import { reportStructure } from "./structure";
import { reportTensors } from "./tensors";
import { checkTypes } from "./types";

export { checkStructure } from "./structure";

/** What is wrong with the model. None of it is an error if ONNX Runtime would load the model. */
export function checkValidity(model: Model, shapes: Shapes): Finding[] {
  return validityReport(model, shapes).findings;
}

/**
 * Carries out the actions of the selected findings. `shapes` are those of the editor's model.
 * A fix is a guess at what was meant, so it has to be chosen by its key: every offer is none of them.
 */
export function applyValidityFix(editor: Editor, selection: Selection, shapes: Shapes): void {
  if (!selection.findings) return;
  const report = validityReport(editor.model, shapes);
  for (const key of selection.findings) for (const fix of report.fixesOf(key)) fix.apply(editor);
}

export function validityReport(model: Model, shapes: Shapes): Report {
  const report = new Report(model);
  const operators = new OperatorLookup(report);
  reportStructure(report);
  if (isGraphEngineDump(model)) return report;
  reportFunctions(report);
  const conflicts = shapes.conflicts();
  const loadTime = new LoadTimeShapes(model, shapes, conflicts);
  const externalData = new ExternalData();
  reportStaleCasts(report, shapes, conflicts);
  for (const graph of report.graphs) {
    reportTensors(report, graph, externalData);
    for (const node of graph.nodes) {
      checkNode(report, operators, shapes, node);
      checkExternalSizes(report, node, loadTime);
    }
  }
  // A runtime infers shapes even in a branch that is never taken.
  const dormant = shapes.failures().filter((each) => !shapes.mayRun(each.node.graph) && isSeenOnLoad(each, loadTime));
  reportConflicts(report, [...conflicts, ...dormant], loadTime);
  return report;
}

/** Floats, such as an activation's slope, decide no type or shape. */
function attributesDecideTypes({ attributes }: OperatorSchema): boolean {
  return [...attributes.values()].some(({ kind }) => kind !== "float");
}

function checkNode(report: Report, operators: OperatorLookup, shapes: Shapes, node: Node): void {
  const { model } = report;
  const hasDistinctAttributes = checkAttributeList(report, node);
  const opset = model.opset(node.domain, node.graph);
  if (opset === undefined) reportMissingImport(report, node);

  const fn = model.functionCalledBy(node);
  if (fn && !checkCall(report, node, fn)) report.doubt(node.outputs);
  if (fn || opset === undefined) return;
  const schema = operators.schemaOf(node, opset);
  if (!schema) return;

  // ONNX Runtime turns a Constant into an initializer before it checks anything.
  const tolerated = node.is("Constant") || runsAtOtherOpset(report, node, opset);
  const hasSlots = checkArity(report, node, schema, tolerated) && checkSubgraphSignatures(report, node);
  const hasAttributes = checkAttributes(report, node, schema, tolerated) && hasDistinctAttributes;
  if (hasSlots && !node.is("Constant")) checkTypes(report, shapes, node, schema, tolerated);
  if (!hasSlots || (!hasAttributes && attributesDecideTypes(schema))) report.doubt(node.outputs);
}
