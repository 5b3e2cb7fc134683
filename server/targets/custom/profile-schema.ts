// The part of a custom target's format in which it speaks of itself: its checks, its strengths and its session.
import * as v from "valibot";
import { checkMethods, floatTypes, pairPlacements, weightForms } from "../definition";
import {
  byKind,
  choice,
  elementType,
  field,
  integer,
  listOf,
  named,
  nonEmptyListOf,
  objectOf,
  requiredField,
  text,
  truth,
} from "./values";

const agreement = named(
  "agreement",
  v.pipe(
    objectOf({
      agreeing: requiredField(integer(0), "How many verdicts were the same as the back end's."),
      compared: requiredField(integer(1), "How many verdicts were compared."),
    }),
    v.check(({ agreeing, compared }) => agreeing <= compared, "`agreeing` is above `compared`."),
  ),
);

const checked = objectOf({
  method: requiredField(choice("method", checkMethods), "Whether sources were read, or the real back end was asked."),
  against: requiredField(text, "What was read or asked, with its version."),
  nodes: field(agreement, "The agreement on the nodes of whole models."),
  cases: field(agreement, "The agreement on small generated cases."),
});

const symmetric = field(truth, "Whether every zero point must be 0.");

const precisions = objectOf({
  floats: field(listOf(choice("float type", floatTypes)), "The float types that it computes in without widening them."),
  dynamic: field(truth, "Whether DynamicQuantizeLinear with MatMulInteger runs as one fast kernel."),
  static: field(
    objectOf({
      activations: requiredField(nonEmptyListOf(elementType), "The types of quantized activations, best first."),
      weights: requiredField(nonEmptyListOf(elementType), "The types of quantized weights, best first."),
      symmetric,
      perChannel: field(listOf(text), "The operators whose weights may have a scale for each channel."),
      pairs: field(choice("placement", pairPlacements), "Where Q/DQ pairs belong."),
      operators: field(listOf(text), "The operators with an integer kernel, if not all that are taken in a unit."),
      floatResults: field(listOf(text), "The operators whose integer kernel can give floats."),
      sameScale: field(listOf(text), "Further operators whose result must have the scale of their input."),
      onIntegers: field(listOf(text), "The operators that move the integers themselves, without a DQ and a Q."),
      saturates: field(truth, "Whether it may add the products of two neighbouring int8 weights in 16 bits."),
      narrowsFactors: field(truth, "Whether it cuts the second factor of a product of two activations to 8 bits."),
    }),
    "The QDQ models that it computes in integers.",
  ),
  weights: field(
    objectOf({
      bits: requiredField(nonEmptyListOf(integer(1)), "The widths of a quantized weight."),
      form: requiredField(choice("form", weightForms), "The operator that reads the weights."),
      symmetric,
      tables: field(truth, "Whether GatherBlockQuantized reads embedding tables correctly."),
    }),
    "Weights that are quantized by blocks, while activations stay float.",
  ),
});

const code = byKind<readonly string[] | false>("code", {
  array: nonEmptyListOf(text),
  boolean: v.literal(false, "Give the lines of code, or false if the language has no such provider."),
});

const session = objectOf({
  python: field(code, "The lines in Python, or false if it has no such provider."),
  javascript: field(code, "The lines in JavaScript, or false if it has no such provider."),
});

export const profileFields = {
  needs: field(text, "A provider option without which the verdicts do not hold. It is shown with them."),
  checked: field(checked, "What the verdicts rest on. It is shown beside every share, and is not inherited."),
  precisions: field(precisions, "The precisions that the target runs well. It replaces the base's."),
  fusedOperators: field(listOf(text), "The fused operators that the target runs well. It replaces the base's."),
  session: field(session, 'The code that creates a session as the verdicts assume it, for the file "model.onnx".'),
};
