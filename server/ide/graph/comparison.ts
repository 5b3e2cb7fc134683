import { type Change, diffModels } from "../../analysis/diff";
import { describeProblems, readModelFile } from "../../formats/load";
import { UserError } from "../../ir/errors";

import type { Model } from "../../ir/model";
import { Node } from "../../ir/node";
import type { Value } from "../../ir/value";
import { allTensors } from "../../ir/walk";
import { counted, listed, quoted } from "../../ir/wording";
import type { ChangeList, GraphSide } from "../../messages";
import type { Environment } from "../snapshot";
import { ComparedModel } from "./drawables";

type Subject = Node | Value;

const ASPECTS: readonly Change["aspect"][] = ["structure", "attributes", "shapes", "weights", "model"];
const MOST_PER_ASPECT = 500;
const MOST_NEIGHBOURS = 200;

export interface ModelComparison extends Record<GraphSide, ComparedModel> {
  readonly list: ChangeList;
}

export function compareFiles(beforePath: string, afterPath: string, environment: Environment): ModelComparison {
  const { trusted, settings } = environment;
  const [before, after] = [readWhole(beforePath, trusted), readWhole(afterPath, trusted)];
  const { changes, pairs, renamedPorts } = diffModels(before, after);
  const aspects = ASPECTS.map((wanted) => changes.filter(({ aspect }) => aspect === wanted));
  const shown = aspects.flatMap((group) => group.slice(0, MOST_PER_ASPECT));
  // The list's indexes come first, and the rest are still marked.
  const all = [...shown, ...aspects.flatMap((group) => group.slice(MOST_PER_ASPECT))];
  const reversed = new Map([...pairs].map(([from, to]) => [to, from]));
  const renamed = renamedPorts.map(([from, to]) => `${quoted(from)} to ${quoted(to)}`);
  return {
    before: new ComparedModel(
      before,
      settings,
      "before",
      all,
      (change) => change.before ?? nearest(change.after, reversed),
    ),
    after: new ComparedModel(after, settings, "after", all, (change) => change.after ?? nearest(change.before, pairs)),
    list: {
      changes: shown.map(({ aspect, kind, message }: Change) => ({ aspect, kind, message })),
      notes: [
        changes.length === 0 && "The models are the same, names and order aside.",
        all.length > shown.length && `The list leaves out ${counted(all.length - shown.length, "change")}.`,
        renamed.length > 0 && `Inputs and outputs were renamed: ${listed(renamed, 6)}.`,
      ].filter((note) => note !== false),
    },
  };
}

export function dataFilesOf(path: string): string[] {
  const tensors = [...allTensors(readModelFile(path, false).model)];
  return [...new Set(tensors.flatMap(({ external }) => external?.location ?? []))];
}

function readWhole(path: string, trusted: boolean): Model {
  const { model, parsed } = readModelFile(path, trusted);
  if (parsed?.problems.length) throw new UserError(describeProblems(path, parsed.text, parsed.problems));
  for (const { problem } of allTensors(model)) if (problem !== undefined) throw new UserError(`${path}: ${problem}`);
  return model;
}

/** The counterpart of the nearest neighbour that has one. */
function nearest(start: Subject | undefined, counterparts: ReadonlyMap<Subject, Subject>): Subject | undefined {
  const reached = new Set(start && [start]);
  for (const subject of reached) {
    const counterpart = counterparts.get(subject);
    if (counterpart || reached.size > MOST_NEIGHBOURS) return counterpart;
    const [inputs, outputs] = subject instanceof Node ? [subject.inputs, subject.outputs] : [[], [subject]];
    for (const output of outputs) for (const { node } of output?.uses.slice(0, 4) ?? []) reached.add(node);
    for (const input of inputs) if (input?.producer) reached.add(input.producer);
  }
  return undefined;
}
