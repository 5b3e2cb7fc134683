// The hazards of float16 that the graph alone shows. A CPU computes float16 in float32, so running there shows none.
import { shapesAtDefaultSizes } from "../../../analysis/default-sizes";
import { literalOf } from "../../../analysis/literals";
import type { Shapes } from "../../../analysis/shapes";
import type { Model } from "../../../ir/model";
import type { Node } from "../../../ir/node";
import type { Value } from "../../../ir/value";
import { allNodes } from "../../../ir/walk";
import { grouped, quoted } from "../../../ir/wording";
import { ifReadable } from "../../../ops/shapes/constants";
import { MASK_FILL, maskFillAt } from "../../../rewrite/rules/mask-fills";
import { coordinateArithmetic, epsilonGuards, needsOwnPrecision, positionArithmetic } from "../fragile";
import { magnitudeText, MASK_LIMIT } from "../objections";
import { compares, isProduct, oneOf, onlyMoves } from "../operators";
import { isMean, isTotal, sumsSquares, termsOf } from "../sums";
import { LARGEST_FLOAT16, SMALLEST_NORMAL_FLOAT16 } from "../tensors";
import type { Code } from "./codes";

/** One place where float16 may go wrong. */
export interface Hazard {
  readonly code: Code;
  readonly node: Node;
  readonly message: string;
  /** The nodes that must compute in float32 to remove it. */
  readonly cure: readonly Node[];
}

/** A sum of ones stops growing at half of this, and a sum of numbers from 16 up overflows. */
const MANY_TERMS = 4096;
/** A greater constant under a root is part of a formula, and no epsilon. */
const LARGEST_EPSILON = 0.1;
/** A larger constant is a weight, which is not read. */
const MAX_ELEMENTS_READ = 4096;
/** onnxconverter-common clamps magnitudes to this, and ONNX Runtime's converter to float16's own ends. */
const COMMON_CLAMP = 10_000;
const SMALLEST_CLAMP = 2 ** -23;

const END = grouped(LARGEST_FLOAT16);
const scales = oneOf("Mul Div");
const takesBounds = oneOf("Clip Min Max");
const squares = (node: Node): boolean => node.is("Pow") || (node.is("Mul") && node.inputs[0] === node.inputs[1]);

export class KnownHazards {
  private readonly nodes: readonly Node[];
  private readonly masks = new Set<Value | undefined>();

  constructor(
    private readonly model: Model,
    private readonly shapes: Shapes,
  ) {
    this.nodes = allNodes(model);
    for (const node of this.nodes)
      for (const value of maskFillAt(model, node, MASK_FILL)?.carriers ?? []) this.masks.add(value);
  }

  all(): Hazard[] {
    return [...this.guards(), ...this.maskFills(), ...this.longSums(), ...this.positions(), ...this.constants()];
  }

  private readonly isHalf = (value: Value | undefined): boolean =>
    value !== undefined && this.shapes.elementTypeOf(value) === "float16";

  private readonly computesInHalf = (node: Node): boolean => this.isHalf(node.outputs[0]) && !node.is("Cast");

  private *guards(): Iterable<Hazard> {
    for (const { epsilon, floor, nodes } of epsilonGuards(this.model, LARGEST_EPSILON, 0)) {
      const cure = [...nodes].filter(this.computesInHalf);
      const reduction = cure.find((node) => isMean(node) || isTotal(node) || sumsSquares(node));
      const source = reduction?.inputs[0]?.producer;
      const square = reduction && (sumsSquares(reduction) ? reduction : source && squares(source) && source);
      if (square) {
        const message = `A normalization squares its input in float16, at ${quoted(square.label)}. One element of 256 or more overflows, and a GPU then gives zeros.`;
        yield { code: "float16-spelled-out-norm", node: square, message, cure };
      }
      if (!cure.includes(floor)) continue;
      if (epsilon === 0 && floor.is("Add")) {
        const message = `The epsilon that ${quoted(floor.label)} adds is 0 in float16, so the division after it can give NaN.`;
        yield { code: "float16-damaged-constant", node: floor, message, cure: [] };
      } else if (!square && epsilon > 0 && epsilon < SMALLEST_NORMAL_FLOAT16) {
        const message = `${quoted(floor.label)} keeps a divisor from 0 with ${magnitudeText(epsilon)}, and some devices take a float16 below ${magnitudeText(SMALLEST_NORMAL_FLOAT16)} for 0.`;
        yield { code: "float16-tiny-epsilon", node: floor, message, cure };
      }
    }
  }

  private *maskFills(): Iterable<Hazard> {
    for (const node of this.nodes) {
      const mask = maskFillAt(this.model, node, MASK_LIMIT);
      const carriers = [...(mask?.carriers ?? [])].filter(this.isHalf);
      if (!mask || carriers.length === 0) continue;
      const size = Math.abs(mask.fill);
      const isAdded =
        carriers.some(({ producer }) => producer?.is("Add")) || mask.ends.some((end) => !end.is("Softmax"));
      const lead = `${quoted(node.label)} fills an attention mask with`;
      let message: string | undefined;
      if (size > LARGEST_FLOAT16 && Number.isFinite(size))
        message = `${lead} -${magnitudeText(size)}, which is infinite in float16. A row that is wholly masked gives NaN.`;
      else if (Number.isFinite(size) && isAdded)
        message = `${lead} -${grouped(size)}, which overflows float16 once a score is added. A row that is wholly masked gives zeros or NaN.`;
      else if (!Number.isFinite(size) && node.is("Mul")) message = `${lead} infinity, and 0 times that is NaN.`;
      if (message) yield { code: "float16-mask-fill", node, message, cure: [] };
    }
  }

  private *longSums(): Iterable<Hazard> {
    const { shapes: sized } = shapesAtDefaultSizes(this.model, {});
    for (const node of this.nodes) {
      const isReduction = isMean(node) || sumsSquares(node) || (isTotal(node) && !node.is("CumSum"));
      const terms = (isReduction || isProduct(node)) && this.computesInHalf(node) ? termsOf(sized, node) : 0;
      if (terms < MANY_TERMS) continue;
      const lead = `${quoted(node.label)} adds up ${grouped(Math.round(terms))} terms in float16`;
      const average = magnitudeText(LARGEST_FLOAT16 / terms);
      yield isReduction
        ? {
            code: "float16-long-sum",
            node,
            message: `${lead}, which overflows if they average ${average}.`,
            cure: [node],
          }
        : { code: "float16-long-product", node, message: `${lead}, so a GPU may lose the later ones.`, cure: [node] };
    }
  }

  private *positions(): Iterable<Hazard> {
    const { model, shapes } = this;
    const coordinates = coordinateArithmetic(model, shapes);
    for (const node of new Set([...positionArithmetic(model, shapes), ...coordinates.keys()])) {
      if (!this.computesInHalf(node) || onlyMoves(node) || !needsOwnPrecision(model, node)) continue;
      const user = coordinates.get(node);
      const what = !user
        ? "with sizes or positions"
        : user === node
          ? "with coordinates"
          : `coordinates for ${quoted(user.opType)}`;
      const message = `${quoted(node.label)} computes ${what} in float16, which has whole numbers only up to 2,048.`;
      yield { code: "float16-positions", node, message, cure: [node] };
    }
  }

  private *constants(): Iterable<Hazard> {
    for (const node of this.nodes) {
      if (takesBounds(node) || compares(node) || onlyMoves(node) || this.masks.has(node.outputs[0])) continue;
      for (const input of node.inputs) {
        const tensor = input && literalOf(this.model, input);
        if (!input || tensor?.elementType !== "float16" || tensor.elementCount > MAX_ELEMENTS_READ) continue;
        const damage = damageOf(node, (ifReadable(() => tensor.numbers()) ?? []).map(Math.abs));
        const message = `The constant ${quoted(input.name)} of ${quoted(node.label)} ${damage}.`;
        if (damage) yield { code: "float16-damaged-constant", node, message, cure: [] };
      }
    }
  }
}

/** What seems to have happened to a constant with these magnitudes, as the rest of a sentence. */
function damageOf(reader: Node, magnitudes: readonly number[]): string | undefined {
  const largest = magnitudes.reduce((most, each) => Math.max(most, each), 0);
  if (largest === LARGEST_FLOAT16) return `reaches ${END}, where float16 ends, so it was probably clamped`;
  const isPlateau =
    magnitudes.filter((each) => each === largest).length > 1 && magnitudes.some((each) => each < largest);
  if (largest === COMMON_CLAMP && isPlateau) return `stops at ${grouped(COMMON_CLAMP)}, so it was probably clamped`;
  if (!scales(reader) || magnitudes.length !== 1) return undefined;
  if (largest === Infinity) return "is infinite, so it was probably too large for float16";
  if (largest === 0 && reader.is("Div")) return "is 0, so it was probably too small for float16";
  const isClamped = largest > 0 && largest <= SMALLEST_CLAMP;
  return isClamped ? `is ${magnitudeText(largest)}, where float16 ends, so it was probably clamped` : undefined;
}
