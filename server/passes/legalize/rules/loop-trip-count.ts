import { attribute } from "../../../ir/attribute";
import type { Editor } from "../../../ir/editor";
import { atNode, keyOfNode } from "../../../ir/finding";
import type { Graph } from "../../../ir/graph";
import type { Node } from "../../../ir/node";
import { Tensor } from "../../../ir/tensor";
import type { Value } from "../../../ir/value";
import { counted, quoted } from "../../../ir/wording";
import { Context } from "../../../rewrite/context";
import { type Facts, isReserved } from "../../../rewrite/facts";
import type { ModelOffer, ModelRule } from "../../../rewrite/rule-set";
import { operandOrders } from "../../../rewrite/rules/operands";
import { type TargetRules, namesOnly } from "../target-rules";

/** Counters stay below this, so that no integer type of 32 bits or more wraps around. */
const LARGEST_COUNT = 2 ** 30;

/** An integer that is `start + step * i` in iteration `i`. */
interface Counter {
  readonly start: number;
  readonly step: number;
}

/** Reads the condition of a loop that counts up to a constant. */
class Counting {
  constructor(
    private readonly loop: Node,
    private readonly body: Graph,
    private readonly context: Context,
  ) {}

  tripCount(): number | undefined {
    const { loop, body, context } = this;
    const test = context.producer(this.sourceOf(body.outputs[0]?.value), "Less", "LessOrEqual");
    if (!test || context.scalar(loop.inputs[1]) !== 1) return undefined;
    const [counter, bound] = [this.counterOf(test.inputs[0]), this.integerOf(test.inputs[1])];
    if (!counter || bound === undefined || counter.step <= 0) return undefined;
    const end = test.is("Less") ? bound : bound + 1;
    if ([counter.start, end, end + counter.step].some((each) => Math.abs(each) > LARGEST_COUNT)) return undefined;
    return Math.max(0, Math.ceil((end - counter.start) / counter.step)) + 1;
  }

  private sourceOf(value: Value | undefined): Value | undefined {
    return this.context.producer(value, "Identity")?.inputs[0] ?? value;
  }

  private integerOf(value: Value | undefined): number | undefined {
    const type = this.context.elementType(value);
    return type === "int32" || type === "int64" ? this.context.scalar(value) : undefined;
  }

  /** The value as `base + amount`. */
  private offsetOf(value: Value | undefined): { base: Value | undefined; amount: number } {
    const sum = this.context.producer(this.sourceOf(value), "Add");
    for (const [base, other] of sum ? operandOrders(sum) : []) {
      const amount = this.integerOf(other);
      if (amount !== undefined) return { base, amount };
    }
    return { base: this.sourceOf(value), amount: 0 };
  }

  private counterOf(value: Value | undefined): Counter | undefined {
    const { base, amount } = this.offsetOf(value);
    const index = this.body.inputs.findIndex((input) => input.value === base);
    if (index < 2) return index === 0 ? { start: amount, step: 1 } : undefined;
    const [initial, next] = [
      this.integerOf(this.loop.inputs[index]),
      this.offsetOf(this.body.outputs[index - 1]?.value),
    ];
    return initial !== undefined && next.base === base ? { start: initial + amount, step: next.amount } : undefined;
  }
}

function setTripCount(editor: Editor, loop: Node, count: number): void {
  const limit = editor.newValue(loop.graph, `${loop.label}_trip_count`);
  const attributes = [attribute.tensor("value", Tensor.ofInt64([], [count]))];
  editor.addNode({ opType: "Constant", inputs: [], outputs: [limit], attributes }, { before: loop });
  editor.setInput(loop, 0, limit);
}

/** The condition must compare an integer counter with a constant. */
export const loopTripCountEntry = {
  id: "give-loop-trip-count",
  title: "Give each counting Loop its trip count",
  summary: "The target takes a Loop with scan outputs only with a trip count, and this one counts up to a constant.",
  severity: "hint",
  changes: "nothing",
} as const;

function offerAt(body: Graph, facts: Facts, targetRules: TargetRules): ModelOffer | undefined {
  const loop = body.owner;
  if (!loop?.is("Loop") || isReserved(loop)) return undefined;
  const context = new Context(facts, body);
  // Before opset 9, a Constant cannot be an integer.
  const count = context.opset >= 9 ? new Counting(loop, body, context).tripCount() : undefined;
  const limit = loop.inputs[0] ? context.scalar(loop.inputs[0]) : Infinity;
  if (count === undefined || limit === undefined || limit <= count) return undefined;
  if (!namesOnly(targetRules.judgeWith(facts.shapes).verdictOf(loop), loopTripCountEntry.id)) return undefined;
  return {
    key: keyOfNode(facts.model, loop),
    subject: atNode(loop),
    title: `Give the Loop its trip count of ${count}`,
    message: `The condition of ${quoted(loop.label)} ends it after ${counted(count, "iteration")}.`,
    carryOut: (editor) => setTripCount(editor, loop, count),
  };
}

/** It edits the Loop in place, because a replacement cannot take over a body. */
export function loopTripCount(targetRules: TargetRules): ModelRule {
  return {
    ...loopTripCountEntry,
    find: (facts) => facts.graphs.flatMap((body) => offerAt(body, facts, targetRules) ?? []),
  };
}
