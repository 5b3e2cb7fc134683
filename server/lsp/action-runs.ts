import { randomUUID } from "node:crypto";
import { type ActionRequest, type Fingerprint, fingerprintOf } from "../ide/perform";
import type { Outcome } from "../ide/preview";
import type { DocumentState } from "../ide/snapshot";
import { UserError } from "../ir/errors";
import type { StoredMeasurements } from "../measure/measurements";
import type { ActionRef } from "../protocol";
import type { Recipe } from "../passes/recipes/recipe";

/** How a text came about since its document was opened. */
export interface History {
  readonly recipe: Recipe;
  /** Whether anything but actions has changed it. */
  readonly hasOtherEdits: boolean;
}

interface KeptRun {
  readonly id: string;
  replay?: Recipe;
  runs?: Outcome["runs"];
  /** Settles when the requests so far have ended. */
  turn: Promise<void>;
}

interface KnownText extends Fingerprint {
  readonly history: History;
  /** The measurements that belong to this text. */
  readonly shown?: StoredMeasurements | undefined;
  /** For the result of an action that can be redone. */
  readonly origin?: Origin | undefined;
}

/** A text on which an action ran. */
interface Origin {
  readonly text: string;
  readonly history: History;
}

const NO_ORIGIN = "The text has changed since that result was applied. Undo back to it, or to the text before it.";
const MAX_KNOWN_TEXTS = 500;

/** What one document's session keeps of its actions: their plans for the present text, and which of them were applied. */
export class ActionRuns {
  history: History = { recipe: [], hasOtherEdits: false };
  private runs = new Map<string, KeptRun>();
  /**
   * The client does not say when it applies or undoes an action's edits, so each history is recognized by the text that
   * it leads to.
   */
  private readonly knownTexts: KnownText[] = [];
  private origin: Origin | undefined;

  constructor(public state: DocumentState) {
    // Undo may lead back to the text as it was opened.
    this.knownTexts.push({ ...fingerprintOf(state.text), history: this.history });
  }

  update(state: DocumentState): void {
    const [{ text }, { text: previous }] = [state, this.state];
    [this.state, this.runs] = [state, new Map<string, KeptRun>()];
    if (text === previous) return;
    const candidates = this.knownTexts.filter(({ length }) => length === text.length);
    const digest = candidates.length > 0 ? fingerprintOf(text).digest : undefined;
    const known = candidates.findLast((each) => each.digest === digest);
    this.history = known?.history ?? { ...this.history, hasOtherEdits: true };
    this.origin = known?.origin;
    if (known?.shown) this.state = { ...state, measurements: { ...state.measurements, ...known.shown } };
  }

  /** Gives `work` the plans that the action has made for this text. Until it has any, one request runs at a time. */
  async run<Result extends Outcome>(
    action: ActionRef,
    work: (request: ActionRequest) => Promise<Result>,
  ): Promise<Result> {
    const origin = action.redoes ? this.origin : { text: this.state.text, history: this.history };
    if (!origin) throw new UserError(NO_ORIGIN);
    const [state, replaces] = action.redoes ? [{ ...this.state, text: origin.text }, this.state.text] : [this.state];
    const kept = this.runs.get(identityOf(action)) ?? { id: randomUUID(), turn: Promise.resolve() };
    this.runs.set(identityOf(action), kept);
    const planned = this.runs.get(identityOf({ ...action, picks: undefined }));
    const start = (): Promise<Result> =>
      work({ state, action, id: kept.id, replay: kept.replay ?? planned?.replay, replaces });
    const keep = (result: Result): Result => {
      kept.replay = result.replay;
      kept.runs ??= result.runs;
      this.expect(result, origin);
      return result;
    };
    const done = (kept.replay ? start() : kept.turn.then(start)).then(keep);
    // The result may have an edit for each line, and is not to be kept alive.
    kept.turn = Promise.allSettled([done]).then(() => undefined);
    return done;
  }

  /** Gives a function that keeps plans which a job has made for the present text. They go if that changes meanwhile. */
  keeper(): (action: ActionRef, outcome: Outcome) => void {
    const { runs: kept } = this;
    return (action, { replay, runs }) =>
      void kept.set(identityOf(action), { id: randomUUID(), replay, runs, turn: Promise.resolve() });
  }

  /** What the action has done on the present text, if it has run. */
  replayOf(action: ActionRef): Recipe | undefined {
    return this.runs.get(identityOf(action))?.replay;
  }

  /** A recipe's file may have changed since its last run, and so may the samples that a plan was measured on. */
  async forgetOutdated(action: ActionRef, presentRuns: () => Promise<string>): Promise<void> {
    const runs = action.picks ? undefined : this.runs.get(identityOf(action))?.runs;
    if (action.recipe !== undefined || (runs !== undefined && runs !== (await presentRuns()))) this.runs.clear();
  }

  private expect({ texts, shown, replay }: Outcome, origin: Origin): void {
    if (!texts || texts[0].digest === texts[1].digest) return;
    const { history } = origin;
    const result = { ...history, recipe: [...history.recipe, ...replay] };
    // The text before may itself be a result that can be redone.
    const known = this.knownTexts.findLast(({ digest }) => digest === texts[0].digest);
    this.knownTexts.push(
      { ...known, ...texts[0], history, shown: known?.origin ? known.shown : (shown?.[0] ?? known?.shown) },
      { ...texts[1], history: result, shown: shown?.[1], origin: shown && origin },
    );
    this.knownTexts.splice(0, this.knownTexts.length - MAX_KNOWN_TEXTS);
  }
}

function identityOf({ source, recipe, steps, options, picks, redoes, key, leftOut = [] }: ActionRef): string {
  return JSON.stringify([source, recipe, steps, options, picks, redoes, key, leftOut]);
}
