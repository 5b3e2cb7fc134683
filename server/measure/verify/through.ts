// Compares a model with its source through the changes of interface that it records. The source is given plain nodes
// for each change, so that both take the same inputs and give the same outputs.
import { namesInTraining } from "../../formats/binary/kept-fields";
import { cloneModel } from "../../ir/clone";
import { Editor } from "../../ir/editor";
import { elementCountOf } from "../../ir/element-type";
import { unlessUserError } from "../../ir/errors";
import type { Model } from "../../ir/model";
import { listed, quoted } from "../../ir/wording";
import { carryOut } from "../../rewrite/interface/changes";
import { rangeOfType } from "../../rewrite/interface/convert-ports";
import { channelAxisOf, forChannel } from "../../rewrite/interface/normalize";
import { dropOutput, exposeValue } from "../../rewrite/interface/ports";
import { changesSince, type InterfaceChange } from "../../rewrite/interface/record";
import { isFloat, makeData, readerOf } from "../../runtime/data";
import { type Data, isPortable, type Values } from "../../runtime/messages";
import { valuesByName } from "./dependence";

export interface Through {
  readonly source: Model;
  /** The source, with the result's interface. */
  readonly model: Model;
  /** Whether the result has had dimensions fixed on purpose. */
  readonly hasFixedSizes: boolean;
  /** Each change, in a few words. */
  readonly changes: readonly string[];
  /** Turns inputs for the source into inputs for `model`. */
  convert(feed: Values): Values;
}

/**
 * Gives nothing if there are no changes, or if they do not suit `before`, which then is not the source. `renamed` are
 * names that the user has matched, which must suit it.
 */
export function throughChanges(
  before: Model,
  after: Model,
  renamed: Readonly<Record<string, string>> = {},
): Through | undefined {
  const names = Object.entries(renamed);
  const changes: InterfaceChange[] = names.length > 0 ? [{ kind: "rename", names }] : changesSince(before, after);
  if (changes.length === 0) return undefined;
  const adapted = (): Model => {
    if (changes.every(({ kind }) => kind === "fix")) return before;
    const { model } = cloneModel(before);
    const editor = new Editor(model, namesInTraining(model));
    for (const change of changes) {
      if (names.length === 0) matchOutputs(editor, change);
      carryOut(editor, change, false);
    }
    return model;
  };
  const model = names.length > 0 ? adapted() : unlessUserError(adapted);
  return (
    model && {
      source: before,
      model,
      hasFixedSizes: changes.some(({ kind }) => kind === "fix"),
      changes: [...new Set(changes.map(describeChange))],
      convert: (feed) => changes.reduce(convertFeed, feed),
    }
  );
}

/** Exposing and dropping are not recorded, but a change may name an output that was exposed, or take a dropped one's name. */
function matchOutputs(editor: Editor, change: InterfaceChange): void {
  const { graph } = editor.model;
  const values = valuesByName(graph);
  const ports = change.kind === "rename" ? change.names.map(([from]) => from) : "port" in change ? [change.port] : [];
  for (const value of ports.flatMap((name) => values.get(name) ?? [])) {
    if (value.producer && !value.isOutput) exposeValue.apply(editor, value);
  }
  for (const [, to] of change.kind === "rename" ? change.names : []) {
    const value = values.get(to);
    if (value?.isOutput && !ports.includes(to)) dropOutput.apply(editor, value);
  }
}

function describeChange(change: InterfaceChange): string {
  switch (change.kind) {
    case "rename":
      return listed(change.names.map(([from, to]) => `${quoted(from)} renamed to ${quoted(to)}`));
    case "retype":
      return `${quoted(change.port)} as ${change.type}`;
    case "layout":
      return `${quoted(change.port)} with its axes in the order ${change.perm.join(",")}`;
    case "normalize":
      return `a mean and a scale for ${quoted(change.port)}`;
    case "head":
      return `the head ${quoted(change.head)} on ${quoted(change.port)}`;
    case "fix":
      return "fixed sizes";
  }
}

function convertFeed(feed: Values, change: InterfaceChange): Values {
  const names = new Map(change.kind === "rename" ? change.names : []);
  return new Map(
    Array.from(feed, ([name, data]) => [
      names.get(name) ?? name,
      "port" in change && change.port === name ? convertData(data, change) : data,
    ]),
  );
}

/** Both models are fed the result, so it does no harm that an integer type rounds. */
function convertData(data: Data, change: InterfaceChange): Data {
  const { type, dims } = data;
  if (type === "string") return data;
  const at = readerOf(data);
  const strides = dims.map((_, axis) => elementCountOf(dims.slice(axis + 1)));
  if (change.kind === "retype" && isPortable(change.type) && change.type !== "string") {
    const [least, most] = rangeOfType(change.type) ?? [0, 1];
    const clamped = (index: number): number => Math.min(most, Math.max(least, Math.round(at(index)) || 0));
    return makeData(change.type, dims, isFloat(change.type) ? at : clamped);
  }
  if (change.kind === "normalize" && isFloat(type)) {
    const axis = channelAxisOf(dims, change);
    return makeData(type, dims, (index) => {
      const channel = Math.floor(index / (strides[axis] ?? 1)) % (dims[axis] ?? 1);
      return at(index) * forChannel(change.scale, channel, 1) + forChannel(change.mean, channel, 0);
    });
  }
  if (change.kind !== "layout") return data;
  const permuted = change.perm.map((axis) => dims[axis] ?? 1);
  const axes = change.perm.map((axis, index) => ({
    size: dims[axis] ?? 1,
    from: strides[axis] ?? 1,
    to: elementCountOf(permuted.slice(index + 1)),
  }));
  return makeData(type, permuted, (index) =>
    at(axes.reduce((sum, { size, from, to }) => sum + (Math.floor(index / to) % size) * from, 0)),
  );
}
