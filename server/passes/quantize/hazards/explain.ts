// Why a quantized model is slow or wrong on a target.
import { currentShapes } from "../../../analysis/current-shapes";
import { storedTensor } from "../../../analysis/literals";
import type { Model } from "../../../ir/model";
import { type Node, operatorName } from "../../../ir/node";
import type { Value } from "../../../ir/value";
import { allNodes } from "../../../ir/walk";
import { grouped, printable, quoted } from "../../../ir/wording";
import { ifReadable } from "../../../ops/shapes/constants";
import type { Target } from "../../../targets/target";
import { isDequantize, isQuantize } from "../../../targets/units";
import { isWeight } from "../../float16/tensors";
import { LARGEST_PAIR } from "../numerics/grid";
import type { HazardCode } from "./codes";
import { Fusion, isWeighted } from "./fusion";
import { INTEGER_WEIGHTS, saturatingPair } from "./saturation";

export interface Hazard {
  readonly code: HazardCode;
  /** Hazards with one code and one cause become one finding. */
  readonly cause: string;
  readonly node: Node;
  readonly message: string;
  readonly note?: string;
  readonly isMild?: boolean;
}

/** An obstacle without the names that it quotes, which differ from layer to layer. */
const causeOf = (obstacle: string): string => obstacle.replace(/`[^`]*`/g, "");

export class Explainer {
  private readonly fusion: Fusion | undefined;
  private readonly title: string;

  constructor(
    private readonly model: Model,
    private readonly target: Target,
  ) {
    const rules = target.profile.precisions.static;
    this.fusion = rules && new Fusion(model, currentShapes(model), rules);
    this.title = printable(target.title);
  }

  hazards(): Hazard[] {
    return allNodes(this.model).flatMap((node) =>
      [
        this.layer(node),
        this.pair(node),
        this.table(node),
        this.scaling(node),
        this.convInteger(node),
        this.saturation(node),
      ].filter((hazard) => hazard !== undefined),
    );
  }

  private layer(node: Node): Hazard | undefined {
    const { fusion, title } = this;
    if (!fusion || !isWeighted(node)) return undefined;
    const [input, weight] = node.inputs.map((value) => fusion.sourceOf(value));
    const [data, direct] = [weight?.inputs[0], node.inputs[1]?.producer === weight];
    if (!data || !storedTensor(data)) return undefined;
    // A product with only its weight quantized has a kernel of its own, if it reads that weight as it is stored.
    const isProduct = node.is("MatMul") || (node.is("Gemm") && !node.int("transB"));
    const obstacle = !input && isProduct && direct ? undefined : fusion.obstacleTo(node);
    if (obstacle === undefined) return undefined;
    return {
      code: "quantized-layer-not-fused",
      cause: causeOf(obstacle),
      node,
      message: `${title} runs ${quoted(node.label)} in float, because ${obstacle}.`,
      note: "Its weight is dequantized on every run, so it is slower than it was before it was quantized.",
    };
  }

  private pair(node: Node): Hazard | undefined {
    const { fusion, title, target } = this;
    const [[input], [stored]] = [node.inputs, node.outputs];
    const readers = stored?.readers ?? [];
    if (!isQuantize(node) || !input || storedTensor(input) || stored?.isOutput) return undefined;
    if (readers.length === 0 || !readers.every(isDequantize)) return undefined;
    const lead = `The Q/DQ pair after ${quoted(input.name)} only costs time and accuracy`;
    const hazard = { code: "quantized-pair-not-fused", cause: "", node } as const;
    if (!fusion) return { ...hazard, message: `${lead}: ${title} computes no QDQ model in integers.` };
    // Closed code decides what else such a target fuses.
    if (target.profile.precisions.static?.pairs === "weighted-inputs") return undefined;
    const after = readers.flatMap(({ outputs }) => fusion.readersOf(outputs[0]));
    const neighbours = [...after, fusion.ownerOf(node) ?? []].flat().filter((each) => !isQuantize(each));
    // A pair at a layer with a quantized weight is explained there.
    if (neighbours.some((each) => !fusion.obstacleTo(each) || this.layer(each))) return undefined;
    const reasons = neighbours
      .slice(-2)
      .map((each) => `${quoted(each.label)} runs in float, because ${fusion.obstacleTo(each) ?? ""}.`);
    return { ...hazard, message: `${lead} on ${title}.`, note: reasons.join(" ") || undefined };
  }

  private table(node: Node): Hazard | undefined {
    const source = node.is("Gather") ? node.inputs[0]?.producer : undefined;
    const data = isDequantize(source) ? source?.inputs[0] : undefined;
    if (!data || !isWeight(storedTensor(data)) || !this.target.profile.precisions.dynamic) return undefined;
    if (!this.fusion?.obstacleTo(node)) return undefined;
    return {
      code: "quantized-layer-not-fused",
      cause: "table",
      node,
      message: `All of the table ${quoted(data.name)} is dequantized on every run, before ${quoted(node.label)} takes some rows.`,
      note: "Gather the integers first, and dequantize the result.",
    };
  }

  /** The runtime fuses a dynamic product only if the two scales are multiplied with each other first. */
  private scaling(node: Node): Hazard | undefined {
    const isDynamic = node.is("MatMulInteger") && node.inputs[0]?.producer?.is("DynamicQuantizeLinear");
    const cast = isDynamic && this.target.profile.precisions.dynamic ? node.outputs[0]?.readers[0] : undefined;
    const product = cast?.is("Cast") ? cast.outputs[0]?.readers[0] : undefined;
    if (!product?.is("Mul") || product.inputs.some((input) => input?.producer?.is("Mul"))) return undefined;
    return {
      code: "quantized-layer-not-fused",
      cause: "scales",
      node,
      message: `${this.title} does not fuse ${quoted(node.label)} with its scales, because they are applied one after the other.`,
      note: "Multiply the two scales with each other first.",
    };
  }

  private convInteger(node: Node): Hazard | undefined {
    if (!node.is("ConvInteger")) return undefined;
    const [, weight] = node.inputs;
    const isSigned = weight !== undefined && currentShapes(this.model).elementTypeOf(weight) === "int8";
    return {
      code: "conv-integer-is-slow",
      cause: String(isSigned),
      node,
      message: `${quoted(node.label)} is a ConvInteger, ${isSigned ? "which with int8 weights is several times slower than float" : "which gains little over float"}.`,
      note: "ONNX Runtime has no tuned kernel for it.",
      isMild: !isSigned,
    };
  }

  private saturation(node: Node): Hazard | undefined {
    // A target without a Python provider runs in a browser, and WebAssembly does not saturate.
    const value = this.target.profile.session.python === false ? undefined : this.integerWeightOf(node);
    const weight = value && storedTensor(value);
    const pair = weight && ifReadable(() => saturatingPair(node, weight));
    if (!pair) return undefined;
    return {
      code: "int8-weights-can-saturate",
      cause: "",
      node,
      message: `${quoted(node.label)} can give wrong sums on an x86 processor without VNNI.`,
      note:
        `Its weight ${quoted(value.name)} has ${pair.join(" next to ")}. Such a processor adds the products of two neighbours ` +
        `in 16 bits, which holds ${grouped(LARGEST_PAIR)} times the largest activation.`,
    };
  }

  private integerWeightOf(node: Node): Value | undefined {
    const index = INTEGER_WEIGHTS.get(operatorName(node));
    // Accelerators leave these operators to the CPU.
    if (index !== undefined) return node.inputs[index];
    const source =
      isWeighted(node) && this.target.profile.precisions.static?.saturates ? node.inputs[1]?.producer : undefined;
    return isDequantize(source) && this.fusion && !this.fusion.obstacleTo(node) ? source?.inputs[0] : undefined;
  }
}
