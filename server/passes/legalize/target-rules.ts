import type { Shapes } from "../../analysis/shapes";
import { atNode, type Finding } from "../../ir/finding";
import type { Model } from "../../ir/model";
import { Node } from "../../ir/node";
import { counted } from "../../ir/wording";
import type { Context } from "../../rewrite/context";
import { type Match, refuse, type Rule } from "../../rewrite/rule";
import type { FixId } from "../../targets/fixes";
import type { Judge } from "../../targets/judge";
import type { Target } from "../../targets/target";
import type { Verdict } from "../../targets/verdict";
import { type Fix, fixRefusals } from "./fix";
import { Trial } from "./trial";
import { failuresOf, judgesFor } from "./verdicts";

const names = (verdict: Verdict, id: FixId): boolean => failuresOf(verdict).some(({ fixes }) => fixes.includes(id));

export function namesOnly(verdict: Verdict, id: FixId): boolean {
  return names(verdict, id) && failuresOf(verdict).every(({ fixes }) => fixes.includes(id));
}

/** The fix as a rule for any target. Its findings are hints, because `partition` already warns about those nodes. */
export function ruleOf(fix: Fix): Rule {
  return { ...fix, severity: "hint", refusals: fixRefusals, mustBeChosen: fix.changesNumbers };
}

/**
 * Turns fixes into rules for one target. Any fix is offered where it turns a refused node into accepted ones, so a
 * custom target need not name it. Only a fix that a failed condition names explains why it does not apply.
 */
export class TargetRules {
  readonly judgeWith: (shapes: Shapes) => Judge;
  /** For each fix and root, the node that the target refuses, if that is not the root but a node that it absorbs. */
  private readonly atFault = new Map<string, Map<Node, Node>>();

  constructor(
    model: Model,
    target: Target,
    private readonly fixes: readonly Fix[],
  ) {
    this.judgeWith = judgesFor(model, target);
  }

  rule(fix: Fix): Rule {
    return { ...ruleOf(fix), match: (node, context) => this.match(fix, node, context) };
  }

  /** The finding, moved from the roots of its rewrites to the nodes that the target refuses. */
  atFaultyNodes(finding: Finding): Finding {
    const moves = this.atFault.get(finding.code);
    if (!moves) return finding;
    const subjects = finding.subjects.map((subject) =>
      subject.kind === "node" ? atNode(moves.get(subject.node) ?? subject.node) : subject,
    );
    return { ...finding, subjects };
  }

  private match(fix: Fix, root: Node, context: Context): Match {
    const match = fix.match(root, context);
    if (!match) return undefined;
    const judge = this.judgeWith(context.shapes);
    if (match.kind === "refusal") {
      const concerned = match.culprit instanceof Node ? [root, match.culprit] : [root];
      return concerned.some((node) => names(judge.verdictOf(node), fix.id)) ? match : undefined;
    }

    const faulty = [root, ...(match.absorbs ?? [])].find((node) => failuresOf(judge.verdictOf(node)).length > 0);
    if (!faulty) return undefined;
    const verdict = judge.verdictOf(faulty);
    // On any other target, that could cost an integer kernel.
    if (match.replacesQuantization && !names(verdict, fix.id)) return undefined;
    // A draft is in no DQ-op-Q unit, so a trial cannot show that the unit's other failures go.
    if (verdict.kind === "refused" && verdict.unit.length > 1 && !namesOnly(verdict, fix.id)) return undefined;
    const mayRound = root.outputs.every((output) => !context.facts.runtime.steps.after(output));
    const outcome = new Trial(judge, context, this.fixes, mayRound).run(match.results, match.replaces ?? root.outputs);
    if ("objection" in outcome) {
      const message = `${match.title}? ${outcome.objection}`;
      return names(verdict, fix.id) ? refuse("legalize-vetoed", faulty, message) : undefined;
    }

    if (faulty !== root)
      this.atFault.set(fix.id, (this.atFault.get(fix.id) ?? new Map<Node, Node>()).set(root, faulty));
    const { results, furtherFixes } = outcome;
    const more = furtherFixes > 0 ? ` (with ${counted(furtherFixes, "further fix", "further fixes")})` : "";
    return { ...match, results, title: `${match.title}${more}` };
  }
}
