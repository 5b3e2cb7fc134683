import type { ElementType } from "../../ir/element-type";
import { roundHalfToEven } from "../../ir/minifloat";
import type { Tensor } from "../../ir/tensor";
import { fromIntegers, fromNumbers, integers, isInteger, numbers, reals } from "./arithmetic";
import { decline, ensure, type Kernel, kernel, type Kernels } from "./call";

export function mapReals(input: Tensor, map: (value: number) => number, type: ElementType = input.elementType): Tensor {
  const values = reals(input);
  return fromNumbers(type, input.dims, (index) => map(values[index] ?? 0));
}

export function unary(since: number, real?: (value: number) => number, integer?: (value: bigint) => bigint): Kernel {
  return kernel(since, (call) => {
    const input = call.input(0);
    if (!integer || !isInteger(input)) return mapReals(input, real ?? decline());
    const values = integers(input);
    return fromIntegers(input.elementType, input.dims, (index) => integer(values[index] ?? 0n));
  });
}

/** For the operators whose result for NaN differs between runtimes. */
export function notNaN(value: number): number {
  ensure(!Number.isNaN(value));
  return value;
}

/** By a series whose terms are all positive, so nothing cancels. From 6 on, the result rounds to 1. */
export function erf(x: number): number {
  if (!(Math.abs(x) < 6)) return Math.sign(x);
  let sum = x;
  for (let term = x, odd = 3; Math.abs(term) > Math.abs(sum) * 1e-17; odd += 2) {
    term *= (2 * x * x) / odd;
    sum += term;
  }
  return Math.max(-1, Math.min(1, (2 / Math.sqrt(Math.PI)) * Math.exp(-x * x) * sum));
}

export const unaryKernels: Kernels = {
  Abs: unary(1, Math.abs, (x) => (x < 0n ? -x : x)),
  Acos: unary(7, Math.acos),
  Acosh: unary(9, Math.acosh),
  Asin: unary(7, Math.asin),
  Asinh: unary(9, Math.asinh),
  Atan: unary(7, Math.atan),
  Atanh: unary(9, Math.atanh),
  BitwiseNot: unary(18, undefined, (x) => ~x),
  Ceil: unary(1, Math.ceil),
  Cos: unary(7, Math.cos),
  Cosh: unary(9, Math.cosh),
  Erf: unary(9, (x) => erf(notNaN(x))),
  Exp: unary(1, Math.exp),
  Expm1: unary(29, Math.expm1),
  Floor: unary(1, Math.floor),
  Log: unary(1, Math.log),
  Log1p: unary(29, Math.log1p),
  Neg: unary(
    1,
    (x) => -x,
    (x) => -x,
  ),
  Reciprocal: unary(1, (x) => 1 / x),
  Round: unary(11, roundHalfToEven),
  Sign: unary(
    9,
    (x) => (x === 0 ? 0 : Math.sign(notNaN(x))),
    (x) => BigInt(x > 0n) - BigInt(x < 0n),
  ),
  Sin: unary(7, Math.sin),
  Sinh: unary(9, Math.sinh),
  Sqrt: unary(1, Math.sqrt),
  Tan: unary(7, Math.tan),
  Tanh: unary(1, Math.tanh),

  IsNaN: kernel(9, (call) => mapReals(call.input(0), (x) => Number(Number.isNaN(x)), "bool")),

  IsInf: kernel(10, (call) => {
    const [positive, negative] = [call.flag("detect_positive", true), call.flag("detect_negative", true)];
    return mapReals(
      call.input(0),
      (x) => Number((positive && x === Infinity) || (negative && x === -Infinity)),
      "bool",
    );
  }),

  Not: kernel(1, (call) => {
    const input = call.input(0);
    ensure(input.elementType === "bool");
    const values = numbers(input);
    return fromNumbers("bool", input.dims, (index) => Number(values[index] === 0));
  }),
};
