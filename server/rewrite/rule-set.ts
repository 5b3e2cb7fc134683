import type { Editor } from "../ir/editor";
import {
  atNode,
  atValue,
  type CodeEntry,
  CodeTable,
  type Finding,
  type Gain,
  keyOfNode,
  type MemberAction,
  nodeOf,
  type Removed,
  Selection,
  type Subject,
} from "../ir/finding";
import { flatMap } from "../ir/flat-map";
import { type Group, groupsOf } from "../ir/group-by";
import type { Model } from "../ir/model";
import { Node, operatorName } from "../ir/node";
import { grouped, inPlaces, listed, quoted, uncapitalized } from "../ir/wording";
import { Driver, type DriverOptions, type Remark, usesRule } from "./driver";
import type { Facts } from "./facts";
import { guardRefusals } from "./guards";
import type { Rule } from "./rule";

/** A change that has no node for its root, such as removing an unused function. */
export interface ModelOffer {
  readonly key: string;
  readonly subject: Subject;
  readonly title: string;
  readonly message: string;
  readonly gain?: Gain;
  readonly removes?: Removed;
  carryOut(editor: Editor): void;
}

/** A rule that looks at the model as a whole, before each sweep over the nodes. */
export interface ModelRule extends Pick<Rule, "id" | "summary" | "title" | "severity" | "mustBeChosen"> {
  /** These rules also run where results must stay exact, so no other value is allowed. */
  readonly changes: "nothing";
  find(facts: Facts): ModelOffer[];
}

/** Each round but the last changes something, and real models need three or four. */
const MAX_ROUNDS = 24;
const WHOLE_GROUP = "*";
/** The offers of a rule that wait to be chosen make a finding of their own. */
const HINDERING_GROUP = "**";

/** Rules as the two halves of a pass. There is one finding for each rule and for each cause of refusal. */
export class RuleSet {
  readonly codes: CodeTable;
  /** What `skip` can name. */
  readonly ids: readonly string[];

  constructor(
    source: string,
    private readonly rules: readonly Rule[],
    private readonly modelRules: readonly ModelRule[] = [],
  ) {
    const entries: Record<string, CodeEntry> = {};
    const addRefusals = (refusals: Readonly<Record<string, string>>, prefix = ""): void => {
      for (const [code, summary] of Object.entries(refusals)) {
        entries[prefix + code] = { kind: "refusal", severity: "hint", summary };
      }
    };
    const all = [...rules, ...modelRules];
    for (const { id, summary, severity = "info" } of all) entries[id] = { kind: "offer", severity, summary };
    for (const { refusals = {} } of rules) addRefusals(refusals);
    addRefusals(guardRefusals, `${source}-`);
    this.codes = new CodeTable(source, entries);
    this.ids = all.map(({ id }) => id);
  }

  /** The ids of the rules that are written for any of these operators. */
  idsRootedAt(operators: ReadonlySet<string>): string[] {
    const rooted = this.rules.filter(({ roots }) => roots !== "any" && roots.some((root) => operators.has(root)));
    return rooted.map(({ id }) => id);
  }

  inspect(model: Model, options: DriverOptions = {}): Finding[] {
    const driver = new Driver(model, this.rules, options);
    const facts = driver.facts();
    const remarks = driver.remarks(facts);
    const offers = remarks.filter((remark) => remark.kind === "offer");
    const refusals = remarks.filter((remark) => remark.kind !== "offer");
    return [
      ...groupsOf(offers, ({ rule, hinders }) => (hinders === undefined ? rule : rule.id)).flatMap((group) =>
        this.offerOf(
          group[0].rule,
          group.map((remark) => new NodeOffer(model, remark)),
          group[0].hinders,
        ),
      ),
      ...this.activeModelRules(options).flatMap((rule) => this.offerOf(rule, rule.find(facts))),
      ...groupsOf(refusals, ({ refusal, rule }) => `${refusal.code} ${rule.id}`).map((group) => this.refusalOf(group)),
    ];
  }

  /** With every offer selected, it goes on until nothing changes. Gives notes for the user if it could not get there. */
  apply(editor: Editor, options: DriverOptions = {}): string[] {
    const { model } = editor;
    const { selection = Selection.all } = options;
    const { findings } = selection;
    const isChosen = (id: string, key: () => string, group = WHOLE_GROUP): boolean =>
      selection.includes(this.codes.key(id, group)) || selection.includes(this.codes.key(id, key()));
    const chosenIds = findings && new Set([...findings].map((key) => key.split(" ", 1)[0]));
    const rules = this.rules.filter(({ id }) => chosenIds?.has(id) ?? true);
    const driver = new Driver(model, rules, options);
    const source = quoted(this.codes.source);

    for (let round = 0; round < MAX_ROUNDS; round++) {
      const { revision } = model;
      const facts = driver.facts();
      // Keys name nodes as they are now, so they are looked up before anything changes.
      const chosen = findings && this.chosenOffers(model, options, facts, isChosen);
      for (const rule of this.activeModelRules(options)) {
        for (const offer of rule.find(facts).filter(({ key }) => isChosen(rule.id, () => key))) {
          editor.log.beginRewrite(rule);
          offer.carryOut(editor);
          editor.log.endRewrite();
        }
      }
      driver.sweep(editor, facts, chosen && ((rule, node) => chosen.get(node) === rule));
      if (driver.looping.size > 0) {
        const ids = listed([...driver.looping].map(({ id }) => quoted(id)).sort(), 6);
        return [
          `${source} stopped early, because the rules ${ids} undo each other. The model is still right. Skip one of them to get further.`,
        ];
      }
      if (chosen || model.revision === revision) return [];
    }
    return [`${source} still changed the model after ${MAX_ROUNDS} rounds. Another run may do more.`];
  }

  private chosenOffers(
    model: Model,
    options: DriverOptions,
    facts: Facts,
    isChosen: (id: string, key: () => string, group: string) => boolean,
  ): Map<Node, Rule> {
    const offers = new Driver(model, this.rules, options)
      .remarks(facts)
      .filter((remark) => remark.kind === "offer")
      .filter(({ rule, node, hinders }) =>
        isChosen(rule.id, () => keyOfNode(model, node), hinders === undefined ? WHOLE_GROUP : HINDERING_GROUP),
      );
    return new Map(offers.toReversed().map(({ node, rule }) => [node, rule]));
  }

  private activeModelRules(options: DriverOptions): ModelRule[] {
    return this.modelRules.filter(({ id }) => usesRule(options, id));
  }

  private offerOf(rule: Rule | ModelRule, members: readonly Member[], hinders?: string): Finding[] {
    const [first] = members;
    if (!first) return [];
    const total = (measure: keyof Gain): number => members.reduce((sum, { gain }) => sum + (gain?.[measure] ?? 0), 0);
    const { codes } = this;
    function* memberActions(): Iterator<MemberAction> {
      for (const { key, title, message, gain } of members) yield { key: codes.key(rule.id, key), title, message, gain };
    }
    const isAlone = members.length === 1;
    // The members' gains overlap where one makes another's nodes dead, so only the roots are counted.
    const nodes = members.reduce((sum, { gain }) => sum + Math.min(gain?.nodes ?? 0, 1), 0);
    const gain = isAlone ? first.gain : { nodes, initializers: total("initializers"), bytes: total("bytes") };
    const roots = members
      .map(({ subject, gain }) => ((gain?.nodes ?? 0) > 0 ? nodeOf(subject) : undefined))
      .filter((root) => root !== undefined);
    const title = isAlone ? first.title : `${rule.title} (${grouped(members.length)})`;
    const finding = this.codes.finding(rule.id, {
      key: hinders === undefined ? WHOLE_GROUP : HINDERING_GROUP,
      ...(hinders !== undefined && { severity: "hint", notes: [`It is not applied by default. ${hinders}`] }),
      message: isAlone ? first.message : inPlaces(rule.summary, members.length),
      subjects: members.map(({ subject }) => subject),
      action: { title, gain, mustBeChosen: hinders === undefined ? rule.mustBeChosen : true },
      removes: isAlone
        ? first.removes
        : { nodes: roots, tensors: flatMap(members, ({ removes }) => removes?.tensors ?? []) },
      memberActions: isAlone ? undefined : { [Symbol.iterator]: memberActions },
    });
    return [finding];
  }

  private refusalOf(group: Group<Exclude<Remark, { kind: "offer" }>>): Finding {
    const messages = group.map((remark) =>
      remark.kind === "objection" ? `${remark.title}? ${remark.refusal.message}` : remark.refusal.message,
    );
    const [{ kind, refusal, rule, node }] = group;
    const { code, culprit, advice } = refusal;
    const subject = culprit instanceof Node ? atNode(culprit) : atValue(culprit);
    return this.codes.finding(kind === "objection" ? `${this.codes.source}-${code}` : code, {
      key: rule.id,
      message: inPlaces(messages[0] ?? "", group.length),
      subjects: group.map((remark) => atNode(remark.node)),
      related: culprit === node ? [] : [{ subject, note: "This stands in the way." }],
      memberMessages: group.length > 1 ? messages : undefined,
      advice,
    });
  }
}

type Member = Omit<ModelOffer, "carryOut">;

/** Most nodes may have one, and few of their texts are ever read, so those are made on demand. */
class NodeOffer implements Member {
  readonly subject: Subject;
  readonly title: string;
  readonly gain: Gain;
  readonly removes: Removed;
  private readonly node: Node;

  constructor(
    private readonly model: Model,
    { node, title, gain, removes }: Extract<Remark, { kind: "offer" }>,
  ) {
    this.node = node;
    this.subject = atNode(node);
    this.title = title;
    this.gain = gain;
    this.removes = removes;
  }

  get key(): string {
    return keyOfNode(this.model, this.node);
  }

  get message(): string {
    const { node, title } = this;
    return `The ${quoted(operatorName(node))} node ${quoted(node.label)} can be rewritten: ${uncapitalized(title)}.`;
  }
}
