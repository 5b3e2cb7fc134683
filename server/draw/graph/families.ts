import type { Node } from "../../ir/node";
import type { Hue } from "./palette";

interface Family {
  readonly label: string;
  readonly hue: Hue;
  readonly members: RegExp;
}

/** The most telling first. Colour only repeats what the operator's name says. */
export const families: readonly Family[] = [
  {
    label: "Matrix, convolution",
    hue: "blue",
    members: /^(QLinear|Fused)?(Conv|MatMul|Gemm)|Attention|^(LSTM|GRU|RNN|Einsum)$/,
  },
  { label: "Control, selection", hue: "red", members: /^(If|Loop|Scan|NonMaxSuppression|TopK|NonZero)$/ },
  { label: "Activation", hue: "orange", members: /(elu|Elu|Sigmoid|Tanh|Softmax|Softplus|Swish|Mish|Erf)$|^Clip$/ },
  { label: "Normalization", hue: "green", members: /Normalization$|^LRN$/ },
  { label: "Pooling, resizing", hue: "purple", members: /Pool$|^Reduce|^(Resize|Upsample|RoiAlign|GridSample)$/ },
];

const MOVEMENT = /^(Reshape|Transpose|Squeeze|Unsqueeze|Cast|CastLike|Identity|Expand|Flatten|Constant.*)$/;
const known = new Map<string, Family | undefined>();

export function familyOf({ opType }: Node): Family | undefined {
  if (!known.has(opType))
    known.set(
      opType,
      families.find(({ members }) => members.test(opType)),
    );
  return known.get(opType);
}

/** Higher for an operator that says more about what a group does. */
export function weightOf(node: Node): number {
  const family = familyOf(node);
  if (family) return families.length - families.indexOf(family);
  return MOVEMENT.test(node.opType) ? -1 : 0;
}
