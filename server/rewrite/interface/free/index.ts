// Turns fixed dimensions of the inputs into symbols.
import { CallGraph, callsAmong, withNestedNodes } from "../../../analysis/calls";
import { Pins } from "../../../analysis/pins";
import { declarableType, inferShapes, type Shapes } from "../../../analysis/shapes";
import type { Sizes } from "../../../analysis/unnamed-dims";
import { trainingGraphs } from "../../../formats/binary/kept-fields";
import type { Editor } from "../../../ir/editor";
import { UserError } from "../../../ir/errors";
import { groupsOf } from "../../../ir/group-by";
import type { Model } from "../../../ir/model";
import type { Value } from "../../../ir/value";
import { dependenciesOf, graphsUnder, valuesDefinedIn } from "../../../ir/walk";
import { counted, listed, quoted } from "../../../ir/wording";
import { CallObstacles } from "../../call-obstacles";
import { Context } from "../../context";
import { Facts } from "../../facts";
import { inlineCall } from "../../inline-call";
import { UnusedFunctions } from "../../unused-functions";
import { removeDeadBranches } from "../dead-branches";
import { dimsIn, mapDims } from "../dims";
import { fixableSymbols } from "../fix-dimensions";
import { Inserter, removeOrphans } from "../insert";
import { LoadCheck } from "../load-check";
import { type FreedAxis, isBatchAxis } from "./axes";
import { freeBatch } from "./batch";
import { Extents } from "./extent";
import { Obstacle } from "./refusal";

/** Older operators take their sizes as attributes, and do not broadcast as NumPy does. */
const OLDEST_OPSET = 7;

/** Gives notes for the user. If it throws a `UserError`, the model must not be used any more. */
export function freeDimensions(editor: Editor, axes: readonly FreedAxis[], keep: readonly string[]): string[] {
  const batches = groupsOf(axes.filter(isBatchAxis), ({ symbol }) => symbol);
  const others = axes.filter((axis) => !isBatchAxis(axis));
  return [...batches, ...(others.length > 0 ? [others] : [])].flatMap((group) => freeTogether(editor, group, keep));
}

function freeTogether(editor: Editor, axes: readonly FreedAxis[], keep: readonly string[]): string[] {
  const isBatch = axes.every(isBatchAxis);
  const { model } = editor;
  const refusal = `${listed([...new Set(axes.map(({ symbol }) => quoted(symbol)))])} cannot be made dynamic`;
  if (trainingGraphs(model).length > 0) throw new UserError(`${refusal}, because the model has training graphs.`);
  if ((model.opset() ?? Infinity) < OLDEST_OPSET) {
    throw new UserError(`${refusal} at opset ${model.opset() ?? 0}. Move the model to a newer one first.`);
  }
  try {
    const notes = [...inlineCallsAfter(editor, axes, keep), ...(isBatch ? removeDeadBranches(editor) : [])];
    const check = new LoadCheck(editor);
    const inserter = new Inserter(editor);
    if (isBatch) notes.push(...freeBatch(contextOf(model, keep), inserter, axes));
    else notes.push(...freeExtents(inserter, axes, keep));
    removeOrphans(editor, new Pins(model, keep));
    check.finish(refusal);
    return notes;
  } catch (error) {
    throw error instanceof Obstacle ? new UserError(`${refusal}. ${error.message}`) : error;
  }
}

/** A change of interface may suppose that inputs are not empty, and the result is checked by running it. */
const typicalShapes = (model: Model, dims: Sizes = {}): Shapes => inferShapes(model, { typical: true, dims });

const contextOf = (model: Model, keep: readonly string[]): Context =>
  new Context(new Facts(model, typicalShapes(model), keep), model.graph);

/** The calls of one function may have the dimension in different places, so each gets a body of its own. */
function inlineCallsAfter(editor: Editor, axes: readonly FreedAxis[], keep: readonly string[]): string[] {
  const { model } = editor;
  if (model.functionCount === 0) return [];
  const [obstacles, unused] = [new CallObstacles(model, new CallGraph(model), keep), new UnusedFunctions(editor)];
  let count = 0;
  for (let before = -1; before !== count;) {
    before = count;
    const reached = valuesAfter(model, axes);
    const calls = callsAmong(model, withNestedNodes(model.graph.nodes));
    for (const call of calls.filter(({ node }) => dependenciesOf(node).some((value) => reached.has(value)))) {
      if (call.node.removed) continue;
      if (obstacles.toInlining(call)) throw new Obstacle(call.node, "calls a function that cannot be inlined.");
      inlineCall(editor, call);
      count++;
    }
  }
  unused.sweep();
  return count > 0 ? [`Inlined ${counted(count, "call")} of functions, to follow the dimension through them.`] : [];
}

function valuesAfter(model: Model, axes: readonly FreedAxis[]): Set<Value> {
  const reached = new Set(axes.map(({ value }) => value));
  for (const value of reached) {
    for (const { node } of value.uses) {
      for (const output of [...node.outputs, ...(model.graph.holderOf(node)?.outputs ?? [])])
        if (output) reached.add(output);
    }
  }
  return reached;
}

function freeExtents(inserter: Inserter, axes: readonly FreedAxis[], keep: readonly string[]): string[] {
  const { editor } = inserter;
  const { model } = editor;
  // The other symbols need sizes too, at which to compare. Those of a batch are primes that are rare in models.
  const others = fixableSymbols(model).map((symbol, index): [string, number] => {
    const isLeading = model.graph.inputs.some(({ type }) => dimsIn(type)[0] === symbol);
    return [symbol, isLeading ? ([23, 29, 31][index] ?? 37) : 192 * (index + 1)];
  });
  const before = typicalShapes(model, Object.fromEntries(others));
  const original = new Map(valuesDefinedIn(model.graph).map((value) => [value, before.shapeOf(value)]));
  for (const { value, axis, symbol } of axes) {
    for (const input of value.declarations) {
      editor.setDeclaredType(input, input.type && mapDims(input.type, (dim, index) => (index === axis ? symbol : dim)));
    }
  }
  const sizes = Object.fromEntries([...others, ...axes.map(({ symbol, size }) => [symbol, size] as const)]);
  const freed = axes.map(({ symbol }) => symbol);
  const extents = new Extents(contextOf(model, keep), inserter, freed, sizes, original);
  extents.follow();
  removeOrphans(editor, new Pins(model, keep));
  // Twice the size suits any stride that the original's did.
  extents.requireToRunAt(Object.fromEntries(axes.map(({ symbol, size }) => [symbol, 2 * size])));

  const [after, reached] = [typicalShapes(model), valuesAfter(model, axes)];
  for (const declaration of graphsUnder(model.graph).flatMap((graph) => [...graph.outputs, ...graph.valueInfos])) {
    const { type, value } = declaration;
    const inferred = dimsIn(declarableType(after.typeOf(value)));
    const isStale = (dim: unknown, axis: number): boolean => typeof dim === "number" && dim !== inferred[axis];
    if (!type || !reached.has(value) || !dimsIn(type).some(isStale)) continue;
    editor.setDeclaredType(
      declaration,
      mapDims(type, (dim, axis) => (isStale(dim, axis) ? inferred[axis] : dim)),
    );
  }
  return extents.notes;
}
