import { currentShapes } from "../../analysis/current-shapes";
import type { Attribute } from "../../ir/attribute";
import type { Model } from "../../ir/model";
import { canonicalDomain, type Node } from "../../ir/node";
import { allGraphs } from "../../ir/walk";
import { newestOpset, type OperatorSchema, schemaAt, schemaVersions } from "../../ops/schemas";
import { Facts } from "../../rewrite/facts";
import type { Offer } from "../../rewrite/rule";
import { decompositions } from "./decompositions";
import { block, Blocked, Destination, Move } from "./move";
import { revisionOf } from "./revisions";
import { fitSignature, TypeCheck } from "./signature";

export type Change = { readonly node: Node; readonly context: Destination } & (
  { readonly attributes: readonly Attribute[] } | { readonly results: Offer["results"] }
);

export interface Obstacle {
  readonly node: Node;
  /** Sentences, about "it". */
  readonly reason: string;
}

export interface OpsetPlan {
  /** Producers come before their readers. */
  readonly changes: readonly Change[];
  readonly obstacles: readonly Obstacle[];
}

/** The operators that were withdrawn, and those that took their place in the same opset. */
const successors = new Map([
  ["Scatter", "ScatterElements"],
  ["Upsample", "Resize"],
]);

function cross(move: Move, from: OperatorSchema, to: OperatorSchema): void {
  const isUp = to.sinceVersion > from.sinceVersion;
  const { opType, sinceVersion } = isUp ? to : from;
  const revision = revisionOf(opType, sinceVersion);
  if (!revision) block(`The operator changed in opset ${sinceVersion}, and Graphwright does not convert that change.`);
  if (isUp) revision.up?.(move);
  else revision.down?.(move);
  fitSignature(move, from, to);
}

/** Takes the node through each revision between `start` and the destination, and gives the version that it ends at. */
function travel(move: Move, start: OperatorSchema): OperatorSchema {
  const { opset } = move.context;
  let current = start;
  for (;;) {
    const versions = schemaVersions(current.opType);
    const isDown = current.sinceVersion > opset;
    const next = versions[versions.indexOf(current) + (isDown ? -1 : 1)];
    if (!next || (!isDown && next.sinceVersion > opset)) return current;
    cross(move, current, next);
    const successor = next.deprecated ? successors.get(next.opType) : undefined;
    current = (successor === undefined ? undefined : schemaAt(successor, "", next.sinceVersion)) ?? next;
    move.opType = current.opType;
  }
}

function isWellFormed({ inputs, outputs }: Node, schema: OperatorSchema): boolean {
  const hasInputs = schema.inputs.every(({ option }, index) => option !== "single" || inputs[index]);
  return hasInputs && schema.outputs.every(({ option }, index) => option !== "single" || outputs[index]);
}

/**
 * ONNX Runtime's optimizer writes LayerNormalization at opsets before ONNX adopted it. The two agree where the scale and
 * the bias have the type of the data, and no statistics are asked for.
 */
function adoptedSchema(node: Node, context: Destination): OperatorSchema | undefined {
  const [first] = node.is("LayerNormalization") ? schemaVersions(node.opType) : [];
  if (!first || context.opset < first.sinceVersion || node.outputs.slice(1).some(Boolean)) return undefined;
  const type = context.elementType(node.inputs[0]);
  return type && node.inputs.every((input) => !input || context.elementType(input) === type) ? first : undefined;
}

function changeOf(node: Node, context: Destination, source: number, types: TypeCheck): Change | undefined {
  const { opType } = node;
  const { opset, model } = context;
  const [from, to] = [schemaAt(opType, "", source) ?? adoptedSchema(node, context), schemaAt(opType, "", opset)];
  if (model.functionCalledBy(node)) {
    return from === to ? undefined : block("It calls a local function that has the name of a standard operator.");
  }
  if (source > (newestOpset() ?? 0)) block(`Graphwright does not know opset ${source}.`);
  if (!from) block(`ONNX has no such operator at opset ${source}, so what it means at another is not known.`);
  if (from === to && !from.deprecated) return undefined;
  if (!isWellFormed(node, from)) block("It lacks a required input or output.");

  if (!to || (to.deprecated && !successors.has(opType))) {
    const decompose = decompositions.get(opType) ?? block(`Opset ${opset} lacks the operator.`);
    if (node.hasUnknownAttribute) block("Callers of a function set its attributes. Inline the function first.");
    return { node, context, results: decompose(node, context) };
  }
  if (from.deprecated && successors.has(opType)) block(`It was withdrawn in opset ${from.sinceVersion}.`);
  const move = new Move(node, context);
  types.run(move, from, travel(move, from));
  if (!move.keepsEdges) return { node, context, results: move.results() };
  return move.attributes === node.attributes ? undefined : { node, context, attributes: move.attributes };
}

/** What it takes to move every graph and function of the model to `version`. This only reads. */
export function planMove(model: Model, version: number, keep: readonly string[]): OpsetPlan {
  const facts = new Facts(model, currentShapes(model), keep);
  const types = new TypeCheck(model, facts.shapes);
  const changes: Change[] = [];
  const obstacles: Obstacle[] = [];
  for (const graph of allGraphs(model)) {
    const source = model.opset("", graph) ?? model.opset();
    if (source === undefined || source === version) continue;
    const context = new Destination(facts, graph, version);
    for (const node of context.order) {
      if (canonicalDomain(node.domain) !== "") continue;
      try {
        const change = changeOf(node, context, source, types);
        if (change) changes.push(change);
      } catch (error) {
        if (!(error instanceof Blocked)) throw error;
        obstacles.push({ node, reason: error.message });
      }
    }
  }
  return { changes, obstacles };
}
