// An action's preview, and all that follows from it: the drawings of its places, and its edits.
import { gainBetween, sizeOf } from "../analysis/size";
import { Changes } from "../draw/changes";
import { listOf } from "../draw/grouping";
import type { Locate } from "../draw/sketch";
import { locateDefinition } from "../formats/text/locate";
import type { Gain } from "../ir/finding";
import { Node } from "../ir/node";
import { allGraphs, valuesDefinedIn } from "../ir/walk";
import { describeGain, uncapitalized } from "../ir/wording";
import type { StoredMeasurements } from "../measure/measurements";
import { type DrawnPlace, MAX_CONTEXT, type PlacesWanted, type Preview } from "../protocol";
import type { Recipe } from "../passes/recipes/recipe";
import { type Edits, editsOf, type Writes } from "./edits";
import { titleWithChanges } from "../passes/pass";
import { illustratorFor } from "./illustrations";
import type { PreviewPlace } from "./illustrations/illustrator";
import { leftOutStates } from "./leaving-out";
import { type ActionRequest, perform, type Performed, prepare } from "./perform";
import { tradeOf } from "./precision-outcome";
import type { Snapshot } from "./snapshot";

/** The last run holds on to a whole edited model, so it is let go once the user has stopped asking about it. */
const RUN_KEPT_MS = 120_000;

interface KeptRun extends Performed {
  readonly id: string | undefined;
  /** Present if the run was made for a preview. */
  readonly places: readonly PreviewPlace[] | undefined;
  readonly expiry: NodeJS.Timeout;
}

/** What the document's session keeps of a run. */
export interface Outcome {
  readonly replay: Recipe;
  readonly texts?: Edits["texts"] | undefined;
  readonly shown?: Edits["shown"];
  /** If the plans rest on runs: the `runsKey` of those. */
  readonly runs?: string | undefined;
}

export interface Previewed extends Outcome {
  readonly preview: Preview;
  /** What the present text is to show from now on. */
  readonly measurements?: StoredMeasurements | undefined;
}

let latest: KeptRun | undefined;

export async function previewOf(request: ActionRequest): Promise<Previewed> {
  return (await runPreview(request)).previewed;
}

/** A thread that no longer has the places runs the action again, which does the same every time. */
export async function drawPlaces(
  request: ActionRequest,
  { start, count, context }: Omit<PlacesWanted, "action">,
): Promise<Outcome & { drawn: DrawnPlace[] }> {
  const kept = keptFor(request);
  const { places, replay } = kept?.places ? { ...kept, places: kept.places } : await runPreview(request);
  const drawn = places.slice(start, start + count).map(({ draw, title, names, keys, objection }) => {
    const { excerpt, details } = draw(Math.min(context, MAX_CONTEXT));
    return { title, names, keys, objection, excerpt: { title, ...excerpt }, details };
  });
  return { drawn, replay };
}

/** The last run, if it is this one; or else a new run. */
export async function performed(request: ActionRequest): Promise<Performed> {
  return keptFor(request) ?? perform(prepare(request));
}

export async function editsFor(request: ActionRequest, writes: Writes): Promise<Outcome & Edits> {
  const result = await performed(request);
  const edits = editsOf(result, writes, request);
  // If the user settles on the action, its edits are asked for again.
  if (!edits.edits && !keptFor(request)) keep(request, result);
  return { ...edits, replay: result.replay };
}

function keep({ id }: ActionRequest, result: Performed, places?: readonly PreviewPlace[]): void {
  forgetRun();
  latest = { ...result, id, places, expiry: setTimeout(forgetRun, RUN_KEPT_MS).unref() };
}

function keptFor({ id }: ActionRequest): KeptRun | undefined {
  if (id === undefined || latest?.id !== id) return undefined;
  latest.expiry.refresh();
  return latest;
}

export function forgetRun(): void {
  clearTimeout(latest?.expiry);
  latest = undefined;
}

async function runPreview(
  request: ActionRequest,
): Promise<Performed & { places: readonly PreviewPlace[]; previewed: Previewed }> {
  forgetRun();
  const { action, replaces } = request;
  const prepared = prepare(request);
  const { snapshot } = prepared;
  const { model } = snapshot;
  const illustrate = illustratorFor(prepared, action, replaces === undefined ? locator(snapshot) : () => undefined);
  const before = sizeOf(model);
  const result = await perform(prepared);
  const { log, run } = result;
  const changes = new Changes(model, log);
  const results = run.results.map((each) => each.result);
  const { comparison, charts, places } = illustrate(changes, results);
  const isMissed = run.measured?.accuracy.isMet === false;
  const edited: Edits = isMissed ? { edits: [], notes: run.notes } : editsOf(result, "nowhere", request);
  const { edits, texts, shown, notes: said } = edited;
  const trade = tradeOf(request, result);
  const notes = edits?.length === 0 && said.length === 0 && !trade ? ["This leaves the model as it is."] : said;
  const gain = results.reduce<Gain>((all, each) => ({ ...all, ...each.gain }), gainBetween(before, sizeOf(model)));
  const [report] = run.targetReports;
  const left =
    report?.left.map((line, index) => (index === 0 ? `Still in the way: ${uncapitalized(line)}` : line)) ?? [];
  const preview = {
    // What a recipe's file changes is known only now.
    title: action.recipe === undefined ? action.title : titleWithChanges(run, action.title),
    gain: trade?.headline ?? (report ? `${report.headline} ${describeGain(gain)}`.trimEnd() : describeGain(gain)),
    comparison: { ...comparison, notes: [...(report ? [report.basis] : []), ...notes, ...comparison.notes, ...left] },
    charts: trade?.charts ?? charts,
    budget: trade && { ...trade.budget, notes: [...trade.budget.notes, ...notes] },
    edits,
    places: places.map(({ title }) => title),
    ...listOf(places),
    leftOut: leftOutStates(action, changes, places),
  };
  keep(request, result, places);
  const previewed = { preview, replay: result.replay, texts, shown, ...trade?.kept };
  return { ...result, places, previewed };
}

/** Must be made before the edit, which cuts values loose from their definitions. */
function locator(snapshot: Snapshot): Locate {
  const { model, sourceMap } = snapshot;
  const values = allGraphs(model).flatMap(valuesDefinedIn);
  const definitions = new Map(values.map((value) => [value, locateDefinition(sourceMap, value)?.token]));
  return (item) => {
    const span = item instanceof Node ? sourceMap.nodes.get(item) : definitions.get(item);
    return span && snapshot.rangeOf(span);
  };
}
