import { groupByBytes } from "../../analysis/equal-bytes";
import { atValue, type Finding, keyOfValue } from "../../ir/finding";
import { type Group, groupsOf } from "../../ir/group-by";
import type { Model } from "../../ir/model";
import { listed } from "../../ir/wording";
import { numbersOf } from "../../ops/evaluate";
import { codes } from "./codes";
import { type Constant, describeTensor, nameOf } from "./constants";

/** Comparing values means reading every tensor whole, so it is done for small ones. Bytes are compared at any size. */
const MAX_ELEMENTS_COMPARED = 256;

/** Constants that look like duplicates and are not. `distinct` has one of each group of equal constants. */
export function* nearMisses(model: Model, distinct: readonly Constant[]): Iterable<Finding> {
  const refusal = (code: keyof typeof codes.entries, cause: string, group: Group<Constant>, verdict: string): Finding =>
    codes.finding(code, {
      key: `${cause} ${keyOfValue(model, group[0].value)}`,
      message: `${listed(
        group.map((constant) => `${nameOf(constant)} is ${describeTensor(constant.tensor)}`),
        2,
      )}: ${verdict}`,
      subjects: group.map(({ value }) => atValue(value)),
    });

  const bytesGroup = new Map<Constant, unknown>();
  for (const sameBytes of groupByBytes(distinct, ({ tensor }) => tensor.content)) {
    for (const constant of sameBytes) bytesGroup.set(constant, sameBytes);
    for (const shapes of groupsOf(sameBytes, typeOf).filter(isSeveral)) {
      yield refusal(
        "constant-shape-differs",
        "bytes",
        shapes,
        "the same bytes, but their readers need different shapes.",
      );
    }
    for (const types of onePerType(sameBytes)) {
      yield refusal("constant-type-differs", "bytes", types, "the same bytes, but their readers need different types.");
    }
  }

  const small = distinct.filter(({ tensor }) => tensor.elementCount <= MAX_ELEMENTS_COMPARED);
  // Spelling out floats is slow, so it is done only where the first elements agree.
  const alike = new Set(
    groupsOf(small, ({ tensor }) => numbersOf(tensor)?.[0])
      .filter(isSeveral)
      .flat(),
  );
  for (const sameValues of groupsOf(
    small.filter((each) => alike.has(each)),
    valuesKey,
  ).filter(isSeveral)) {
    for (const zeros of groupsOf(sameValues, typeOf).filter(isSeveral)) {
      yield refusal(
        "constant-zero-sign-differs",
        "values",
        zeros,
        "0.0 and -0.0 compare equal, but 1/x tells them apart.",
      );
    }
    for (const types of onePerType(sameValues)) {
      if (types.every((constant) => bytesGroup.get(constant) === bytesGroup.get(types[0]))) continue;
      yield refusal(
        "constant-type-differs",
        "values",
        types,
        "the same values, but their readers need different types.",
      );
    }
  }
}

function typeOf({ tensor }: Constant): string {
  return tensor.elementType;
}

function isSeveral(group: readonly unknown[]): boolean {
  return group.length > 1;
}

/** One constant of each element type, if there are several types. */
function onePerType(constants: readonly Constant[]): Group<Constant>[] {
  const [first, ...others] = groupsOf(constants, typeOf).map(([constant]) => constant);
  return first && others.length > 0 ? [[first, ...others]] : [];
}

/** Equal for tensors of one shape whose elements compare equal, as NaNs never do. */
function valuesKey(constant: Constant): unknown {
  const { tensor } = constant;
  const values = tensor.integers() ?? tensor.numbers();
  return values && !values.some((value) => Number.isNaN(value)) ? `${tensor.dims.join()} ${values.join()}` : constant;
}
