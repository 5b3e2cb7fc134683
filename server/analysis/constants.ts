import { DenseMap } from "../ir/dense-map";
import type { Model } from "../ir/model";
import type { Node } from "../ir/node";
import { visitUpstream } from "../ir/order";
import type { Tensor } from "../ir/tensor";
import type { Value } from "../ir/value";
import { dependenciesOf } from "../ir/walk";
import { canEvaluate, evaluate } from "../ops/evaluate";
import { isQuantizationBoundary, isRandom } from "../ops/traits";
import { isOverridable, literalOf, storedTensor } from "./literals";

/** Why a value is not a constant: the first thing upstream of it that stands in the way. */
export type Culprit =
  | { readonly reason: "input" | "overridable" | "undefined" | "unreadable"; readonly value: Value }
  | { readonly reason: "random" | "quantization" | "not-evaluated" | "cycle"; readonly node: Node };

/**
 * Picks the culprit to report. A graph input wins, because a value that depends on one could never be folded, whatever
 * else is in the way.
 */
function worseOf(first: Culprit | undefined, second: Culprit | undefined): Culprit | undefined {
  return second?.reason === "input" && first?.reason !== "input" ? second : (first ?? second);
}

/**
 * Which values follow from literals alone, and what they are. Answers are worked out on demand and kept, so they hold
 * for the model as it was when first asked.
 */
export class Constants {
  /** A node that is present with no culprit is constant. */
  private readonly culprits = new DenseMap<Node, Culprit | undefined>();
  private readonly results = new DenseMap<Node, readonly Tensor[] | undefined>();

  /** No node that yields more than `maxElements` elements is evaluated. Literals have no limit. */
  constructor(
    private readonly model: Model,
    private readonly maxElements: number,
    private readonly run: typeof evaluate = evaluate,
  ) {}

  /** Reads no data and evaluates nothing, so `tensorOf` may still have no answer. */
  isConstant(value: Value): boolean {
    return this.culpritOf(value) === undefined;
  }

  culpritOf(value: Value): Culprit | undefined {
    const { producer } = value;
    if (!producer) return this.culpritOfSource(value);
    visitUpstream(producer, this.culprits, (node) => this.culpritOfNode(node));
    return this.culprits.get(producer);
  }

  /** May do I/O. `undefined` if the value is no constant, or if the evaluator declines a node on the way to it. */
  tensorOf(value: Value): Tensor | undefined {
    if (!this.isConstant(value)) return undefined;
    if (value.producer) visitUpstream(value.producer, this.results, (node) => this.evaluateNode(node));
    return this.knownTensor(value);
  }

  private culpritOfSource(value: Value): Culprit | undefined {
    if (isOverridable(this.model, value)) return { reason: "overridable", value };
    if (!value.initializer) return { reason: value.isInput ? "input" : "undefined", value };
    return literalOf(this.model, value) ? undefined : { reason: "unreadable", value };
  }

  private culpritOfNode(node: Node): Culprit | undefined {
    let upstream: Culprit | undefined;
    for (const value of dependenciesOf(node)) {
      const { producer } = value;
      if (!producer) upstream = worseOf(upstream, this.culpritOfSource(value));
      else if (this.culprits.has(producer)) upstream = worseOf(upstream, this.culprits.get(producer));
      else upstream ??= { reason: "cycle", node };
    }
    if (upstream) return upstream;

    const opset = this.model.opset(node.domain, node.graph);
    if (isRandom(node, opset, (value) => literalOf(this.model, value))) return { reason: "random", node };
    if (isQuantizationBoundary(node)) return { reason: "quantization", node };
    if (!canEvaluate(node, opset) || this.model.functionCalledBy(node)) return { reason: "not-evaluated", node };
    const [output] = node.outputs;
    const isUnreadable = output && storedTensor(output)?.problem !== undefined;
    return isUnreadable ? { reason: "unreadable", value: output } : undefined;
  }

  private evaluateNode(node: Node): readonly Tensor[] | undefined {
    const inputs = node.inputs.map((input) => input && this.knownTensor(input));
    return this.run(node, inputs, this.model.opset(node.domain, node.graph), this.maxElements);
  }

  private knownTensor(value: Value): Tensor | undefined {
    const { producer } = value;
    return literalOf(this.model, value) ?? (producer && this.results.get(producer)?.[producer.outputs.indexOf(value)]);
  }
}
