// What a target asks of a QDQ model, read from `precisions.static` in its definition.
import { elementInfo } from "../../../ir/element-type";
import { UserError } from "../../../ir/errors";
import type { Node } from "../../../ir/node";
import { printable } from "../../../ir/wording";
import type { StaticQuantization } from "../../../targets/definition";
import type { Target } from "../../../targets/target";

export type Bits = 8 | 16;
export type ActivationType = "uint8" | "int8" | "uint16" | "int16";

const TYPES: readonly ActivationType[] = ["uint8", "int8", "uint16", "int16"];

export class QdqRules {
  /** The widths of activations, the narrowest first. */
  readonly widths: readonly [Bits, ...Bits[]];
  readonly pairs: NonNullable<StaticQuantization["pairs"]>;
  readonly isSymmetric: boolean;
  /** Codes are symmetric in either type. In uint8 they lie around 128. */
  readonly weightType: "int8" | "uint8";
  readonly saturates: boolean;
  private readonly definition: StaticQuantization;
  private readonly types: readonly ActivationType[];

  constructor(readonly target: Target) {
    const definition = target.profile.precisions.static;
    const title = printable(target.title);
    if (!definition) throw new UserError(`${title} does not compute QDQ models in integers.`);
    this.definition = definition;
    this.pairs = definition.pairs ?? "every-operator";
    this.isSymmetric = definition.symmetric ?? false;
    const isUsable = (type: string): boolean => !this.isSymmetric || type.startsWith("int");
    this.types = definition.activations.flatMap((type) => TYPES.filter((each) => each === type && isUsable(each)));
    const [narrowest, ...wider] = ([8, 16] as const).filter((bits) => this.types.some(hasBits(bits)));
    const weightType = (["int8", "uint8"] as const).find((type) => definition.weights.includes(type) && isUsable(type));
    if (!narrowest || !weightType) {
      const signed = this.isSymmetric ? "signed " : "";
      throw new UserError(
        `Static quantization needs ${signed}weights of 8 bits and ${signed}activations of 8 or 16, ` +
          `and \`precisions.static\` of ${title} lists none.`,
      );
    }
    this.widths = [narrowest, ...wider];
    this.weightType = weightType;
    this.saturates = (definition.saturates ?? false) && weightType === "int8";
  }

  /** Whether the target is the provider that all others fall back to, whose own kernels can be run here. */
  get isCpu(): boolean {
    return this.target.definition.lacksFallback ?? false;
  }

  typeOf(bits: Bits): ActivationType {
    return this.types.find(hasBits(bits)) ?? "uint8";
  }

  /** The first opset whose Q and DQ take all that may be written. */
  get opset(): number {
    return this.widths.includes(16) ? 21 : 13;
  }

  /** The width at which a node that computes with `bits` reads one of its operands. */
  operandWidth(node: Node, index: number, bits: Bits): Bits {
    return this.definition.narrowsFactors && index === 1 && node.is("MatMul") ? this.widths[0] : bits;
  }

  hasIntegerKernel({ opType }: Node): boolean {
    return this.definition.operators?.includes(opType) ?? true;
  }

  /** Whether the operator is in one of the definition's lists. */
  lists(list: "perChannel" | "floatResults" | "sameScale" | "onIntegers", { opType }: Node): boolean {
    return this.definition[list]?.includes(opType) ?? false;
  }
}

const hasBits =
  (bits: Bits) =>
  (type: ActivationType): boolean =>
    elementInfo(type).bits === bits;
