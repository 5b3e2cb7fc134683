// One of the user's rules, in the form that the driver takes.
import type { Attribute } from "../../ir/attribute";
import { tensorOfConstant } from "../../ir/constant-tensor";
import type { Editor } from "../../ir/editor";
import { required } from "../../ir/errors";
import type { Finding, Selection } from "../../ir/finding";
import type { Model } from "../../ir/model";
import { canonicalDomain, type Node } from "../../ir/node";
import { dependencyOrder } from "../../ir/order";
import type { Value } from "../../ir/value";
import { allNodes } from "../../ir/walk";
import { quoted } from "../../ir/wording";
import { hasSchema } from "../../ops/schemas";
import { sortNodes } from "../../rewrite/arrange";
import type { Context } from "../../rewrite/context";
import { type Match, type Offer, offer, type Refusal, type Rule } from "../../rewrite/rule";
import { RuleSet } from "../../rewrite/rule-set";
import { type NewNode, outputsOf, type Term } from "../../rewrite/term";
import { nearMisses, RULES_PASS } from "./codes";
import { Conditions, opsetIn, type Variables } from "./conditions";
import type { StoredRule } from "./file";
import { operatorsOf } from "./steps";
import { type Embedding, hasOperatorOf, StructureSearch } from "./structure";

/** A place at which the rule is about to apply. */
export interface Site {
  readonly root: Node;
  readonly offer: Offer;
  readonly context: Context;
}

export interface Limits {
  readonly keep: readonly string[];
  readonly selection?: Selection;
}

export function outputSlotsOf({ outputs }: Node): Pick<NewNode, "outputCount" | "omitted"> {
  return { outputCount: outputs.length, omitted: outputs.flatMap((output, index) => (output ? [] : index)) };
}

export class Rewriter {
  private readonly ruleSet: RuleSet;
  /** The nodes of each offer, by its root. */
  private readonly offered = new WeakMap<Context, Map<Node, ReadonlySet<Node>>>();
  private latest: Site | undefined;
  private mayTake: (node: Node) => boolean = () => true;

  constructor(private readonly definition: StoredRule) {
    const { name, minSqnr } = definition;
    const rule: Rule = {
      id: name,
      summary: `The rule ${quoted(name)} applies.`,
      title: `Apply the rule ${quoted(name)}${minSqnr === undefined ? "" : " (changes the results)"}`,
      changes: "rounding",
      roots: "any",
      since: 0,
      isCustom: true,
      refusals: nearMisses,
      match: (node, context) => this.match(node, context, rule.title),
    };
    this.ruleSet = new RuleSet(RULES_PASS, [rule]);
  }

  /** Whether the model has the operator that the pattern ends in. If not, no analysis need run. */
  mayApplyTo(model: Model): boolean {
    return allNodes(model).some((node) => hasOperatorOf(node, this.definition.steps[0].node));
  }

  inspect(model: Model, { keep }: Limits): Finding[] {
    return this.mayApplyTo(model) ? this.ruleSet.inspect(model, { keep, mayGrow: true }) : [];
  }

  /** Tells `onSite` of each place just before it changes. Gives notes for the user. */
  apply(editor: Editor, { keep, selection }: Limits, onSite: (site: Site) => void): string[] {
    const { model } = editor;
    const { steps, replacement } = this.definition;
    if (!this.mayApplyTo(model)) return [];
    // A rule that saves no node could match its own result for ever.
    const saves = operatorsOf(replacement.body).filter((node) => !node.is("Identity")).length < steps.length;
    const original = new Set(allNodes(model));
    this.mayTake = (node) => saves || original.has(node);
    const trace = (): void => onSite(required(this.latest, "the rule's match"));
    const notes = this.ruleSet.apply(editor, { keep, selection, mayGrow: true, trace });
    // The new nodes stand where the pattern's last node did, which may be after the readers of its other outputs.
    if (replacement.body.outputs.length > 1) sortNodes(editor);
    return notes;
  }

  private match(root: Node, context: Context, title: string): Match {
    const { definition } = this;
    const { steps, pattern, replacement } = definition;
    if (!hasOperatorOf(root, steps[0].node)) return undefined;
    const search = new StructureSearch(steps, root, context, this.mayTake);
    let nearest: readonly Refusal[] | undefined;
    for (const embedding of search.embeddings()) {
      const conditions = new Conditions(definition, embedding, root, context);
      const misses = conditions.misses();
      if (misses.length < (nearest?.length ?? Infinity)) nearest = misses;
      if (misses.length > 0) continue;
      if (this.isOfferedElsewhere(embedding, root, context)) return undefined;
      const found = offer(title, this.resultsFor(embedding, conditions.variables), {
        absorbs: [...embedding.nodes.values()],
        replaces: pattern.body.outputs.map(({ value }) => required(embedding.values.get(value), "a pattern's output")),
        declaresResults: replacement.body.nodes.some(({ opType, domain }) => !hasSchema(opType, domain)),
      });
      this.latest = { root, offer: found, context };
      return found;
    }
    const { found = 0, refusal: partial } = search.furthest ?? {};
    const refusal = nearest?.[0] ?? (found >= Math.max(2, steps.length / 2) ? partial : undefined);
    return (
      refusal && { ...refusal, message: `The rule ${quoted(definition.name)} does not apply: ${refusal.message}.` }
    );
  }

  /** A symmetric pattern, such as three products of one value, finds the same nodes from each of them. */
  private isOfferedElsewhere({ nodes }: Embedding, root: Node, context: Context): boolean {
    const offered = this.offered.get(context) ?? new Map<Node, ReadonlySet<Node>>();
    const matched = new Set(nodes.values());
    const isSame = (other: ReadonlySet<Node> | undefined): boolean =>
      !!other && [...other].every((node) => matched.has(node));
    if ([...matched].some((node) => node !== root && isSame(offered.get(node)))) return true;
    this.offered.set(context, offered.set(root, matched));
    return false;
  }

  private resultsFor({ values }: Embedding, variables: Variables): Term[] {
    const { pattern, replacement } = this.definition;
    const byName = new Map(pattern.body.inputs.map(({ value }) => [value.name, values.get(value)]));
    const terms = new Map<Value | undefined, Term | undefined>(
      replacement.body.inputs.map(({ value }) => [value, byName.get(value.name)]),
    );
    const bind = (attribute: Attribute): Attribute | [] => {
      const value = attribute.kind === "reference" ? variables.get(attribute.value) : attribute;
      return value ? { ...value, name: attribute.name } : [];
    };
    for (const node of dependencyOrder(replacement.body).nodes) {
      const [inputs, attributes] = [node.inputs.map((input) => terms.get(input)), node.attributes.flatMap(bind)];
      const [opType, domain] = [node.opType, canonicalDomain(node.domain)];
      const constant = node.is("Constant") && attributes[0] ? tensorOfConstant(attributes[0]) : undefined;
      const opset = opsetIn(replacement, domain);
      const results = constant
        ? [constant]
        : node.is("Identity")
          ? inputs
          : outputsOf({ opType, domain, opset, inputs, attributes, ...outputSlotsOf(node) });
      node.outputs.forEach((output, index) => output && terms.set(output, results[index]));
    }
    return replacement.body.outputs.map(({ value }) => required(terms.get(value), "a replacement's output"));
  }
}
