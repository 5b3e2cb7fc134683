// Rewrites the readers of treated layers.
import { Pins } from "../../../analysis/pins";
import type { Editor } from "../../../ir/editor";
import { required } from "../../../ir/errors";
import { groupsOf } from "../../../ir/group-by";
import type { Node } from "../../../ir/node";
import type { Tensor } from "../../../ir/tensor";
import type { Value } from "../../../ir/value";
import { transpose } from "../../../rewrite/builders";
import { type NewOutput, op, type Term } from "../../../rewrite/term";
import { floatsOf, floatTensor } from "../numerics/matrix";
import { inverseOf } from "./conditioning";
import { type Reader, readsColumns } from "./layers";
import { biasOf, transposeAfter, type Vector, vectorsBefore } from "./neighbours";
import type { Dialect, TunedWeight } from "./plan";
import { Splicer } from "./splice";
import { cast, type QuantizedInput, Terms } from "./terms";
import { layoutIn, type Treated } from "./treated";
import type { FloatType } from "./weight";

export class Writer {
  private readonly pins: Pins;
  private readonly terms: Terms;
  private readonly splicer: Splicer;

  /** `keep` has the names that must stay. `imitatesCpu` spells out the rounding that WebAssembly's `MatMulNBits` omits. */
  constructor(
    private readonly editor: Editor,
    private readonly dialect: Dialect,
    keep: readonly string[],
    private readonly imitatesCpu = false,
  ) {
    this.pins = new Pins(editor.model, keep);
    this.terms = new Terms(editor.model.opset() ?? 0);
    this.splicer = new Splicer(editor, this.pins, this.terms.names);
  }

  /**
   * Gives the new nodes. With `gate`, the layer stays as it is beside its quantized form, and that boolean chooses
   * between their results.
   */
  write(given: Treated, gate?: Value): Node[] {
    const treated = this.withNames(given);
    const { layer } = treated;
    const added: Node[] = [];
    const replace = ({ node, weight }: Reader, term: NewOutput): void => {
      const chosen = gate ? op("Where", [gate, term, op(node.opType, node.inputs, ...node.attributes)]) : term;
      for (const each of this.splicer.replace(node, chosen, weight.tensor)) added.push(each);
    };
    const { smoothing } = treated.conditioning;
    const inverse = smoothing && inverseOf(smoothing);
    const factors = inverse && this.vector(treated, inverse);
    for (const sharers of groupsOf(layer.products, ({ input }) => input)) {
      const isFolded = inverse !== undefined && !gate && this.fold(treated, sharers[0].input, inverse);
      for (const neighbours of groupsOf(sharers, ({ node }) => node.graph)) {
        const data = this.conditioned(treated, neighbours[0], isFolded ? undefined : factors);
        const quantized = this.terms.quantized(data, treated.treatment.scalesTokens);
        for (const product of neighbours) replace(product, this.product(treated, product, data, quantized));
      }
    }
    for (const lookup of layer.lookups) {
      const { node, rank = 0 } = lookup;
      const rows = this.rows(treated, lookup, factors);
      const turning = gate || layer.products.length === 0 ? undefined : transposeAfter(this.pins, lookup);
      if (turning) {
        replace({ ...lookup, node: turning }, rows);
        this.splicer.erase(node);
      } else replace(lookup, readsColumns(node) ? transpose(rows, [rank, ...Array(rank).keys()]) : rows);
    }
    return added;
  }

  finish(): void {
    this.splicer.sweep();
  }

  /** A table that no product reads is stored in the shape that `GatherBlockQuantized` takes. */
  private withNames(treated: Treated): Treated {
    const { layer } = treated;
    const stored = treated.stored.map((parts, index) => {
      const { codes, scales, zeroPoints } = parts;
      const [rows = 1, ...rest] = codes.dims;
      const isFlat = layer.products.length > 0 || rest.length === 1;
      const shaped = isFlat ? codes : codes.with({ dims: [rows, codes.elementCount / rows] });
      const reader = required(
        layer.readers.findLast(({ weight }) => weight === layer.weights[index]),
        "a weight's reader",
      );
      const stem = reader.node.inputs[reader.isLookup ? 0 : 1]?.name ?? "weight";
      this.terms.names.set(shaped, `${stem}_quantized`).set(scales, `${stem}_scale`);
      if (zeroPoints) this.terms.names.set(zeroPoints, `${stem}_zero_point`);
      return { ...parts, codes: shaped };
    });
    return { ...treated, stored };
  }

  private vector(treated: Treated, factors: Float32Array): Tensor {
    const tensor = floatTensor(typeOf(treated), [factors.length], factors);
    this.terms.names.set(tensor, `${treated.layer.readers[0].input.name}_smoothing`);
    return tensor;
  }

  /** Smooths the input by scaling the constants that it comes from, which takes no time. Gives whether that could be done. */
  private fold({ layer }: Treated, input: Value, factors: Float32Array): boolean {
    const { editor } = this;
    const vectors = vectorsBefore(editor.model, this.pins, layer, input);
    for (const vector of vectors ?? []) {
      this.change(vector, "smoothed", (element, index) => element * (factors[index] ?? 1));
      // A name stands for the same numbers before and after a pass, so that two models can be compared by their values.
      const [result] = vector.node.outputs;
      if (result) editor.rename(result, editor.freshName(`${result.name}_smoothed`));
    }
    return vectors !== undefined;
  }

  private change({ node, index, tensor }: Vector, suffix: string, each: (element: number, at: number) => number): void {
    const changed = floatTensor(tensor.elementType, tensor.dims, floatsOf(tensor).map(each));
    this.splicer.setConstant(node, index, changed, suffix);
  }

  private conditioned(treated: Treated, { input, rank = 0, weight }: Reader, factors: Tensor | undefined): Term {
    const type = typeOf(treated);
    const widened = type === weight.type ? input : cast(input, type);
    const smoothed = factors ? op("Mul", [widened, factors]) : widened;
    return treated.conditioning.rotates ? this.terms.rotated(smoothed, type, rank, weight.columns) : smoothed;
  }

  private product(treated: Treated, product: Reader, data: Term, quantized: QuantizedInput): NewOutput {
    const { terms, dialect } = this;
    const { node, weight } = product;
    const [stored, layout] = [storedFor(treated, product), layoutIn(treated.layer, weight, treated.treatment, dialect)];
    const correction = stored.correction && floatsOf(stored.correction);
    const bias = correction && biasOf(this.editor.model, product);
    if (bias) this.change(bias, "corrected", (element, index) => element + (correction[index] ?? 0));

    let result: NewOutput;
    if (layout.form === "dynamic") result = terms.integerProduct(quantized, stored);
    else if (layout.form === "folded16") result = terms.foldedProduct(data, stored);
    else if (layout.form.startsWith("standard")) result = terms.standardProduct(data, stored, layout);
    else {
      const { rank } = product;
      const seen = this.imitatesCpu && rank ? terms.roundedInBlocks(data, rank, weight, layout) : data;
      result = terms.blockProduct(seen, weight, stored, layout, dialect.roundsActivations);
    }
    if (typeOf(treated) !== weight.type) result = cast(result, weight.type);
    if (!node.is("Gemm")) return result;
    const [alpha, beta, addend] = [node.float("alpha") ?? 1, node.float("beta") ?? 1, node.inputs[2]];
    if (alpha !== 1) result = op("Mul", [result, terms.scalar(weight.type, alpha)]);
    if (!addend || beta === 0) return result;
    return op("Add", [result, beta === 1 ? addend : op("Mul", [addend, terms.scalar(weight.type, beta)])]);
  }

  /** A tied table holds the conditioned weight, so its rows are rotated back and divided by the smoothing. */
  private rows(treated: Treated, lookup: Reader, factors: Tensor | undefined): NewOutput {
    const { input, weight, rank = 0 } = lookup;
    const [type, layout] = [typeOf(treated), layoutIn(treated.layer, weight, treated.treatment, this.dialect)];
    let rows = this.terms.rows(input, rank, weight, storedFor(treated, lookup), layout);
    if (treated.conditioning.rotates) rows = this.terms.rotated(rows, type, rank + 1, weight.columns, true);
    if (factors) rows = op("Mul", [rows, factors]);
    return type === weight.type ? rows : cast(rows, weight.type);
  }
}

/** `DynamicQuantizeLinear` takes only float32. */
const typeOf = ({ layer, treatment }: Treated): FloatType =>
  treatment.form === "dynamic" ? "float" : layer.weights[0].type;

const storedFor = ({ layer, stored }: Treated, { weight }: Reader): TunedWeight =>
  required(stored[layer.weights.indexOf(weight)], "a weight's codes");
