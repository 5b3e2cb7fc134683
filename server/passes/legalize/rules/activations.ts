import { attribute } from "../../../ir/attribute";
import type { ElementType } from "../../../ir/element-type";
import { inputOf, offer } from "../../../rewrite/rule";
import { op, type Term } from "../../../rewrite/term";
import { type Fix, FLOATS, forTypes } from "../fix";
import { scalar } from "../terms";

const expandHardSigmoid: Fix = {
  id: "expand-hard-sigmoid",
  title: "Spell out each HardSigmoid and HardSwish",
  summary: "The target takes Mul, Add and Clip, but no HardSigmoid or HardSwish.",
  changes: "rounding",
  roots: ["HardSigmoid", "HardSwish"],
  match: (node, context) =>
    forTypes(FLOATS, inputOf(node), context, (type) => {
      const x = inputOf(node);
      const isSwish = node.is("HardSwish");
      const [alpha, beta] = [isSwish ? 1 / 6 : (node.float("alpha") ?? 0.2), node.float("beta") ?? 0.5];
      const line = op("Add", [op("Mul", [x, scalar(type, alpha)]), scalar(type, beta)]);
      const gate =
        context.opset >= 11
          ? op("Clip", [line, scalar(type, 0), scalar(type, 1)])
          : op("Clip", [line], attribute.float("min", 0), attribute.float("max", 1));
      return offer(`Spell out ${node.opType} with Mul, Add and Clip`, isSwish ? op("Mul", [x, gate]) : gate);
    }),
};

/** tanh(√(2/π) (y + 0.044715 y³)) for y = `stretch` x, which approximates erf(y / √2). */
function erfByTanh(x: Term, stretch: number, type: ElementType): Term {
  const linear = Math.sqrt(2 / Math.PI) * stretch;
  const square = op("Mul", [op("Mul", [x, x]), scalar(type, 0.044715 * linear * stretch ** 2)]);
  return op("Tanh", [op("Mul", [x, op("Add", [square, scalar(type, linear)])])]);
}

function gelu(x: Term, byTanh: boolean, type: ElementType): Term {
  const erf = byTanh ? erfByTanh(x, 1, type) : op("Erf", [op("Mul", [x, scalar(type, Math.SQRT1_2)])]);
  return op("Mul", [op("Mul", [x, scalar(type, 0.5)]), op("Add", [erf, scalar(type, 1)])]);
}

export const expandGelu: Fix = {
  id: "expand-gelu",
  title: "Spell out each Gelu",
  summary: "The target takes the operators of Gelu's formula, but no Gelu.",
  changes: "rounding",
  roots: ["Gelu"],
  match(node, context) {
    const byTanh = node.string("approximate") === "tanh";
    return forTypes(FLOATS, inputOf(node), context, (type) =>
      offer(`Spell out Gelu with ${byTanh ? "Tanh" : "Erf"}`, gelu(inputOf(node), byTanh, type)),
    );
  },
};

/** The rule applies only as a quick fix. */
const geluToTanh: Fix = {
  id: "gelu-to-tanh",
  title: "Approximate each Gelu and Erf with Tanh, which changes the numbers",
  summary: "The target takes Tanh, but no Erf. The approximation changes the numbers by up to 0.0005.",
  changes: "rounding",
  roots: ["Gelu", "Erf"],
  changesNumbers: true,
  match(node, context) {
    if (node.string("approximate") === "tanh") return undefined;
    const x = inputOf(node);
    return forTypes(FLOATS, x, context, (type) =>
      offer(
        `Approximate ${node.opType} with Tanh, which changes the numbers by up to 0.0005`,
        node.is("Erf") ? erfByTanh(x, Math.SQRT2, type) : gelu(x, true, type),
      ),
    );
  },
};

export const activationFixes = [expandHardSigmoid, expandGelu, geluToTanh];
