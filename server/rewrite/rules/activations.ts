import { attribute, type Attribute } from "../../ir/attribute";
import type { Node } from "../../ir/node";
import type { Context } from "../context";
import { defineRule, offer, outputOf, type Rule } from "../rule";
import { op } from "../term";
import { centred } from "./normalizations";
import { operandOrders } from "./operands";
import { call, either, matchesOf, named, near, type Pattern, scaledProduct, times } from "./patterns";

const x = named("x");

interface Form {
  readonly pattern: Pattern;
  readonly attributes?: readonly Attribute[];
}

/** Whether no constant of the pattern adds axes by broadcasting. */
function keepsRank(nodes: readonly Node[], rank: number | undefined, context: Context): boolean {
  return nodes.every(({ inputs }) =>
    inputs.every((input) => (context.constant(input)?.dims.length ?? 0) <= (rank ?? 0)),
  );
}

/** ONNX Runtime has no kernels for these operators in double precision. */
const activationTypes = new Set(["float", "float16"]);

function activationRule(id: string, opType: string, forms: readonly Form[]): Rule {
  return defineRule({
    id,
    title: `Fuse each decomposed ${opType}`,
    summary: `Several nodes spell out ${opType}.`,
    changes: "rounding",
    roots: ["Mul", "Div"],
    forms: opType,
    match(node, context) {
      if (!activationTypes.has(context.elementType(outputOf(node)) ?? "")) return undefined;
      for (const { pattern, attributes = [] } of forms) {
        for (const { values, nodes } of matchesOf(pattern, outputOf(node), context)) {
          if (!keepsRank(nodes, context.rank(values.x), context)) continue;
          return offer(`Fuse ${nodes.length} nodes into ${opType}`, op(opType, [values.x], ...attributes), {
            absorbs: nodes,
          });
        }
      }
      return undefined;
    },
  });
}

const onePlus = (pattern: Pattern): Pattern => call("Add", pattern, near(1));
const cube = either(call("Pow", x, near(3)), call("Mul", call("Mul", x, x), x));
const tanhArgument = times(call("Add", x, times(cube, 0.044715)), Math.sqrt(2 / Math.PI));

/**
 * x / 2 * (1 + erf(x / √2)), or its approximation by tanh. The rule takes the exact form and the one with Tanh. It
 * needs opset 20, and leaves doubles alone.
 */
const fuseGelu = activationRule("fuse-gelu", "Gelu", [
  { pattern: scaledProduct(x, onePlus(call("Erf", times(x, Math.SQRT1_2))), 0.5) },
  {
    pattern: scaledProduct(x, onePlus(call("Tanh", tanhArgument)), 0.5),
    attributes: [attribute.string("approximate", "tanh")],
  },
]);

/** `pattern`, for a node that also passes `test`. */
const where =
  (pattern: Pattern, test: (node: Node, context: Context) => boolean): Pattern =>
  (value, bound, context) =>
    pattern(value, bound, context).filter(() => value.producer && test(value.producer, context));

function isRelu6(clip: Node, context: Context): boolean {
  const bound = (name: string, index: number): number | undefined =>
    context.opset < 11 ? clip.float(name) : context.scalar(clip.inputs[index]);
  return bound("min", 1) === 0 && bound("max", 2) === 6;
}

const shiftedRelu6 = where(call("Clip", call("Add", x, near(3))), isRelu6);
const hardSigmoid = where(
  call("HardSigmoid", x),
  (node) => Math.abs((node.float("alpha") ?? 0.2) - 1 / 6) < 1e-7 && (node.float("beta") ?? 0.5) === 0.5,
);

/** x * clip(x + 3, 0, 6) / 6. The rule needs opset 14, and leaves doubles alone. */
const fuseHardSwish = activationRule("fuse-hard-swish", "HardSwish", [
  { pattern: either(call("Mul", x, hardSigmoid), scaledProduct(x, shiftedRelu6, 1 / 6)) },
]);

const fuseHardSigmoid = activationRule("fuse-hard-sigmoid", "HardSigmoid", [
  { pattern: times(shiftedRelu6, 1 / 6), attributes: [attribute.float("alpha", 1 / 6)] },
]);

/** The rule needs opset 18, and leaves doubles alone. */
const fuseMish = activationRule("fuse-mish", "Mish", [{ pattern: call("Mul", x, call("Tanh", call("Softplus", x))) }]);

/**
 * y * (1 / √x) = y / √x, the form in which runtimes recognize a normalization. A centred y stays, or ONNX Runtime
 * would go on to form a LayerNormalization that loses the variance.
 */
const fuseReciprocal = defineRule({
  id: "fuse-reciprocal",
  title: "Divide instead of multiplying by a reciprocal",
  summary: "A value is multiplied by the reciprocal of a square root.",
  changes: "rounding",
  roots: ["Mul"],
  match(node, context) {
    for (const [value, other] of operandOrders(node)) {
      const root = context.producer(other, "Reciprocal")?.inputs[0];
      if (!context.producer(root, "Sqrt") || !context.isPrivate(other)) continue;
      if (matchesOf(centred, value, context).length === 0) return offer("Divide instead", op("Div", [value, root]));
    }
    return undefined;
  },
});

export const activationRules = [fuseGelu, fuseHardSwish, fuseHardSigmoid, fuseMish, fuseReciprocal];
