// The ways to lower a model's precision that make sense on a target.
import type { Model } from "../../ir/model";
import { percent } from "../../ir/wording";
import type { Budget } from "../../measure/verify/report";
import type { Target } from "../../targets/target";
import { chooseScheme, convolutionShare } from "../quantize/choose";
import { schemesOf } from "../quantize/scheme";
import type { PassStep } from "../recipes/recipe";
import type { TuneChoices } from "./options";
import type { Row } from "./result";

/** Where `dynamic` is there too, `static` is the more accurate and the faster one only on convolutions. */
const LEAST_CONVOLUTION_SHARE = 0.1;
/** Weights that float16 is to follow must be this many dB better than the budget, since the errors add up. */
const FLOAT16_RESERVE = 3;

export interface Lowering extends Pick<Row, "id" | "title" | "bits"> {
  readonly steps: readonly PassStep[];
  /**
   * How to learn its best case before its search: by rounding every layer to the nearest codes, or as half the size at
   * the same speed. Without it, the search always runs.
   */
  readonly trial?: { readonly scheme: "dynamic" | "weights"; readonly bits: 4 | 8 } | "halved" | undefined;
  /** Why it is not worth a try. */
  readonly objection?: string | undefined;
}

interface Situation extends Pick<TuneChoices, "prefer" | "dims"> {
  readonly model: Model;
  readonly target: Target;
  readonly budget: Budget;
  readonly isTimed: boolean;
}

const FLOAT16: Lowering = { id: "float16", title: "float16", bits: 16, steps: [{ pass: "float16" }] };

const FLOAT16_WEIGHTS: Lowering = {
  id: "float16-weights",
  title: "float16 weights",
  bits: 32,
  steps: [{ pass: "float16", options: { weightsOnly: true } }],
  trial: "halved",
};

const DYNAMIC: Lowering = {
  id: "dynamic",
  title: "Dynamic int8",
  bits: 8,
  steps: [{ pass: "quantize", options: { scheme: "dynamic" } }],
  trial: { scheme: "dynamic", bits: 8 },
};

const STATIC: Lowering = {
  id: "static",
  title: "Static int8",
  bits: 8,
  steps: [{ pass: "quantize", options: { scheme: "static" } }],
};

/** The likeliest winner comes first, so that the others' best cases can be held against it. */
export function loweringsFor(situation: Situation): Lowering[] {
  const hasFloat16 = situation.target.definition.precisions?.floats?.includes("float16") ?? false;
  const weights = weightLowerings(situation);
  const fewest = weights.slice(0, 1);
  return hasFloat16
    ? [...integerLowerings(situation), FLOAT16, ...fewest.map((each) => thenFloat16(each, situation)), ...weights]
    : [...integerLowerings(situation), ...weights, FLOAT16_WEIGHTS];
}

function integerLowerings({ model, target, dims }: Situation): Lowering[] {
  const { dynamic, static: isStatic } = target.definition.precisions ?? {};
  if (!dynamic || !isStatic) return [...(dynamic ? [DYNAMIC] : []), ...(isStatic ? [STATIC] : [])];
  if (chooseScheme(model, target, { scheme: "auto", bits: undefined, dims }) === "static") return [STATIC, DYNAMIC];
  const share = convolutionShare(model, { dims });
  const objection = `It beats dynamic int8 only on convolutions, and those do ${percent(share)} of the arithmetic.`;
  return [
    { ...DYNAMIC, trial: undefined },
    { ...STATIC, ...(share < LEAST_CONVOLUTION_SHARE && { objection }) },
  ];
}

function weightLowerings({ target, prefer, isTimed }: Situation): Lowering[] {
  if (!schemesOf(target).includes("weights")) return [];
  const fast = target.definition.precisions?.weights;
  const isTooSlow = !fast && !isTimed && prefer === "speed";
  return ([4, 8] as const)
    .filter((bits) => fast?.bits.includes(bits) ?? true)
    .map((bits) => ({
      id: `weights-${bits}`,
      title: `${bits}-bit weights`,
      bits: 32,
      steps: [{ pass: "quantize", options: { scheme: "weights", bits } }],
      trial: { scheme: "weights", bits },
      ...(isTooSlow && { objection: `${target.title} runs them more slowly than float.` }),
    }));
}

function thenFloat16({ id, title, steps, objection }: Lowering, { budget }: Situation): Lowering {
  const { minSqnr, minTop1, scores = [] } = budget;
  // A stated top-1 holds for every output of a model that has no scores, which the default one does not.
  const stricter = minSqnr !== undefined && {
    minSqnr: minSqnr + FLOAT16_RESERVE,
    ...(scores.length > 0 && minTop1 !== undefined && { minTop1 }),
  };
  return {
    objection,
    id: `${id}-float16`,
    title: `${title} and float16`,
    bits: 16,
    steps: [...steps.map((step) => ({ ...step, options: { ...step.options, ...stricter } })), ...FLOAT16.steps],
  };
}
