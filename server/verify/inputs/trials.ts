import { basename } from "node:path";
import type { Model } from "../../ir/model";
import { printable } from "../../ir/wording";
import { RunFailure } from "../runtime/runtime";
import { attempt, type Subject } from "../runtime/subject";
import { noTrials, type Trials } from "../trial";
import type { VerifyOptions } from "../verify";
import { readFeed } from "./npz";
import { portsOf } from "./ports";
import { Search } from "./search";

/** Runs the original on the user's inputs, or on generated ones that `after` takes too. */
export async function collectTrials(original: Subject, after: Model, options: VerifyOptions): Promise<Trials> {
  const { model } = original.setup;
  const ports = portsOf(model, after);
  if (typeof ports === "string") return noTrials(ports);
  const { inputs: path, onProgress } = options;
  const feed = path === undefined ? undefined : readFeed(path, model, ports);

  onProgress?.("Loading the original");
  const failure = await attempt(original.load(feed));
  if (failure) return noTrials(`The original does not load: ${failure.message}.`);
  if (path === undefined || !feed) return new Search(original, ports, options).run();

  const label = printable(basename(path));
  onProgress?.(`Running the original (${label})`);
  const expected = await attempt(original.run(feed));
  if (expected instanceof RunFailure) return noTrials(`The original does not run (${label}): ${expected.message}.`);
  return { trials: [{ label, feed, expected }], obstacles: [], warnings: [] };
}
