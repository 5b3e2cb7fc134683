import { add, collect, commonCoefficient, multiply, negate, subtract, without } from "./arithmetic";
import {
  ANY_INTEGER,
  type Atom,
  constantOf,
  type Dim,
  type Expression,
  gcd,
  highOf,
  isAnonymous,
  lowOf,
  operation,
  polynomial,
  soleAtom,
  type Term,
  term,
  termsOf,
  UNKNOWN,
  unknownFrom,
  within,
} from "./dim";
import { max, min } from "./extremes";
import { rangeOf } from "./range";

/** Rounds down, as Python's `//` does. The result holds wherever the divisor is not 0. */
export function floorDivide(dividend: Dim, divisor: Dim): Dim {
  if (isAnonymous(dividend) || isAnonymous(divisor)) return unknownFrom([dividend, divisor]);
  if (divisor === 0) return UNKNOWN;
  if (typeof divisor !== "number") return byExpression(dividend, divisor);
  if (divisor < 0) return floorDivide(negate(dividend), -divisor);
  if (typeof dividend === "number") return Math.floor(dividend / divisor) + 0;
  if (divisor === 1) return dividend;
  const { low, high } = rangeOf(dividend);
  return within(byConstant(dividend, divisor), Math.floor(low / divisor), Math.floor(high / divisor));
}

export const ceilDivide = (dividend: Dim, divisor: Dim): Dim => negate(floorDivide(negate(dividend), divisor));

/** Takes the divisor's sign, as Python's `%` does. It has no atom of its own, so that it cancels against quotients. */
export function modulo(dividend: Dim, divisor: Dim): Dim {
  const remainder = subtract(dividend, multiply(divisor, floorDivide(dividend, divisor)));
  return within(remainder, Math.min(lowOf(divisor) + 1, 0), Math.max(highOf(divisor) - 1, 0));
}

/** Rounds toward zero, as `Div` does. */
export function truncatedDivide(dividend: Dim, divisor: Dim): Dim {
  const { low, high } = rangeOf(divisor);
  if (low < 0) return high <= 0 ? truncatedDivide(negate(dividend), negate(divisor)) : unknownFrom([dividend, divisor]);
  return subtract(floorDivide(max(dividend, 0), divisor), floorDivide(max(negate(dividend), 0), divisor));
}

function byConstant(dividend: Expression, divisor: number): Dim {
  const extreme = soleAtom(dividend);
  if (extreme?.kind === "min" || extreme?.kind === "max") {
    const quotients = extreme.operands.map((operand) => floorDivide(add(operand, dividend.constant), divisor));
    return quotients.reduce((a, b) => (extreme.kind === "min" ? min(a, b) : max(a, b)));
  }
  const mapped = (change: (coefficient: number) => number, constant: number): Dim =>
    collect(
      dividend.terms.map((each) => ({ ...each, coefficient: change(each.coefficient) })),
      constant,
    );
  const wholeConstant = Math.floor(dividend.constant / divisor);
  const whole = mapped((coefficient) => Math.trunc(coefficient / divisor), wholeConstant);
  if (whole !== 0) {
    const rest = mapped((coefficient) => coefficient % divisor, dividend.constant - wholeConstant * divisor);
    return add(whole, floorDivide(rest, divisor));
  }
  const common = commonCoefficient(dividend, divisor);
  if (common > 1) {
    const reduced = mapped((coefficient) => coefficient / common, Math.floor(dividend.constant / common));
    return floorDivide(reduced, divisor / common);
  }
  // -x // d = -((x + d - 1) // d)
  if ((dividend.terms[0]?.coefficient ?? 0) < 0) return negate(floorDivide(subtract(divisor - 1, dividend), divisor));
  // (x + y // c) // d = (c * x + y) // (c * d)
  for (const each of dividend.terms) {
    const atom = soleAtom(polynomial([each], 0));
    const [inner, innerDivisor] = atom?.kind === "quotient" ? atom.operands : [];
    if (inner === undefined || typeof innerDivisor !== "number") continue;
    return floorDivide(add(multiply(without(dividend, each), innerDivisor), inner), multiply(innerDivisor, divisor));
  }
  const { low, high } = rangeOf(dividend);
  return operation("quotient", [dividend, divisor], {
    low: Math.floor(low / divisor),
    high: Math.floor(high / divisor),
  });
}

/** With the constant as a term that has no factors. */
function allTerms(dim: Dim): readonly Term[] {
  return constantOf(dim) === 0 ? termsOf(dim) : [...termsOf(dim), term(constantOf(dim), [])];
}

function ofTerms(terms: readonly Term[]): Dim {
  const constant = terms.find(({ factors }) => factors.length === 0);
  return collect(
    terms.filter((each) => each !== constant),
    constant?.coefficient ?? 0,
  );
}

function divideTerm(dividend: Term, divisor: Term): Term | undefined {
  if (dividend.coefficient % divisor.coefficient !== 0) return undefined;
  const factors = [...dividend.factors];
  for (const { key } of divisor.factors) {
    const index = factors.findIndex((factor) => factor.key === key);
    if (index < 0) return undefined;
    factors.splice(index, 1);
  }
  return term(dividend.coefficient / divisor.coefficient, factors);
}

/** The first term of the highest degree. Multiplication keeps this order, which long division needs. */
function leadingTerm(dim: Dim): Term | undefined {
  return allTerms(dim).reduce<Term | undefined>(
    (best, next) => (best && best.factors.length >= next.factors.length ? best : next),
    undefined,
  );
}

const LONGEST_DIVISION = 32;

/** The polynomial that gives `dividend` when multiplied by `divisor`, if there is one. */
function exactQuotient(dividend: Dim, divisor: Expression): Dim | undefined {
  const lead = leadingTerm(divisor);
  let [quotient, rest]: [Dim, Dim] = [0, dividend];
  for (let step = 0; step < LONGEST_DIVISION && rest !== 0; step++) {
    const restLead = leadingTerm(rest);
    const part = restLead && lead && divideTerm(restLead, lead);
    if (!part) return undefined;
    quotient = add(quotient, ofTerms([part]));
    rest = subtract(rest, multiply(ofTerms([part]), divisor));
  }
  return rest === 0 ? quotient : undefined;
}

/** The largest term that divides each of `terms`. */
function commonTerm(terms: readonly Term[]): Term {
  const coefficient = terms.reduce((common, each) => gcd(common, each.coefficient), 0);
  let factors: Atom[] = [];
  for (const candidate of terms[0]?.factors ?? []) {
    const longer = term(1, [...factors, candidate]);
    if (terms.every((each) => divideTerm(each, longer))) factors = [...longer.factors];
  }
  return term(coefficient, factors);
}

function byExpression(dividend: Dim, divisor: Expression): Dim {
  const [above, below] = [rangeOf(dividend), rangeOf(divisor)];
  const range =
    above.low >= 0 && below.low >= 0 ? { low: 0, high: Math.floor(above.high / Math.max(below.low, 1)) } : ANY_INTEGER;
  const exact = exactQuotient(dividend, divisor);
  if (exact !== undefined) return within(exact, range.low, range.high);
  const common = commonTerm([...allTerms(divisor), ...allTerms(dividend)]);
  if (common.coefficient === 1 && common.factors.length === 0) return operation("quotient", [dividend, divisor], range);
  const reduced = (dim: Dim): Dim => ofTerms(allTerms(dim).flatMap((each) => divideTerm(each, common) ?? []));
  return within(floorDivide(reduced(dividend), reduced(divisor)), range.low, range.high);
}
