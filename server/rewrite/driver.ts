import { currentShapes } from "../analysis/current-shapes";
import type { Editor } from "../ir/editor";
import type { Gain, Removed, Selection } from "../ir/finding";
import { flatMap } from "../ir/flat-map";
import type { Model } from "../ir/model";
import { type Node, operatorName } from "../ir/node";
import { Value } from "../ir/value";
import { schemaAt } from "../ops/schemas";
import { commit } from "./commit";
import { Context } from "./context";
import { Facts, isReserved } from "./facts";
import { GrowthCap } from "./growth";
import { type GuardRefusal, type Limits, objectionTo } from "./guards";
import { bytesSaved, gainOf, planOf, removedBy } from "./plan";
import type { Offer, Refusal, Rule } from "./rule";
import type { Veto } from "./veto";

export interface DriverOptions {
  readonly keep?: readonly string[];
  readonly selection?: Selection;
  /** Refuses the rewrites that may change any bit of a result. */
  readonly exact?: boolean;
  /** The ids of rules that are not used. */
  readonly skip?: readonly string[];
  /** If there are any, no other rule is used. */
  readonly only?: readonly string[];
  readonly veto?: Veto | undefined;
  readonly opsetObjection?: Limits["opsetObjection"];
  /** Lifts the cap on the bytes of constants that rewrites add. */
  readonly mayGrow?: boolean;
  /** Told of each rewrite just before it is carried out. */
  readonly trace?: (step: { readonly rule: Rule; readonly node: Node; readonly title: string }) => void;
}

export function usesRule({ skip = [], only = [] }: DriverOptions, id: string): boolean {
  return !skip.includes(id) && (only.length === 0 || only.includes(id));
}

/** What one rule has to say at one node. */
export type Remark = { readonly rule: Rule; readonly node: Node } & (
  | {
      readonly kind: "offer";
      readonly title: string;
      readonly gain: Gain;
      readonly removes: Removed;
      readonly hinders?: string | undefined;
    }
  | { readonly kind: "refusal"; readonly refusal: Refusal }
  | { readonly kind: "objection"; readonly refusal: GuardRefusal; readonly title: string }
);

/** More rewrites than this that stem from one node mean that rules are undoing each other. */
const MAX_REWRITES_AT_A_NODE = 500;
/** When offers are only listed, the search for the nodes that one would remove stops at this many. */
const MAX_NODES_COUNTED = 64;
const OLDEST_USUAL_OPSET = 7;

/** Tries rules on a model. Rules are tried in the order given, and the first offer that no guard refuses wins. */
export class Driver {
  /** The rules that were stopped because they did not come to an end. The model is still right. */
  readonly looping = new Set<Rule>();
  private readonly rules: readonly Rule[];

  private readonly limits: Limits;

  constructor(
    private readonly model: Model,
    rules: readonly Rule[],
    private readonly options: DriverOptions = {},
  ) {
    this.rules = rules.filter(({ id }) => usesRule(options, id));
    this.limits = {
      growth: options.mayGrow ? undefined : new GrowthCap(model),
      veto: options.veto,
      opsetObjection: options.opsetObjection,
      isExact: options.exact ?? false,
    };
  }

  /** What is known of the model as it is now. */
  facts(): Facts {
    const { keep = [], selection, exact } = this.options;
    return new Facts(this.model, currentShapes(this.model), keep, selection?.except, exact);
  }

  /** Every offer, and the near misses at nodes that have none. */
  remarks(facts: Facts): Remark[] {
    return flatMap(facts.graphs, (graph) => {
      const context = new Context(facts, graph);
      const rulesAt = indexOf(this.rules, context);
      return flatMap(context.order, (node) => {
        const remarks = rulesAt(node)
          .map((rule) => this.remark(rule, node, context))
          .filter((remark) => remark !== undefined);
        const offers = remarks.filter(({ kind }) => kind === "offer");
        return offers.length > 0 ? offers : remarks;
      });
    });
  }

  /**
   * Visits each node once, producers first, and again whenever a rewrite changes it or leaves it the only reader of a
   * value. Rewrites keep the meaning of every value, so `facts` stay true, though fresh ones may say more.
   */
  sweep(editor: Editor, facts: Facts, isChosen: (rule: Rule, node: Node) => boolean = () => true): void {
    const outer = editor.observer;
    try {
      for (const graph of facts.graphs) {
        if (facts.isRewritable(graph)) this.sweepGraph(editor, new Context(facts, graph), isChosen);
      }
    } finally {
      editor.observer = outer;
    }
  }

  private sweepGraph(editor: Editor, context: Context, isChosen: (rule: Rule, node: Node) => boolean): void {
    const touched = new Set<Node>();
    editor.observer = {
      node: (node) => touched.add(node),
      value: ({ uses }: Value) => uses.length === 1 && uses[0] && touched.add(uses[0].node),
    };
    const rulesAt = indexOf(
      this.rules.filter(({ forms }) => !forms || schemaAt(forms, "", context.opset)),
      context,
    );
    const rewrites = new Uint16Array(context.order.length);
    const pending = new Set<Node>();
    const tryRules = (node: Node, frontier: number): void => {
      if (node.removed || node.graph !== context.graph) return;
      const position = context.positionOf(node);
      const count = rewrites[position] ?? 0;
      if (count >= MAX_REWRITES_AT_A_NODE) return;
      const rule = rulesAt(node).find((each) => {
        // A rule sees even the nodes that were not chosen, because it may be keeping a table of them.
        const match = each.match(node, context);
        return match?.kind === "offer" && isChosen(each, node) && this.carryOut(editor, each, node, match, context);
      });
      if (!rule) return;
      rewrites[position] = count + 1;
      if (count > MAX_REWRITES_AT_A_NODE - 10) this.looping.add(rule);
      touched.forEach((other) => {
        if (other.graph !== context.graph) return;
        if (Number.isNaN(context.positionOf(other))) context.setPosition(other, position);
        const place = context.positionOf(other);
        // A wide node waits for the next round, or it would be visited once for each of its neighbours.
        if (place <= frontier && !(place < position && other.isWide)) pending.add(other);
      });
      touched.clear();
    };
    const visit = (start: Node, frontier: number): void => {
      tryRules(start, frontier);
      if (pending.size === 0) return;
      for (const node of pending) {
        pending.delete(node);
        tryRules(node, frontier);
      }
    };
    // Dead nodes go first, so that they count as nobody's readers.
    context.order.toReversed().forEach((node) => isLive(node, context) || visit(node, -1));
    context.order.forEach(visit);
  }

  /** Returns false if a guard objects, or the offer's heavy work declines. */
  private carryOut(editor: Editor, rule: Rule, node: Node, match: Offer, context: Context): boolean {
    const { selection, only } = this.options;
    if (match.hinders !== undefined && !selection?.findings && !only?.includes(rule.id)) return false;
    if (isWasted(match, node, context)) return false;
    let plan = planOf(node, match, context);
    if (objectionTo(rule, plan, context, this.limits)) return false;
    if (match.settle) {
      const results = match.settle();
      if (!results) return false;
      plan = planOf(node, { ...match, results }, context);
    }
    this.options.trace?.({ rule, node, title: match.title });
    if (plan.parts.tensors.size > 0) this.limits.growth?.spend(-bytesSaved(plan));
    editor.log.beginRewrite(rule);
    commit(editor, plan, context);
    editor.log.endRewrite();
    const { runtime } = context.facts;
    plan.replacements.forEach((term, value) => runtime.update(value, term instanceof Value ? term : undefined));
    return true;
  }

  private remark(rule: Rule, node: Node, context: Context): Remark | undefined {
    const match = rule.match(node, context);
    if (match?.kind !== "offer") return match && { kind: "refusal", rule, node, refusal: match };
    if (isWasted(match, node, context)) return undefined;
    const { title, hinders } = match;
    const plan = planOf(node, match, context, MAX_NODES_COUNTED);
    const refusal = objectionTo(rule, plan, context, this.limits);
    if (refusal) return { kind: "objection", rule, node, refusal, title };
    return { kind: "offer", rule, node, title, gain: gainOf(plan, context), removes: removedBy(plan), hinders };
  }
}

/** The rules to try at each node of one graph, by its operator. */
function indexOf(rules: readonly Rule[], context: Context): (node: Node) => readonly Rule[] {
  const suitable = rules.filter(({ since = OLDEST_USUAL_OPSET }) => since <= context.opset);
  const byRoot = new Map<string, readonly Rule[]>();
  return (node) => {
    const isPlain = context.isPlain(node);
    if (!isPlain && isReserved(node)) return [];
    const root = isPlain || isRuntimesOwn(node, context) ? operatorName(node) : "";
    let found = byRoot.get(root);
    if (!found) byRoot.set(root, (found = suitable.filter(({ roots }) => roots === "any" || roots.includes(root))));
    return found;
  };
}

/** ONNX has no schemas for these operators, so a rule for one checks all inputs but the first itself. */
const isRuntimesOwn = (node: Node, { model, facts }: Context): boolean =>
  (node.domain === "com.microsoft" || node.is("SimplifiedLayerNormalization")) &&
  node.inputs[0] !== undefined &&
  !node.hasUnknownAttribute &&
  !model.functionCalledBy(node) &&
  !facts.isFaulty(node);

const isLive = (node: Node, context: Context): boolean => node.outputs.some((output) => context.isNeeded(output));

/** Whether the offer would rewrite a dead node, which is pointless unless it removes the node. */
const isWasted = ({ results }: Offer, node: Node, context: Context): boolean =>
  results.length > 0 && !isLive(node, context);
