import { elementInfo } from "../../ir/element-type";
import type { Tensor } from "../../ir/tensor";
import {
  addition,
  exactAsDouble,
  fromIntegers,
  fromNumbers,
  integers,
  isInteger,
  isReal,
  maximum,
  minimum,
  multiplication,
  numbers,
  type Operation,
  ordered,
  reals,
  stepRounding,
} from "./arithmetic";
import { type Call, decline, ensure, type Kernel, kernel, type Kernels } from "./call";
import { broadcastDims, sameDims } from "./dims";
import { broadcast, joined, picked, reshaped } from "./movement";
import { computed, tensorOfNumbers } from "./numbers";

/** Both inputs at the result's shape. Before opset 7 only the second is broadcast, on request, from an axis. */
function operands(call: Call, left = call.input(0), right = call.inputLike(1, left)): [Tensor, Tensor] {
  if (call.opset >= 7) {
    const dims = call.sized(broadcastDims([left.dims, right.dims]));
    return [broadcast(left, dims), broadcast(right, dims)];
  }
  const spare = left.dims.length - right.dims.length;
  const axis = call.int("axis") ?? spare;
  ensure((call.flag("broadcast", false) || sameDims(left.dims, right.dims)) && axis >= 0 && axis <= spare);
  const aligned = reshaped(right, [...right.dims, ...new Array<number>(spare - axis).fill(1)]);
  return [left, broadcast(aligned, call.sized(left.dims))];
}

/** The operands have one type and one shape. */
function combined([left, right]: readonly [Tensor, Tensor], { real, integer }: Operation): Tensor {
  const { elementType, dims } = left;
  if (integer && isInteger(left)) {
    const [a, b] = [integers(left), integers(right)];
    return fromIntegers(elementType, dims, (index) => integer(a[index] ?? 0n, b[index] ?? 0n));
  }
  const [a, b, operate] = [reals(left), reals(right), real ?? decline()];
  const results = new Float64Array(a.length);
  for (let index = 0; index < results.length; index++) results[index] = operate(a[index] ?? 0, b[index] ?? 0);
  return tensorOfNumbers(elementType, dims, results) ?? decline();
}

function binary(since: number, operation: Operation): Kernel {
  return kernel(since, (call) => combined(operands(call), operation));
}

/** Folds any number of inputs from the left. `finish` sees each real total and the number of inputs. */
function variadic(operation: Operation, finish: (total: number, count: number) => number = (total) => total): Kernel {
  return kernel(1, (call) => {
    const inputs = call.uniformInputs();
    const dims = call.sized(broadcastDims(inputs.map((input) => input.dims)));
    const [first, rest] = [broadcast(inputs[0], dims), inputs.slice(1)];
    if (isInteger(first)) {
      ensure(operation.integer !== undefined);
      return rest.reduce((total, next) => combined([total, broadcast(next, dims)], operation), first);
    }
    const [operate, round] = [operation.real ?? decline(), stepRounding(first.elementType)];
    const totals = rest.reduce((before, next) => {
      const values = reals(broadcast(next, dims));
      return computed(values.length, (index) => round(operate(before[index] ?? 0, values[index] ?? 0)));
    }, reals(first));
    return fromNumbers(first.elementType, dims, (index) => finish(totals[index] ?? 0, inputs.length));
  });
}

type Comparison = (left: number | bigint, right: number | bigint) => boolean;

function compared([left, right]: readonly [Tensor, Tensor], holds: Comparison): Tensor {
  const [a, b] = isInteger(left) ? [integers(left), integers(right)] : [numbers(left), numbers(right)];
  return fromNumbers("bool", left.dims, (index) => Number(holds(a[index] ?? 0, b[index] ?? 0)));
}

function ordering(since: number, holds: Comparison): Kernel {
  return kernel(since, (call) => {
    ensure(isReal(call.input(0)) || isInteger(call.input(0)));
    return compared(operands(call), holds);
  });
}

function logical(holds: (left: boolean, right: boolean) => boolean): Kernel {
  return kernel(1, (call) => {
    ensure(call.input(0).elementType === "bool");
    return compared(operands(call), (a, b) => holds(a !== 0, b !== 0));
  });
}

/** Division traps on zero, and on the lowest integer over -1. */
function division(call: Call, divide: (left: bigint, right: bigint) => bigint): typeof divide {
  const lowest = -(1n << BigInt(elementInfo(call.input(0).elementType).bits - 1));
  return (a, b) => (b === 0n || (a === lowest && b === -1n) ? decline() : divide(a, b));
}

/** As in C. JavaScript differs for a base of 1 or -1. */
function power(base: number, exponent: number): number {
  return base === 1 || (base === -1 && Math.abs(exponent) === Infinity) ? 1 : base ** exponent;
}

function flooredRemainder(a: number, b: number): number {
  const remainder = a % b;
  if (remainder === 0) return b < 0 ? -0 : 0;
  return remainder < 0 === b < 0 ? remainder : remainder + b;
}

const LARGEST_FLOAT = 3.4028234663852886e38;

function clip(call: Call): Tensor {
  const input = call.input(0);
  // This declines an input with a NaN.
  ordered(input);
  // An absent bound is the type's largest finite number, so an infinity is clipped too.
  const largest = input.elementType === "double" && call.opset >= 11 ? Number.MAX_VALUE : LARGEST_FLOAT;
  const bound = (name: string, index: number, fallback: number): Tensor | undefined => {
    if (call.opset >= 11 && call.has(index)) {
      const given = call.inputLike(index, input);
      ensure(ordered(given).length === 1);
      return reshaped(given, []);
    }
    if (call.opset < 11) ensure(isReal(input));
    const value = call.opset < 11 ? call.float(name, fallback) : fallback;
    ensure(!Number.isNaN(value));
    return isReal(input) ? tensorOfNumbers(input.elementType, [], [value], call.opset >= 11) : undefined;
  };
  const limit = (tensor: Tensor, by: Tensor | undefined, operation: Operation): Tensor =>
    by ? combined([tensor, broadcast(by, input.dims)], operation) : reshaped(tensor, input.dims);
  return limit(limit(input, bound("min", 1, -largest), maximum), bound("max", 2, largest), minimum);
}

export const binaryKernels: Kernels = {
  Add: binary(1, addition),
  Sub: binary(1, { real: (a, b) => a - b, integer: (a, b) => a - b }),
  Mul: binary(1, multiplication),
  Div: kernel(1, (call) =>
    combined(operands(call), { real: (a, b) => a / b, integer: division(call, (a, b) => a / b) }),
  ),

  Mod: kernel(10, (call) => {
    const pair = operands(call);
    if (call.flag("fmod", false)) {
      return combined(pair, {
        real: (a, b) => a % b,
        integer: division(call, (a, b) => exactAsDouble(a) % exactAsDouble(b)),
      });
    }
    ensure(call.opset >= 28 || isInteger(pair[0]));
    return combined(pair, { real: flooredRemainder, integer: division(call, (a, b) => ((a % b) + b) % b) });
  }),

  Pow: kernel(1, (call) => {
    const [base, exponent] = operands(call, call.input(0), call.input(1));
    ensure([base, exponent].every((input) => isReal(input) || isInteger(input)));
    const [a, b] = [numbers(base), numbers(exponent)];
    const isExact = (value: number): boolean => isReal(base) || Math.abs(value) < 2 ** 53;
    return fromNumbers(base.elementType, base.dims, (index) => {
      const [x, y] = [a[index] ?? 0, b[index] ?? 0];
      const result = power(x, y);
      ensure(isExact(x) && isExact(y) && isExact(result));
      // An integer power that is a hair too low would be truncated to the integer below.
      const isWhole = !isReal(base) && Number.isInteger(y) && y >= 0 && Math.abs(x) > 1;
      return isWhole ? Number(exactAsDouble(BigInt(x) ** BigInt(y))) : result;
    });
  }),

  Max: variadic(maximum),
  Min: variadic(minimum),
  Sum: variadic({ real: addition.real }),
  Mean: variadic({ real: addition.real }, (total, count) => total / count),
  Clip: kernel(1, clip),

  PRelu: kernel(7, (call) => {
    const input = call.input(0);
    return combined([input, broadcast(call.inputLike(1, input), input.dims)], {
      // ONNX Runtime computes both sides and masks one, which turns an infinity into NaN.
      real: (x, slope) => (Number.isFinite(x * slope) ? (x < 0 ? x * slope : x) : decline()),
      integer: (x, slope) => (x < 0n ? x * slope : x),
    });
  }),

  BitwiseAnd: binary(18, { integer: (a, b) => a & b }),
  BitwiseOr: binary(18, { integer: (a, b) => a | b }),
  BitwiseXor: binary(18, { integer: (a, b) => a ^ b }),

  BitShift: kernel(11, (call) => {
    ensure(call.node.attribute("direction") !== undefined);
    const isLeft = call.choice("direction", ["LEFT", "RIGHT"]) === "LEFT";
    const bits = BigInt(elementInfo(call.input(0).elementType).bits);
    return combined(operands(call), {
      integer: (value, amount) => {
        // Opset 28 is the first to say what shifting by the whole width or more does.
        const isInRange = amount >= 0n && amount < bits;
        ensure(isInRange || call.opset >= 28);
        const shift = isInRange ? amount : bits;
        return isLeft ? value << shift : value >> shift;
      },
    });
  }),

  And: logical((a, b) => a && b),
  Or: logical((a, b) => a || b),
  Xor: logical((a, b) => a !== b),
  Greater: ordering(1, (a, b) => a > b),
  GreaterOrEqual: ordering(12, (a, b) => a >= b),
  Less: ordering(1, (a, b) => a < b),
  LessOrEqual: ordering(12, (a, b) => a <= b),

  Equal: kernel(1, (call) => {
    const pair = operands(call);
    const [a, b] = [pair[0].strings, pair[1].strings];
    if (!a || !b) return compared(pair, (left, right) => left === right);
    return fromNumbers("bool", pair[0].dims, (index) =>
      Number(Buffer.compare(a[index] ?? decline(), b[index] ?? decline()) === 0),
    );
  }),

  Where: kernel(9, (call) => {
    const [condition, ifTrue, ifFalse] = [call.input(0), call.input(1), call.input(2)];
    ensure(condition.elementType === "bool");
    const dims = call.sized(broadcastDims([condition.dims, ifTrue.dims, ifFalse.dims]));
    const truths = numbers(broadcast(condition, dims));
    const both = joined(broadcast(ifTrue, dims), broadcast(ifFalse, dims));
    return picked(both, dims, 1, (index) => (truths[index] === 0 ? truths.length + index : index));
  }),
};
