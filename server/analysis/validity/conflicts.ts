import { keyOfNode } from "../../ir/finding";
import type { Model } from "../../ir/model";
import { operatorName } from "../../ir/node";
import type { ValueType } from "../../ir/type";
import type { Declaration } from "../../ir/value";
import { tensorOf } from "../../ops/shapes/types";
import { checkDeclaration, type Conflict, type DeclarationConflict, type NodeConflict } from "../shapes/conflict";
import type { LoadTimeShapes } from "./load-time-shapes";
import type { Report } from "./report";

/** After so many conflicts, the others are grouped by their operator. */
const MAX_SEPARATE_CONFLICTS = 20;

const FAILS_WHEN_RUN = "A runtime may load the model, but this node fails when it runs.";
const UNCHECKED = "ONNX forbids this, though a runtime may let it pass.";

/** The runtime infers shapes in a function's body too, but what it knows there is not worked out here. */
export function isSeenOnLoad(conflict: NodeConflict, loadTime: LoadTimeShapes): boolean {
  return conflict.stopsLoading && !conflict.inner && loadTime.revealConflictAt(conflict.node);
}

/** The inferred type, with the declared symbols and sizes wherever those contradict nothing. */
function corrected(declared: ValueType | undefined, inferred: ValueType): ValueType {
  if (declared?.kind !== "tensor" || inferred.kind !== "tensor") return inferred;
  const elementType = inferred.elementType === "undefined" ? declared.elementType : inferred.elementType;
  const old = declared.shape;
  if (!old || !inferred.shape) return { ...declared, elementType };
  if (old.length !== inferred.shape.length) return { ...inferred, elementType };
  const shape = inferred.shape.map((dim, axis) => (typeof old[axis] === "number" ? (dim ?? old[axis]) : old[axis]));
  return { ...declared, elementType, shape };
}

/**
 * Whether ONNX Runtime enforces this declaration. It enforces only one declaration of each value, and none inside
 * functions.
 */
export function isEnforced(model: Model, { role, graph, value }: Declaration): boolean {
  if (role === "input") return value.isUsed;
  if (graph.root !== model.graph || value.graph !== graph || !value.producer || value.producer.is("Constant"))
    return false;
  const rivals = value.declarations.filter((other) => role === "info" || other.role === "output");
  return rivals.length === 1;
}

function reportDeclaration(
  report: Report,
  { kind, declaration, subject, message, inferred }: DeclarationConflict,
): void {
  const { model } = report;
  const isInterface = declaration.role !== "info" && declaration.graph === model.graph;
  const what = kind === "declared-type" ? "type" : "shape";
  report.add(kind, {
    cause: isInterface ? declaration.role : "",
    message,
    subjects: [subject],
    tolerated: !isEnforced(model, declaration),
    fix: {
      title: isInterface
        ? `Change the ${declaration.role}'s declared ${what} to the inferred one`
        : `Declare the inferred ${what}`,
      changesInterface: isInterface,
      apply: (editor) => editor.setDeclaredType(declaration, corrected(declaration.type, inferred)),
    },
  });
}

/** Reports what shape inference found, except for what follows from a fault that has been reported already. */
export function reportConflicts(report: Report, conflicts: readonly Conflict[], loadTime: LoadTimeShapes): void {
  const { model } = report;
  for (const input of model.graph.inputs) {
    const { tensor } = input.value;
    const conflict = tensor && checkDeclaration(input, tensorOf(tensor.elementType, tensor.dims));
    if (conflict) reportDeclaration(report, conflict);
  }

  let count = 0;
  for (const conflict of conflicts) {
    if ("declaration" in conflict) {
      const { value } = conflict.declaration;
      const isInDoubt = conflict.kind === "declared-type" ? report.isTypeInDoubt(value) : report.isInDoubt(value);
      if (!isInDoubt) reportDeclaration(report, conflict);
      continue;
    }
    const { node, kind, message, subject, stopsRunning } = conflict;
    if (node.outputs.some((output) => output && report.isInDoubt(output))) continue;
    const tolerated = !isSeenOnLoad(conflict, loadTime);
    report.add("shape-conflict", {
      cause: count++ < MAX_SEPARATE_CONFLICTS ? keyOfNode(model, node) : `${operatorName(node)} ${kind}`,
      message,
      subjects: [subject],
      advice: !tolerated ? undefined : stopsRunning ? FAILS_WHEN_RUN : UNCHECKED,
      tolerated,
    });
  }
}
