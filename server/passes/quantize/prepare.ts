import { functionsReachedFrom, nodesOfFunction } from "../../analysis/calls";
import type { Editor } from "../../ir/editor";
import { Selection } from "../../ir/finding";
import type { LocalFunction, Model } from "../../ir/model";
import type { Node } from "../../ir/node";
import { counted } from "../../ir/wording";
import { isReservedFunction } from "../../rewrite/facts";
import { inline, keyOfFunction } from "../inline";
import { convertOpset } from "../opset/convert";
import type { QuantizeRequest } from "./scheme";

const WEIGHTED = ["MatMul", "Gemm", "Conv", "ConvTranspose", "Gather"];
const isWeighted = (node: Node): boolean => WEIGHTED.some((opType) => node.is(opType));

/** Before this version, an initializer is also an input. */
const LEAST_IR_VERSION = 4;

/**
 * Readies a model for a scheme, alike for its plan and for applying that. Each call of a function has weights and ranges
 * of its own, so the functions that read weights are inlined, as a runtime does anyway. Gives notes for the user.
 */
export function prepare(editor: Editor, request: QuantizeRequest, leastOpset: number): string[] {
  const { model } = editor;
  const notes: string[] = [];
  const functions = functionsWithWeights(model);
  if (functions.length > 0) {
    const before = model.functionCount;
    inline.apply(editor, { ...request, selection: new Selection(functions.map(keyOfFunction)) }, undefined);
    const inlined = before - model.functionCount;
    if (inlined > 0) notes.push(`Inlined ${counted(inlined, "function")}, since each call needs scales of its own.`);
  }
  const opset = model.opset();
  if (opset !== undefined && opset < leastOpset) {
    convertOpset(editor, leastOpset, request);
    notes.push(`Moved the model from opset ${opset} to ${leastOpset}, which the quantized operators need.`);
  }
  editor.raiseIrVersion(LEAST_IR_VERSION);
  return notes;
}

function functionsWithWeights(model: Model): LocalFunction[] {
  const weighted = new Set(model.functions.filter((fn) => nodesOfFunction(fn).some(isWeighted)));
  return [...functionsReachedFrom(model, model.graph.nodes)].filter((fn) => {
    const reached = [fn, ...functionsReachedFrom(model, nodesOfFunction(fn))];
    return !isReservedFunction(fn) && reached.some((each) => weighted.has(each));
  });
}
