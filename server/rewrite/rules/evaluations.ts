import { ListMap } from "../../ir/list-map";
import type { Model } from "../../ir/model";
import { type Node, operatorName } from "../../ir/node";
import { Numbering } from "../../ir/numbering";
import type { Tensor } from "../../ir/tensor";
import { evaluate } from "../../ops/evaluate";

/** The table starts afresh when its tensors have more bytes than this, or when it has more entries. */
const [MAX_BYTES, MAX_ENTRIES] = [8 << 20, 10_000];

const byModel = new WeakMap<Model, Evaluations>();

/**
 * The results of constant nodes. Each layer of a model computes the same few constants. And a node that is too large
 * to fold stays, so it would be run again for each constant node after it, in each round.
 */
export class Evaluations {
  /** By all that the results follow from. Tensors and attributes never change. */
  private readonly results = new ListMap<Tensor[]>();
  private readonly ids = new Numbering();
  private bytes = 0;

  static of(model: Model): Evaluations {
    const evaluations = byModel.get(model) ?? new Evaluations();
    byModel.set(model, evaluations);
    return evaluations;
  }

  /** See `evaluate`. */
  run(node: Node, inputs: readonly (Tensor | undefined)[], opset: number, maxElements: number): Tensor[] | undefined {
    const { ids } = this;
    const key = [ids.of(operatorName(node)), opset, maxElements, node.outputs.length, inputs.length];
    node.inputs.forEach((input, index) => key.push(input ? ids.of(inputs[index]) : -1));
    node.attributes.forEach((attribute) => key.push(ids.of(attribute)));
    const known = this.results.get(key);
    if (known) return known;
    const results = evaluate(node, inputs, opset, maxElements);
    if (results) this.results.add(key, results);
    for (const tensor of [...inputs, ...(results ?? [])]) this.bytes += tensor?.byteLength ?? 0;
    if (this.bytes > MAX_BYTES || this.results.size > MAX_ENTRIES) {
      for (const table of [this.results, this.ids]) table.clear();
      this.bytes = 0;
    }
    return results;
  }
}
