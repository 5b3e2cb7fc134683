// What the conversions of inputs and outputs have in common.
import { isFeedable } from "../../analysis/literals";
import { pinReasons, Pins } from "../../analysis/pins";
import { didYouMean, nearest } from "../../analysis/validity/spelling";
import type { Editor } from "../../ir/editor";
import { UserError } from "../../ir/errors";
import type { Model } from "../../ir/model";
import type { TensorType } from "../../ir/type";
import { type Declaration, type Use, Value } from "../../ir/value";
import { graphsUnder, valuesDefinedIn } from "../../ir/walk";
import { listed, quoted } from "../../ir/wording";
import type { NewOutput } from "../term";
import { Inserter, startOf } from "./insert";

const MAX_PORTS_SHOWN = 8;
/** Before this opset, Cast named its type in words, and arithmetic did not broadcast as NumPy does. */
const OLDEST_OPSET = 7;

export interface Port {
  readonly value: Value;
  readonly role: Declaration["role"];
  readonly type: TensorType;
}

/** The inputs that a caller can feed, and the outputs. */
export function portsOf(model: Model): Declaration[] {
  return [...model.graph.inputs.filter(({ value }) => isFeedable(model, value)), ...model.graph.outputs];
}

/** `among` are the ports that would do, which `noun` describes. */
export function portNamed(name: string, among: readonly Declaration[], noun: string, owner = "The model"): Declaration {
  const port = among.find(({ value }) => value.name === name);
  if (port) return port;
  const names = among.map(({ value }) => value.name);
  const hint =
    didYouMean(nearest(name, names, String)) || ` It has ${listed(names.map(quoted), MAX_PORTS_SHOWN) || "none"}.`;
  throw new UserError(`${owner} has no ${noun} ${quoted(name)}.${hint}`);
}

/** Why something that the graph's edges do not show relies on the name, if anything does. */
export function hiddenReliance(model: Model, name: string): string | undefined {
  const pin = new Pins(model, []).of(new Value(name, model.graph));
  return pin && `${quoted(name)} ${pinReasons[pin]}`;
}

/** Why no node can stand between this port and the rest of the model. It needs no inference. */
export function obstacleToConverting({ value, type }: Declaration): string | undefined {
  const name = quoted(value.name);
  if (type?.kind !== "tensor") return `${name} is not declared as a tensor.`;
  if (value.initializer) return `${name} has an initializer, which would no longer fit.`;
  return value.isInput && value.isOutput ? `${name} is both an input and an output.` : undefined;
}

export function convertiblePort(model: Model, name: string, among = portsOf(model), noun = "input or output"): Port {
  const port = portNamed(name, among, noun);
  const { value, role, type } = port;
  const reliance = hiddenReliance(model, name);
  if (reliance !== undefined) throw new UserError(`${reliance}, so it has to stay as it is.`);
  const obstacle = obstacleToConverting(port);
  if (obstacle !== undefined || type?.kind !== "tensor") throw new UserError(obstacle);
  if ((model.opset() ?? OLDEST_OPSET) < OLDEST_OPSET) {
    throw new UserError(
      `${quoted(name)} cannot be changed at opset ${model.opset() ?? 0}. Move the model to a newer one first.`,
    );
  }
  return { value, role, type };
}

/** A model of classical operators alone need not import the standard domain. */
export function standardOpset(editor: Editor): { opset: number } {
  const opset = editor.model.opset() ?? 13;
  if (editor.model.opset() === undefined) editor.setOpset(editor.model, "", opset);
  return { opset };
}

/** Makes the readers of `value`, but for those that `isSpared`, read `term`, which may be computed from `value`. */
export function interpose(editor: Editor, value: Value, term: NewOutput, isSpared?: (use: Use) => boolean): void {
  const uses = value.uses.filter((use) => !isSpared?.(use));
  if (uses.length === 0) return;
  standardOpset(editor);
  const next = value.producer?.next;
  const result = new Inserter(editor).insert(term, next ? { before: next } : startOf(value.graph), value.name);
  for (const { node, index } of uses) editor.setInput(node, index, result);
}

/** Gives the output's present numbers another name, and computes the output from them. */
export function appendTo(editor: Editor, output: Value, convert: (inner: Value) => NewOutput): void {
  const { producer, graph, name } = output;
  if (!producer) throw new UserError(`No node computes ${quoted(name)}.`);
  standardOpset(editor);
  const inner = editor.newValue(graph, `${name}_before`);
  editor.setOutputs(producer, producer.outputs.with(producer.outputs.indexOf(output), inner));
  editor.replaceUses(output, inner);
  for (const declaration of output.declarations)
    if (declaration.graph !== graph) editor.setDeclaredValue(declaration, inner);
  new Inserter(editor).insert(convert(inner), { endOf: graph }, name, [output]);
}

export function redeclare(editor: Editor, value: Value, type: TensorType): void {
  for (const declaration of value.declarations) editor.setDeclaredType(declaration, type);
}

/** Reserves the names for ports, and gives others to the inner values that have them. It gives a note on each of those. */
export function vacateNames(editor: Editor, names: ReadonlySet<string>): string[] {
  const ports = new Set(portsOf(editor.model).map(({ value }) => value));
  const values = graphsUnder(editor.model.graph).flatMap((graph) => [
    ...valuesDefinedIn(graph),
    ...Array.from(graph.valueInfos, ({ value }) => value),
  ]);
  const held = new Set(values.map(({ name }) => name));
  for (const name of names) if (!held.has(name)) editor.freshName(name);
  return Array.from(new Set(values.filter((value) => names.has(value.name) && !ports.has(value))), (value) => {
    const { name } = value;
    editor.rename(value, editor.freshName(name));
    return `The inner value ${quoted(name)} is now ${quoted(value.name)}.`;
  });
}
