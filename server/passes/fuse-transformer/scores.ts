// Recognizes attention by its meaning: Softmax(scale * Q K + bias) V, where any chain of nodes between the product and the
// Softmax is accepted that only scales the scores, or adds to them what does not depend on them.
import { sameShape } from "../../analysis/shapes";
import type { ElementType } from "../../ir/element-type";
import type { Node } from "../../ir/node";
import type { Value } from "../../ir/value";
import { quoted } from "../../ir/wording";
import type { Context } from "../../rewrite/context";
import { inputOf, outputOf, refuse, type Refusal } from "../../rewrite/rule";
import { fitsInto, fromFront, uniformValue } from "../../rewrite/rules/operands";
import { op, type Term } from "../../rewrite/term";
import { cast, LARGEST_FLOAT, scalar } from "../legalize/terms";
import { copiedFrom, scaledFrom } from "./operands";

export const scoreRefusals = {
  "attention-interrupted": "A node between attention's two products does more than scale, mask or add a bias.",
  "attention-softmax-axis": "The Softmax between two products does not run over the keys.",
  "attention-mask-fill": "A mask replaces scores with a number that is too close to them to be added instead.",
};
export type ScoreRefusal = Refusal<keyof typeof scoreRefusals>;

/** A node on the way from the product to the Softmax, and which of its inputs holds the scores. */
interface Step {
  readonly node: Node;
  readonly index: number;
}

export interface Scores {
  /** The product of queries and keys. */
  readonly product: Node;
  readonly steps: readonly Step[];
  readonly softmax: Node;
  /** Whether a row of NaN becomes zeros. PyTorch writes that for rows that a boolean mask hides entirely. */
  readonly zeroesHiddenRows: boolean;
  /** All of these, and the nodes between the Softmax and the product with the values. */
  readonly nodes: readonly Node[];
}

const LONGEST_CHAIN = 10;
/** So many nodes may stand in the way, for a pattern to count as a near miss. */
const MOST_OBSTACLES = 4;

const scoreInputs: Readonly<Record<string, readonly number[]>> = {
  Add: [0, 1],
  Max: [0, 1],
  Mul: [0, 1],
  Where: [1, 2],
};

/** The shortest way back from `value` to a standard operator of this type, through nodes that keep or mix elements. */
function wayBack(value: Value, opType: string, longest: number, context: Context): [Node, ...Step[]] | undefined {
  const seen = new Set([value]);
  const ways: { value: Value; steps: Step[] }[] = [{ value, steps: [] }];
  for (const { value: reached, steps } of ways) {
    const node = reached.producer;
    if (node?.graph !== context.graph || !context.isPlain(node)) continue;
    if (node.is(opType)) return [node, ...steps];
    if (steps.length >= longest || /MatMul|Gemm|Conv|Softmax|Norm|Gather|Shape|Attention/.test(node.opType)) continue;
    for (const index of scoreInputs[node.opType] ?? [0]) {
      const input = node.inputs[index];
      if (!input || seen.has(input)) continue;
      seen.add(input);
      ways.push({ value: input, steps: [{ node, index }, ...steps] });
    }
  }
  return undefined;
}

function interruptedAt(node: Node): ScoreRefusal {
  const message = `Attention does not fuse, because no fused operator has the ${quoted(node.opType)} node ${quoted(node.label)} between its products.`;
  return refuse("attention-interrupted", node, message);
}

/** The IsNaN of `Where(IsNaN(x), 0, x)`. */
function testOfGuard({ node, index }: Step, context: Context): Node | undefined {
  const test = node.is("Where") && index === 2 ? context.producer(inputOf(node), "IsNaN") : undefined;
  const [fill, data] = [inputOf(node, 1), inputOf(node, index)];
  return test?.inputs[0] === data && uniformValue(fill, context) === 0 && fitsInto(fill, data, context)
    ? test
    : undefined;
}

/** Models in float16 often take the Softmax in float32, as the fused kernels do too. */
function isFloatCast(node: Node, context: Context): boolean {
  const types = [inputOf(node), outputOf(node)].map((value) => context.elementType(value));
  return node.is("Cast") && types.every((type) => type === "float" || type === "float16");
}

const isCopy = (node: Node, context: Context): boolean =>
  isFloatCast(node, context) || copiedFrom(outputOf(node), context) !== undefined;

/** `weights` is the first operand of the product with the values. */
export function scoresBehind(weights: Value, context: Context): Scores | ScoreRefusal | undefined {
  const [softmax, ...after] = wayBack(weights, "Softmax", MOST_OBSTACLES, context) ?? [];
  const [product, ...steps] = (softmax && wayBack(inputOf(softmax), "MatMul", LONGEST_CHAIN, context)) ?? [];
  // With a stored weight on its right, the product is a classifier or a router.
  if (!softmax || !product || context.constant(inputOf(product, 1))) return undefined;
  const rank = context.rank(inputOf(softmax));
  const axis = softmax.int("axis") ?? (context.opset < 13 ? 1 : -1);
  if (axis !== -1 && (rank === undefined || fromFront(axis, rank) !== rank - 1)) {
    const message = `Attention does not fuse, because ${quoted(softmax.label)} runs over axis ${axis} and not over the keys.`;
    return refuse("attention-softmax-axis", softmax, message);
  }
  const tests = after.flatMap((step) => (step.node.is("Where") ? (testOfGuard(step, context) ?? []) : []));
  const obstacle = after.find(({ node }) => !isCopy(node, context) && !tests.some((test) => feeds(test, node)));
  if (obstacle) return interruptedAt(obstacle.node);
  const nodes = [product, ...steps.map(({ node }) => node), softmax, ...tests, ...after.map(({ node }) => node)];
  return { product, steps, softmax, zeroesHiddenRows: tests.length > 0, nodes };
}

const feeds = (first: Node, second: Node): boolean => second.inputs[0] === first.outputs[0];

/** The Softmax reads `scale * product + bias`. */
export interface Affine {
  readonly scale: number;
  /** In the product's element type. It broadcasts against the product. */
  readonly bias: Term | undefined;
  /** The values that went into the bias, each of which broadcasts against the product. */
  readonly sources: readonly Value[];
  /** Whether the bias has the product's whole shape. */
  readonly isWhole: boolean;
}

/** In float32, adding a score to a number below this changes nothing, so adding it is the same as replacing the score. */
const ABSORBING = -1e30;
/** The Softmax of a number below this is 0 beside any real score. */
const HIDING = -1e8;

/**
 * Runs the chain on scores of zero, which leaves the bias. `productShape` is needed where the chain reshapes the scores,
 * as Swin does to add each window's mask.
 */
export function affineOf(
  { product, steps, softmax }: Scores,
  productShape: () => Term,
  context: Context,
): Affine | ScoreRefusal {
  const typeOf = (value: Value): ElementType => context.elementType(value) ?? "float";
  let [scale, isWhole] = [1, false];
  let bias: Term | undefined;
  const sources: Value[] = [];
  for (const [at, { node, index }] of steps.entries()) {
    const scores = inputOf(node, index);
    const zero = scalar(typeOf(scores), 0);
    const others = node.inputs.flatMap((input, place) => (input && place !== index ? input : []));
    const again = (term: Term): Term =>
      op(
        node.opType,
        node.inputs.map((input, place) => (place === index ? term : input)),
        ...node.attributes,
      );
    const scaled = scaledFrom(outputOf(node), context);
    if (others.includes(scores)) return interruptedAt(node);
    if (scaled?.source === scores || isCopy(node, context)) {
      scale *= scaled?.factor ?? 1;
      bias &&= again(bias);
      continue;
    }
    if (node.is("Reshape") && sameShape(context.shape(outputOf(product)), context.shape(inputOf(softmax)))) {
      bias = again(isWhole && bias ? bias : op("Expand", [bias ?? zero, productShape()]));
      isWhole = true;
      continue;
    }
    const last = others.at(-1);
    const fill = (last && uniformValue(last, context)) ?? NaN;
    const isAbsorbing = fill === -Infinity || fill <= ABSORBING;
    if (node.is("Add") || node.is("Sub")) bias = bias || node.is("Sub") ? again(bias ?? zero) : last;
    else if ((node.is("Where") || node.is("Max")) && isAbsorbing && others.length === node.inputs.length - 1) {
      if (node.is("Max") && others.length > 1) return interruptedAt(node);
      bias = again(bias ?? zero);
    } else if (node.is("Where") && last && fill < 0) {
      // A lower fill gives the same Softmax, unless other numbers of that size meet it. Only the sum would tell them apart.
      const isAlone = !bias && steps.slice(at + 1).every((step) => isCopy(step.node, context));
      if (fill > HIDING || !isAlone || !fitsInto(last, inputOf(node), context)) {
        const message = `Attention does not fuse, because ${quoted(node.label)} replaces scores with ${fill}, and adding that would change rows that are all masked.`;
        return refuse("attention-mask-fill", node, message, "Add the mask to the scores, or fill with -infinity.");
      }
      bias = op("Where", [
        inputOf(node),
        ...[1, 2].map((place) => (place === index ? zero : scalar("float", -LARGEST_FLOAT))),
      ]);
    } else return interruptedAt(node);
    sources.push(...others);
  }
  const type = typeOf(outputOf(product));
  return { scale, bias: bias && typeOf(inputOf(softmax)) !== type ? cast(bias, type) : bias, sources, isWhole };
}
