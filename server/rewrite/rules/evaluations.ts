import type { Model } from "../../ir/model";
import type { Node } from "../../ir/node";
import type { Tensor } from "../../ir/tensor";
import { evaluate } from "../../ops/evaluate";

/** The table starts afresh when its tensors have more bytes than this. */
const MAX_BYTES = 8 << 20;

const byModel = new WeakMap<Model, Evaluations>();

/**
 * The results of constant nodes. A node that is too large to fold stays, and would be run again for each constant node
 * after it, in each round.
 */
export class Evaluations {
  /** `causes` are all that the results follow from. Tensors and lists of attributes never change. */
  private readonly byNode = new Map<Node, { readonly causes: readonly unknown[]; readonly results: Tensor[] }>();
  private bytes = 0;

  static of(model: Model): Evaluations {
    const evaluations = byModel.get(model) ?? new Evaluations();
    byModel.set(model, evaluations);
    return evaluations;
  }

  /** See `evaluate`. */
  run(node: Node, inputs: readonly (Tensor | undefined)[], opset: number, maxElements: number): Tensor[] | undefined {
    const causes = [node.domain, node.opType, node.attributes, node.outputs.length, opset, maxElements, ...inputs];
    const known = this.byNode.get(node);
    if (known?.causes.length === causes.length && known.causes.every((cause, index) => cause === causes[index])) {
      return known.results;
    }
    const results = evaluate(node, inputs, opset, maxElements);
    if (!results) return undefined;
    this.byNode.set(node, { causes, results });
    for (const tensor of [...inputs, ...results]) this.bytes += tensor?.byteLength ?? 0;
    if (this.bytes > MAX_BYTES) {
      this.byNode.clear();
      this.bytes = 0;
    }
    return results;
  }
}
