import { readModelFile } from "../formats/load";
import { UserError } from "../ir/errors";
import type { Model } from "../ir/model";
import type { Measurements } from "../measure/measurements";
import { portsOf } from "../measure/verify/inputs/ports";
import type { VerifyOptions } from "../measure/verify/options";
import type { Budget } from "../measure/verify/report";
import { describeReport, verify } from "../measure/verify/verify";
import { minSqnr } from "../passes/budget/options";
import { sampleOfWeights } from "../passes/budget/weights-sample";
import { onDevice } from "../passes/float16/on-device";
import { readText } from "../passes/options/option";
import type { Run } from "../passes/run";
import type { Verification } from "../protocol";
import { readSamples } from "../runtime/samples/read";
import { modelPathOf } from "./document-uri";
import { precisionKind } from "./measured/precision";
import type { Models } from "./model-pair";
import { type ActionRequest, perform, prepare } from "./perform";
import { type Outcome, performed } from "./preview";
import { runSettingsOf } from "./run-settings";
import { type DocumentState, followsLinks, Snapshot } from "./snapshot";

/** Runs the document before and after the action. */
export async function verifyAction(
  request: ActionRequest,
  inputs: string | undefined,
): Promise<Outcome & { verification: Verification }> {
  const before = new Snapshot(request.state).whole().model;
  const { snapshot, run, replay } = await performed(request);
  const own = ownVerification(run) && ownVerification(inputs === undefined ? run : await runOn(request, inputs));
  if (own) return { verification: own, replay };
  const options = { ...run.comparison, ...runsOf(request.state, inputs), onProgress: request.onProgress };
  return { verification: await compare(before, snapshot.model, options), replay };
}

const ownVerification = ({ results }: Run): Verification | undefined =>
  results.length === 1 ? results[0]?.result.verification : undefined;

/** A pass that checks itself has to plan again for other samples. */
async function runOn(request: ActionRequest, inputs: string): Promise<Run> {
  const { settings, ...prepared } = prepare({ ...request, replay: undefined });
  const runs = { runtime: runSettingsOf(request.state).runtime, inputs: [inputs] };
  return (await perform({ ...prepared, settings: { ...settings, runs } })).run;
}

/** Runs the saved file and the document. A text that a pass with a budget has just made is judged by that budget. */
export function verifyDocument(
  state: DocumentState,
  inputs: string | undefined,
  typedBudget: string | undefined,
  onProgress?: VerifyOptions["onProgress"],
): Promise<Verification> {
  const { model, settings, measurements } = new Snapshot(state).whole();
  const saved = savedModel(state);
  const budget = budgetIn(typedBudget) ?? spentBudget(measurements, saved);
  return compare(saved, model, { ...runsOf(state, inputs), ...budget, dims: settings.dims, onProgress });
}

/** Runs the two models of a comparison. */
export function verifyModels(
  { before, after, settings, comparison, onProgress }: Models,
  typedBudget: string | undefined,
): Promise<Verification> {
  return compare(before, after, { ...settings, ...comparison, ...budgetIn(typedBudget), onProgress });
}

/** After an edit or a change of samples, it holds only while the saved file still has the weights from before the pass. */
function spentBudget(measurements: Measurements, saved: Model): Budget | undefined {
  const precision = measurements.latest(precisionKind);
  if (!precision?.isApplied) return undefined;
  const { budget, plan } = precision.accuracy;
  return !measurements.isStale(precisionKind) || sampleOfWeights(saved) === plan.weights ? budget : undefined;
}

function budgetIn(typed = ""): Budget | undefined {
  return typed.trim() === "" ? undefined : { minSqnr: readText(minSqnr, typed.replace(",", ".")) };
}

/** Throws a `UserError` unless the first of the samples suits the document's model. */
export function countSamples(state: DocumentState, paths: readonly string[]): number {
  const { model } = new Snapshot(state).whole();
  const ports = portsOf(model, model);
  if (typeof ports === "string") throw new UserError(ports);
  const samples = readSamples(paths, model, ports);
  samples[0]?.read();
  return samples.length;
}

/** A request's own `inputs` go before the samples that the model remembers. */
function runsOf(state: DocumentState, inputs: string | undefined): VerifyOptions {
  const remembered = runSettingsOf(state);
  return { runtime: remembered.runtime, inputs: inputs ?? remembered.inputs };
}

async function compare(before: Model, after: Model, options: VerifyOptions): Promise<Verification> {
  const report = await verify(before, after, { ...options, onDevice });
  return { verdict: report.verdict, report: describeReport(report) };
}

function savedModel({ uri, environment }: DocumentState): Model {
  const path = modelPathOf(uri);
  if (path === undefined)
    throw new UserError("This model has not been saved yet, so there is nothing to compare it with.");
  const { model, parsed } = readModelFile(path, followsLinks(environment));
  const [problem] = parsed?.problems ?? [];
  if (problem) throw new UserError(`The saved file has errors. ${problem.message}`);
  return model;
}
