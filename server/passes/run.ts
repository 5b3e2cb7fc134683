// The one way to run passes, for the command line, the server and the tests.
import { forgetAnalyses } from "../analysis/current-shapes";
import { checkStructure } from "../analysis/validity/structure";
import { namesInTraining } from "../formats/binary/kept-fields";
import { keepingFilesOpen } from "../formats/files/source-file";
import { Editor } from "../ir/editor";
import { UserError } from "../ir/errors";
import { type Finding, Selection } from "../ir/finding";
import type { Model } from "../ir/model";
import { ownEntry } from "../ir/own-entry";
import { allGraphs, valuesDefinedIn } from "../ir/walk";
import { counted, listed, quoted } from "../ir/wording";
import type { Budget } from "../measure/verify/report";
import { DEFAULT_TARGET } from "../targets/load";
import { BudgetMissed } from "./budget/missed";
import { Spending } from "./budget/spending";
import { type TargetReport, TargetWatch } from "./fit/target-watch";
import { fuseConstants } from "./fuse-constants";
import { fixDim } from "./interface/fix-dim";
import { isDefault, readJson } from "./options/option";
import { type Settings, shared } from "./options/shared";
import {
  changeLevels,
  type Changes,
  type FrontEndContext,
  hasBudget,
  type Pass,
  type PassContext,
  type PassRequest,
} from "./pass";
import { type PassStep, type Recipe, type Repetition, stepsOf } from "./recipes/recipe";
import { passes, passNamed } from "./registry";
import type { PassResult } from "./result";
import { refuseAddedErrors } from "./result-check";
import { simplify } from "./simplify";
import { specialize } from "./specialize";

const defaultPasses: readonly Pass[] = [specialize, simplify, fuseConstants];

/** The registry loads every pass, which the default recipe need not wait for. */
const passOf = (name: string): Pass => defaultPasses.find(({ id }) => id === name) ?? passNamed(name);

/** The settings, and what only the front end knows. */
export type RunSettings = Settings & Partial<FrontEndContext>;

/** Each of the pass's options has the value that `options` gives it, or else the settings, or else its default. */
export function contextFor(pass: Pass, settings: RunSettings, options: PassStep["options"] = {}): PassContext {
  const unknown = Object.keys(options).find((name) => !Object.hasOwn(pass.options, name));
  if (unknown !== undefined) throw new UserError(`The pass ${quoted(pass.id)} has no option ${quoted(unknown)}.`);
  const values = Object.entries(pass.options).map(([name, option]) => {
    const given = ownEntry(options, name);
    return [name, given === undefined ? (settings[name] ?? option.default) : readJson(option, given)] as const;
  });
  const { dataFile, measurements, runs } = settings;
  return { ...Object.fromEntries(values), dataFile, measurements, runs };
}

/** No step can free a name that the settings keep. Passes leave a place out by keeping the names in it as well. */
export function requestFor({ pass, options = {}, selection = {} }: PassStep, settings: RunSettings): PassRequest {
  const { findings, except } = selection;
  const context = contextFor(passOf(pass), settings, options);
  const keep = [...new Set([...settings.keep, ...readJson(shared.keep, options.keep ?? []), ...(except?.names ?? [])])];
  return { ...context, keep, selection: new Selection(findings, except?.keys) };
}

/**
 * Every pass's findings, for a report: without the action and the message of each member, which can outweigh the model,
 * unless some members are to be ignored. A model whose edges cannot be trusted has none, since any offer for it could be wrong.
 */
export function inspectModel(model: Model, settings: RunSettings): Finding[] {
  if (checkStructure(model).length > 0) return [];
  const asWhole = (finding: Finding): Finding => ({ ...finding, memberActions: undefined, memberMessages: undefined });
  const reduce = settings.ignore?.length ? (finding: Finding) => finding : asWhole;
  return keepingFilesOpen(() =>
    passes.flatMap((pass) => Array.from(pass.inspect?.(model, contextFor(pass, settings)) ?? [], reduce)),
  );
}

/** The model, provided that passes can trust its edges. `name` is what an error calls it. */
export function requireSoundStructure(model: Model, name: string): Model {
  const [fault] = checkStructure(model);
  if (fault) throw new UserError(`${name} is not a valid model, so no pass can run on it. ${fault.message}`);
  return model;
}

/** Those of the names that no node and no value of the model has. */
export function unknownNames(model: Model, names: readonly string[]): string[] {
  if (names.length === 0) return [];
  const items = allGraphs(model).flatMap((graph) => [...graph.nodes, ...valuesDefinedIn(graph)]);
  const known = new Set(items.map(({ name }) => name));
  return names.filter((name) => !known.has(name));
}

export const editorForPasses = (model: Model): Editor => new Editor(model, namesInTraining(model));

export interface RunOptions {
  readonly settings: RunSettings;
  /** What errors call the model. */
  readonly name: string;
  /** The model as it was before the run. It is asked for only if the result has errors. */
  readonly original: () => Model;
  /** The sentence that says what did not happen, if the result has an error that the original lacks. */
  readonly refusal: string;
  /** For a caller that shows neither notes nor `targetReports`, so that the model is not partitioned for those. */
  readonly isUnreported?: boolean | undefined;
  /** Wraps each stretch of work that cannot wait, so that a front end can break into it. */
  readonly interruptibly?: (<Result>(work: () => Result) => Result) | undefined;
  readonly onProgress?: ((message: string) => void) | undefined;
  /** Whether the caller wants to show a result that misses its budget. It then calls `requireBudgetMet` itself. */
  readonly allowsMiss?: boolean | undefined;
  /** Whether the recipe's plans were made for this very model, and do not come from a file. */
  readonly ownsPlans?: boolean | undefined;
}

/** Runs the recipe on the editor's model. If it throws, the model must not be used any more. */
export async function runRecipe(editor: Editor, recipe: Recipe, options: RunOptions): Promise<Run> {
  const run = new Run(editor, options);
  await run.start(recipe);
  return run;
}

export class Run {
  /** One for each time that a pass ran. */
  readonly results: { readonly pass: Pass; readonly changes: Changes; readonly result: PassResult }[] = [];
  /** Sentences for the user, with names between backticks. */
  readonly notes: string[] = [];
  /** What ran, with its options and plans. On the same model it gives the same bytes, whatever the settings. */
  replay: Recipe = [];
  /** One for each target, if a pass `reportsTarget`. */
  targetReports: readonly TargetReport[] = [];
  private spending = new Spending(0);
  private isSound = false;
  private hasMendedError = false;

  constructor(
    private readonly editor: Editor,
    private readonly options: RunOptions,
  ) {}

  /** If the last pass with a budget has missed it, the run has ended there, and its result must not be saved. */
  get measured(): Spending["measured"] {
    return this.spending.measured;
  }

  /** The most that any pass has changed. */
  get changes(): Changes {
    return changeLevels.findLast((level) => this.results.some(({ changes }) => changes === level)) ?? "nothing";
  }

  /** How to compare the result with the original by running both. */
  get comparison(): { exact: boolean; allowInterfaceChange: boolean | "sizes"; dims: Settings["dims"] } & Budget {
    const sizes = this.results.filter(({ changes }) => changes === "interface").map(({ result }) => result.inputSizes);
    return {
      ...this.measured?.accuracy.budget,
      exact: this.changes === "nothing",
      allowInterfaceChange: sizes.length > 0 && (sizes.includes(undefined) || "sizes"),
      dims: sizes.reduce<Settings["dims"]>((all, each) => ({ ...all, ...each }), this.options.settings.dims),
    };
  }

  requireBudgetMet(): void {
    if (this.measured?.accuracy.isMet === false) throw new BudgetMissed(this.options.refusal, this.measured.accuracy);
  }

  async start(recipe: Recipe): Promise<void> {
    const { model } = this.editor;
    const { revision } = model;
    if (recipe.length === 0) requireSoundStructure(model, this.options.name);
    this.spending = new Spending(stepsOf(recipe).filter(({ pass }) => hasBudget(passOf(pass))).length);
    const watches = this.options.isUnreported ? [] : this.work(() => this.watchTargets(stepsOf(recipe)));
    this.replay = await this.runAll(recipe);
    if (!this.options.allowsMiss) this.requireBudgetMet();
    // Mending one error, such as a misspelled operator, can reveal the next.
    if (model.revision !== revision && !this.hasMendedError) {
      this.work(() => refuseAddedErrors(model, this.options.original, this.options.refusal));
    }
    this.work(() => {
      for (const warning of watches.flatMap((watch) => watch.warning() ?? [])) this.note(warning);
      if (this.results.some(({ pass }) => pass.reportsTarget))
        this.targetReports = watches.map((watch) => watch.report());
    });
  }

  /** Passes that keep the placement need no watching, nor do the default ones, which ask the targets before each rewrite. */
  private watchTargets(steps: readonly PassStep[]): TargetWatch[] {
    const { settings, name } = this.options;
    const run = steps.map(({ pass }) => passOf(pass));
    if (
      run.every((pass) => defaultPasses.includes(pass) || pass.keepsPlacement) ||
      run.some((pass) => pass.mendsFaults)
    )
      return [];
    const given = (option: string): unknown[] => steps.flatMap(({ options }) => options?.[option] ?? []);
    const named = given("target").map((target) => readJson(shared.target, target));
    const fallback = run.some((pass) => pass.reportsTarget) ? DEFAULT_TARGET : undefined;
    const target = named.at(-1) ?? settings.target ?? fallback;
    if (target === undefined) return [];
    // Both sides are measured at the sizes that the result will have.
    const fixed = [settings.fixDim ?? {}, ...given("fixDim")].map((sizes) => readJson(fixDim.options.fixDim, sizes));
    const dims = fixed.reduce((all, sizes) => ({ ...all, ...sizes }), settings.dims);
    const model = requireSoundStructure(this.editor.model, name);
    const targets = [target, ...settings.otherTargets];
    const watches = targets.map((each) => new TargetWatch(model, { ...settings, target: each, dims }));
    // The analyses behind the figures take as much memory as the model does.
    if (!run.some(({ options }) => "target" in options)) forgetAnalyses(model);
    return watches;
  }

  private async runAll(recipe: Recipe): Promise<Recipe> {
    const done: Recipe[] = [];
    for (const step of recipe) {
      if (this.spending.isMissed) break;
      this.noteLostPlaces(stepsOf([step]));
      done.push(await ("pass" in step ? this.runOrPrepare(step) : this.repeat(step)));
    }
    return done.flat();
  }

  private async repeat(repetition: Repetition): Promise<Recipe> {
    const { model } = this.editor;
    const rounds: PassStep[][] = [];
    for (let revision = -1; revision !== model.revision;) {
      if (rounds.length > 0 && repetition.whileFunctions && model.functionCount === 0) break;
      if (rounds.length === repetition.repeat) {
        const names = listed(repetition.passes.map(({ pass }) => quoted(pass)));
        this.note(
          `${names} still changed the model after ${counted(rounds.length, "round")}. Another run may do more.`,
        );
        break;
      }
      revision = model.revision;
      const round: PassStep[] = [];
      for (const step of repetition.passes) round.push(await this.runStep(step));
      rounds.push(round);
    }
    // Each round has plans of its own.
    const steps = rounds.flat();
    return steps.some(({ plan }) => plan !== undefined) ? steps : [{ ...repetition, passes: rounds[0] ?? [] }];
  }

  private async runOrPrepare(step: PassStep): Promise<Recipe> {
    const { revision } = this.editor.model;
    try {
      return [await this.runStep(step)];
    } catch (error) {
      if (!(error instanceof UserError) || !step.ifRefused || this.editor.model.revision !== revision) throw error;
      return [...(await this.runAll(step.ifRefused)), await this.runStep(step)];
    }
  }

  private async runStep(step: PassStep): Promise<PassStep> {
    const { editor } = this;
    const { model } = editor;
    const { settings, name, onProgress = () => undefined } = this.options;
    const pass = passOf(step.pass);
    const request = requestFor(step, settings);
    if (!pass.mendsFaults && !this.isSound) this.work(() => requireSoundStructure(model, name));
    this.isSound = !pass.mendsFaults;
    const faults = pass.mendsFaults ? [...(pass.inspect?.(model, request) ?? [])] : [];

    onProgress(`Running ${pass.id}`);
    const { revision } = model;
    const isReplayed = step.plan !== undefined && !this.options.ownsPlans;
    const planning = hasBudget(pass) ? this.spending.begin(model, request, isReplayed) : request;
    const plan = step.plan ?? (pass.plan && (await this.work(() => pass.plan?.(model, planning, onProgress))));
    editor.log.beginPass(pass);
    const result = this.work(() => keepingFilesOpen(() => pass.apply(editor, request, plan)));
    const hasChanged = model.revision !== revision;
    this.hasMendedError ||= hasChanged && faults.some(({ severity }) => severity === "error");
    const changes =
      step.changesInterface || result.changesInterface
        ? "interface"
        : request.exact === true
          ? "nothing"
          : result.changesNumbers
            ? "numbers"
            : pass.changes;
    this.results.push({ pass, changes, result });
    const caveats = this.spending.end(pass.id, result, hasChanged ? changes : "nothing");
    for (const note of [...(result.notes ?? []), ...caveats]) this.note(note);
    if (step.selection?.findings && !hasChanged && !result.notes?.length) {
      this.note(
        `What was chosen of ${quoted(pass.id)} does not apply to this model: ${listed(step.selection.findings.map(quoted))}.`,
      );
    }
    if (settings.exact && hasChanged && !pass.mendsFaults && (changes === "rounding" || changes === "numbers")) {
      this.note(`The pass ${quoted(pass.id)} has no exact form, so the results may differ.`);
    }
    const { selection, changesInterface } = step;
    return { pass: pass.id, options: optionsToReplay(pass, step, settings), selection, changesInterface, plan };
  }

  /** On another export of the model, a place that was left out may go by other names, and is then changed. */
  private noteLostPlaces(steps: readonly PassStep[]): void {
    const names = new Set(steps.flatMap(({ selection }) => selection?.except?.names ?? []));
    const lost = unknownNames(this.editor.model, [...names]).map(quoted);
    if (lost.length > 0) this.note(`The recipe leaves out ${listed(lost)}, which this model does not have.`);
  }

  private work<Result>(work: () => Result): Result {
    return this.options.interruptibly ? this.options.interruptibly(work) : work();
  }

  /** A pass that runs in several rounds may have the same to say in each. */
  private note(note: string): void {
    if (!this.notes.includes(note)) this.notes.push(note);
  }
}

/** Those that the step names, which may overrule a setting, and those that differ from their defaults. */
function optionsToReplay(pass: Pass, step: PassStep, settings: RunSettings): PassStep["options"] {
  const request = requestFor({ ...step, selection: undefined }, settings);
  const entries = Object.entries(pass.options)
    .filter(([name, option]) => step.options?.[name] !== undefined || !isDefault(option, request[name]))
    .map(([name]) => [name, request[name]] as const);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}
