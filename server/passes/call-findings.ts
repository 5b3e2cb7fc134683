// What the findings of `inline` and `specialize` have in common: one for each function, with its calls as members.
import type { Call } from "../analysis/calls";
import { atNode, type CodeTable, type Finding, type FindingDetails, keyOfNode, type MemberAction } from "../ir/finding";
import { groupsOf } from "../ir/group-by";
import type { LocalFunction, Model } from "../ir/model";
import { operatorName } from "../ir/node";
import { quoted } from "../ir/wording";
import { nameOfFunction, type Obstacle } from "../rewrite/call-obstacles";

export interface RefusedCall<Code extends string> {
  readonly call: Call;
  readonly obstacle: Obstacle<Code>;
}

export function atCalls(
  fn: LocalFunction,
  calls: readonly Call[],
): Pick<FindingDetails, "key" | "subjects" | "related"> {
  return {
    key: operatorName(fn),
    subjects: calls.map(({ node }) => atNode(node)),
    related: [{ subject: { kind: "function", fn }, note: "The function." }],
  };
}

/** The keys and titles of a pass's actions at calls. `verb` starts a title. */
export class CallActions<Code extends string> {
  constructor(
    private readonly codes: CodeTable<Code>,
    private readonly offer: Code,
    private readonly verb: string,
  ) {}

  keyOfFunction(fn: LocalFunction): string {
    return this.codes.key(this.offer, operatorName(fn));
  }

  keyOfCall(model: Model, { node, fn }: Call): string {
    return `${this.keyOfFunction(fn)} at ${keyOfNode(model, node)}`;
  }

  titleForAll(fn: LocalFunction, calls: readonly Call[]): string {
    return `${this.verb} ${calls.length === 1 ? "the call" : `${calls.length} calls`} of ${nameOfFunction(fn)}`;
  }

  forEach(model: Model, calls: readonly Call[]): MemberAction[] {
    return calls.map((call) => ({
      key: this.keyOfCall(model, call),
      title: `${this.verb} this call of ${nameOfFunction(call.fn)}`,
      message: `${quoted(call.node.label)} calls ${nameOfFunction(call.fn)}.`,
    }));
  }
}

/** One finding for each function and cause. The table has each cause under the pass's name, as in `inline-recursion`. */
export function refusalsOf<Source extends string, Cause extends string>(
  codes: Pick<CodeTable<`${NoInfer<Source>}-${NoInfer<Cause>}`>, "finding">,
  source: Source,
  refused: readonly RefusedCall<Cause>[],
): Finding[] {
  const functionOf = ({ call, obstacle }: RefusedCall<Cause>): LocalFunction => obstacle.reportedAt ?? call.fn;
  const groups = groupsOf(refused, functionOf).flatMap((group) => groupsOf(group, ({ obstacle }) => obstacle.cause));
  return groups.map((group) => {
    const { cause, message, advice } = group[0].obstacle;
    return codes.finding(`${source}-${cause}`, {
      ...atCalls(
        functionOf(group[0]),
        group.map(({ call }) => call),
      ),
      message,
      advice,
      memberMessages: group.map(({ obstacle }) => obstacle.message),
    });
  });
}
