import { currentShapes } from "../../analysis/current-shapes";
import { isOverridable } from "../../analysis/literals";
import type { Editor } from "../../ir/editor";
import type { Node } from "../../ir/node";
import type { Value } from "../../ir/value";
import { allNodes } from "../../ir/walk";
import { counted, grouped, listed, quoted } from "../../ir/wording";

import { MASK_FILL } from "../../rewrite/rules/mask-fills";
import { SIMPLIFIED_NORMALIZATION } from "../../rewrite/rules/simplified-normalization";
import { FaultWatch } from "../../rewrite/runtime-faults/watch";
import { Decisions } from "../budget/decisions";
import type { PassResult } from "../result";
import { convert } from "./convert";
import { convertToLevels, hasLevel, weightsOf } from "./levels";
import { type Float16Plan, type Float16Request, portsNamed } from "./options";
import { namesToKeep, prepare, rescale } from "./prepare";
import { Signatures } from "./signatures";
import { isWeight } from "./tensors";

export function applyFloat16(editor: Editor, request: Float16Request, plan: NonNullable<Float16Plan>): PassResult {
  const { model } = editor;
  const { weightsOnly } = request;
  const watch = new FaultWatch(model);
  const keep = namesToKeep(model, request);
  const {
    normalizations = 0,
    simplified = 0,
    masks = 0,
  } = weightsOnly ? {} : prepare(editor, request, keep, plan.lowersMasks);
  const rescaled = rescale(editor, plan.rescalings);

  const signatures = new Signatures(model, currentShapes(model), "float16");
  const decisions = new Decisions(model, request, plan.budget);
  const isPlanned = (node: Node): boolean =>
    hasLevel(signatures, node) && (!weightsOnly || weightsOf(model, node).length > 0);
  const levels = new Map(
    allNodes(model)
      .filter(isPlanned)
      .map((node) => [node, decisions.levelOf(node)]),
  );
  const ports = portsNamed(model, request.convertPorts, signatures.concerns);
  const { nodes, casts } = convertToLevels(editor, { levels, isOnlyWeights: weightsOnly, ports, keep });
  watch.stepAround(editor);

  const { notes, accuracy } = decisions.result();
  const avoided = [
    ...(normalizations > 0 ? [`fused ${counted(normalizations, "normalization")}`] : []),
    ...(masks > 0 ? [`lowered ${counted(masks, "mask fill")} to -${grouped(MASK_FILL)}`] : []),
    ...(rescaled > 0 ? [`scaled ${counted(rescaled, "layer")} down by a power of two`] : []),
  ];
  const fed = [...model.graph.initializers].filter(
    (value) => isOverridable(model, value) && isWeight(value.tensor) && value.tensor?.elementType === "float",
  );
  return {
    accuracy,
    changesInterface: ports.size > 0,
    figures: { converted: nodes.size, casts, normalizations, masks, rescaled },
    notes: [
      ...(avoided.length > 0 ? [`To avoid overflow, it first ${listed(avoided)}.`] : []),
      ...(simplified > 0
        ? [`The target runs ${quoted(SIMPLIFIED_NORMALIZATION)}, which ONNX's own checker does not know.`]
        : []),
      ...portNotes(ports, "float16"),
      ...(fed.length > 0
        ? [`Weights that are inputs too stay float32: ${namesOf(fed)}. \`--freeze\` makes them constants.`]
        : []),
      ...notes,
    ],
  };
}

export function applyFloat32(editor: Editor, { convertPorts, keep }: Float16Request): PassResult {
  const { model } = editor;
  const { concerns } = new Signatures(model, currentShapes(model), "float");
  const ports = portsNamed(model, convertPorts, concerns);
  const unnamed = [...model.graph.inputs, ...model.graph.outputs]
    .map(({ value }) => value)
    .filter((value) => concerns(value) && !ports.has(value) && !value.initializer);
  const watch = new FaultWatch(model);
  const { nodes, casts } = convert(editor, { to: "float", treatmentOf: () => "convert", ports, keep });
  watch.stepAround(editor);
  return {
    changesInterface: ports.size > 0,
    figures: { converted: nodes.size, casts },
    notes: [
      `Converted ${counted(nodes.size, "node")} to float32.`,
      ...portNotes(ports, "float32"),
      ...(unnamed.length > 0
        ? [
            `Inputs and outputs keep their type float16: ${namesOf(unnamed)}. \`--convert-ports "*"\` converts them too.`,
          ]
        : []),
    ],
  };
}

const namesOf = (values: Iterable<Value>): string => listed(Array.from(values, ({ name }) => quoted(name)));

const portNotes = (ports: ReadonlySet<Value>, type: string): string[] =>
  ports.size > 0 ? [`The interface has changed: ${namesOf(ports)} ${ports.size > 1 ? "are" : "is"} now ${type}.`] : [];
