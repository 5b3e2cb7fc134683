// The runs of other passes that may cure a cause of refusal. Each is carried out on a clone of the model, which is then
// partitioned, so the gain that a report states is the one that the user gets. In a large model most fixes are estimated.
import { type Finding, Selection } from "../../ir/finding";
import type { Model } from "../../ir/model";
import { type Node, operatorName } from "../../ir/node";
import { countNodes } from "../../ir/walk";
import { counted, listed, quoted } from "../../ir/wording";
import { formatSizes } from "../../ops/amount";
import { parseFormula } from "../../ops/symbolic/formula";
import { freezeInitializer } from "../../rewrite/interface/ports";
import { simplifyRules } from "../../rewrite/rules";
import { type Failure, MISREAD_CALL } from "../../targets/verdict";
import { inline } from "../inline";
import { fixDim } from "../interface/fix-dim";
import { freeze } from "../interface/ports";
import { legalize } from "../legalize";
import { opset } from "../opset";
import type { Settings } from "../options/shared";
import { keepsBehaviour, type Pass } from "../pass";
import { simplify } from "../simplify";
import { affordableTrials, tryOnClone } from "../try-on-clone";
import { CostModel } from "./cost-model";
import { assignLevels } from "./levels";
import { type Failures, type Located, objectionsOf } from "./objections";
import { type Outcome, outcomeOf } from "./outcome";
import { type PartitionPlan, planPartitions, type PlanSettings } from "./plan";

/** Past this many cloned nodes, the gain of a fix of `legalize` is worked out from its offers, without a trial. */
const MAX_NODES_FOR_FIXES = 6000;
/** Each input that is frozen costs an inference of the whole model, and a word in the command. */
const MAX_FROZEN = 12;

export type RemedySettings = PlanSettings & Pick<Settings, "dims" | "skip" | "exact">;

/** One run of a pass. */
export interface Remedy {
  /** Plain text, with names between backticks. */
  readonly title: string;
  readonly pass: string;
  /** As in a recipe. */
  readonly options: Readonly<Record<string, unknown>>;
  /** With these, `graphwright optimize` carries it out. */
  readonly flags: readonly string[];
  readonly changesInterface: boolean;
}

export interface Trial {
  readonly remedy: Remedy;
  readonly outcome: Outcome;
  /** For each cause, how many nodes still have the fault. */
  readonly remaining: ReadonlyMap<string, number>;
}

/** The nodes at which each rule is offered. */
type Offers = ReadonlyMap<string, ReadonlySet<Node>>;

export function curedBy({ remaining }: Trial, failures: Failures): number {
  return failures.length - (remaining.get(failures[0].cause) ?? 0);
}

interface Candidate extends Pick<Remedy, "title" | "options" | "flags"> {
  readonly pass: Pass;
  /** For `legalize`: the nodes at which its rules are offered. */
  readonly rewritten?: ReadonlySet<Node>;
}

type SizeList = readonly (readonly [symbol: string, size: number])[];

/** Those of the supposed sizes that a user has to give. A formula follows from its symbols. */
export function sizesToFix(supposed: Settings["dims"], given: Settings["dims"]): [string, number][] {
  return Object.entries(supposed).filter(([symbol]) => Object.hasOwn(given, symbol) || !parseFormula(symbol));
}

/** As `--fix-dim` takes them. */
export const typedSizes = (sizes: SizeList): string => sizes.map(([symbol, size]) => `${symbol}=${size}`).join(",");

/** Fixed sizes do not depend on the target, so a comparison of targets fixes them once. */
const lastFixed = new WeakMap<Model, { readonly key: string; readonly result: Model | undefined }>();

export class Remedies {
  private readonly trials = new Map<string, Trial | undefined>();
  private readonly maxTrials: number;
  private readonly plan: PartitionPlan;
  private readonly target: string;
  /** The sizes that the figures suppose for the inputs. */
  private readonly sizes: Settings["dims"];
  private legalizeOffers: Offers | undefined;
  private nodesLeftForFixes: number;

  /** `costs` are those of the model's plan for `settings`. `effort` is the share of the usual work that may be spent. */
  constructor(
    private readonly model: Model,
    private readonly settings: RemedySettings,
    private readonly costs: CostModel,
    effort = 1,
  ) {
    this.plan = planPartitions(model, settings);
    this.target = this.plan.target.name;
    this.sizes = costs.inputSizes;
    this.maxTrials = affordableTrials(model);
    this.nodesLeftForFixes = effort * MAX_NODES_FOR_FIXES;
  }

  /** Fixing every size of the inputs at once, since most of a model stays dynamic while any one is open. */
  fixingSizes(): Trial | undefined {
    const sizes = sizesToFix(this.sizes, this.settings.dims);
    if (sizes.length === 0) return undefined;
    return this.trial({
      pass: fixDim,
      title: `Fix the sizes at ${formatSizes(sizes)}`,
      options: { fixDim: Object.fromEntries(sizes) },
      flags: ["--fix-dim", typedSizes(sizes)],
    });
  }

  /** The remedies that are made for such a cause. */
  curing(failures: Failures): Trial[] {
    const candidates = [
      this.legalizing(failures),
      this.movingOpset(failures),
      this.freezing(failures),
      inlining(failures),
    ];
    return candidates.flatMap((candidate) => (candidate && this.trial(candidate)) ?? []);
  }

  /** One run of the rules of `simplify` that would rewrite most nodes of some of these causes, for each that it cures. */
  simplifying(causes: readonly Failures[]): Map<Failures, Trial> {
    const only = simplifyRules.idsRootedAt(new Set(causes.flat().map(({ node }) => operatorName(node))));
    if (only.length === 0 || this.trials.size >= this.maxTrials) return new Map();
    const offers = offersIn(simplifyRules.inspect(this.model, { ...this.settings, only }));
    const offered = new Set([...offers.values()].flatMap((nodes) => [...nodes]));
    const suited = causes.filter((each) => each.filter(({ node }) => offered.has(node)).length > each.length / 2);
    const rules = rulesAt(suited.flat(), offers);
    const trial = rules.length > 0 ? this.trial(this.rewriting(simplify, rules, rules)) : undefined;
    return new Map(suited.flatMap((each) => (trial && curedBy(trial, each) > 0 ? [[each, trial]] : [])));
  }

  private legalizing(failures: Failures): Candidate | undefined {
    const context = { ...this.settings, target: this.target, only: [], dataFile: undefined };
    const offers = (this.legalizeOffers ??= offersIn(legalize.inspect?.(this.model, context) ?? []));
    const rules = rulesAt(failures, offers);
    if (rules.length === 0) return undefined;
    const rewritten = new Set(rules.flatMap((rule) => [...(offers.get(rule) ?? [])]));
    return { ...this.rewriting(legalize, rules, rules.length < offers.size ? rules : []), rewritten };
  }

  private rewriting(pass: Pass, rules: readonly string[], only: readonly string[]): Candidate {
    const { target, settings } = this;
    const flags = ["--target", target, ...listFlag("--only", only), ...listFlag("--skip", settings.skip)];
    if (settings.exact) flags.push("--exact");
    return { pass, title: `Rewrite with ${listed(rules.map(quoted))}`, options: { target, only }, flags };
  }

  private movingOpset(failures: Failures): Candidate | undefined {
    const highest = failures.reduce((limit, { highestOpset = Infinity }) => Math.min(limit, highestOpset), Infinity);
    const lowest = failures.reduce((limit, { lowestOpset = 0 }) => Math.max(limit, lowestOpset), 0);
    const version = highest < Infinity ? highest : lowest;
    if (version === 0) return undefined;
    const flags = ["--opset", String(version), ...listFlag("--skip", this.settings.skip)];
    return { pass: opset, title: `Move the model to opset ${version}`, options: { opset: version }, flags };
  }

  /** An initializer that is also an input is no constant to a runtime. */
  private freezing(failures: Failures): Candidate | undefined {
    const atFault = failures.flatMap(({ subject }) =>
      subject.kind === "input" ? (subject.node.inputs[subject.index] ?? []) : [],
    );
    const names = [...new Set(atFault)]
      .filter((value) => freezeInitializer.obstacle(this.model, value) === undefined)
      .map(({ name }) => name);
    if (names.length === 0 || names.length > MAX_FROZEN || names.some((name) => name.includes(","))) return undefined;
    const title = `Freeze ${names.length === 1 ? listed(names.map(quoted)) : counted(names.length, "input")}`;
    return { pass: freeze, title, options: { freeze: names }, flags: listFlag("--freeze", names) };
  }

  private trial(candidate: Candidate): Trial | undefined {
    const { pass, title, options, rewritten } = candidate;
    const flags = ["--passes", pass.id, ...candidate.flags];
    if ("keep" in pass.options) flags.push(...listFlag("--keep", this.settings.keep));
    const key = JSON.stringify(flags);
    if (this.trials.has(key)) return this.trials.get(key);
    const remedy = { title, pass: pass.id, options, flags, changesInterface: !keepsBehaviour(pass) };
    if (rewritten && (this.nodesLeftForFixes -= countNodes(this.model)) < 0) {
      this.trials.set(key, { remedy, ...this.estimated(rewritten) });
    } else if (this.trials.size < this.maxTrials) {
      const result = pass === fixDim ? this.withFixedSizes(candidate, key) : this.resultOf(candidate);
      this.trials.set(key, result && { remedy, ...this.judged(result) });
    }
    return this.trials.get(key);
  }

  /** A fix is offered only if the target takes all that it makes. What else it would remove or enable is not counted. */
  private estimated(rewritten: ReadonlySet<Node>): Omit<Trial, "remedy"> {
    const { plan } = this;
    const isTaken = (node: Node): boolean =>
      plan.verdictOf(node).kind === "accepted" || rewritten.has(plan.expansion.originOf(node));
    const levels = assignLevels(
      plan.graph.steps,
      plan.grouping,
      ({ nodes }) => nodes.length > 0 && nodes.every(isTaken),
    );
    const left = objectionsOf(plan).failures.map(
      (group) => [group[0].cause, group.filter(({ node }) => !rewritten.has(node)).length] as const,
    );
    return { outcome: outcomeOf(this.costs, levels), remaining: new Map(left) };
  }

  private withFixedSizes(candidate: Candidate, flags: string): Model | undefined {
    const key = `${this.model.revision} ${flags}`;
    const last = lastFixed.get(this.model);
    const result = last?.key === key ? last.result : this.resultOf(candidate);
    lastFixed.set(this.model, { key, result });
    return result;
  }

  /** The model after the run, unless the pass refuses it. */
  private resultOf({ pass, options }: Candidate): Model | undefined {
    const request = { ...this.settings, ...options, otherTargets: [], dataFile: undefined, selection: Selection.all };
    return tryOnClone(this.model, (editor) => pass.apply(editor, request, undefined));
  }

  private judged(result: Model): Omit<Trial, "remedy"> {
    const plan = planPartitions(result, this.settings);
    const costs = new CostModel(plan, { ...this.settings.dims, ...this.sizes });
    const remaining = new Map(objectionsOf(plan).failures.map((group) => [group[0].cause, group.length]));
    return { outcome: outcomeOf(costs, plan.levels), remaining };
  }
}

function inlining([{ cause }]: Failures): Candidate | undefined {
  return cause === MISREAD_CALL ? { pass: inline, title: inline.title, options: {}, flags: [] } : undefined;
}

function offersIn(findings: Iterable<Finding>): Offers {
  const offers = [...findings].filter(({ kind }) => kind === "offer");
  return new Map(
    offers.map(({ code, subjects }) => [code, new Set(subjects.flatMap((each) => ("node" in each ? each.node : [])))]),
  );
}

function rulesAt(failures: readonly Located<Failure>[], offers: Offers): string[] {
  return [...offers].filter(([, nodes]) => failures.some(({ node }) => nodes.has(node))).map(([id]) => id);
}

function listFlag(flag: string, items: readonly string[]): string[] {
  return items.length > 0 ? [flag, items.join(",")] : [];
}
