import type { ElementType } from "./element-type";

/** A binary floating-point format narrower than 32 bits. */
export interface MinifloatFormat {
  readonly exponentBits: number;
  readonly mantissaBits: number;
  readonly bias: number;
  /**
   * Which bit patterns are not finite numbers:
   * - `ieee`: the top exponent holds infinities and NaNs.
   * - `all-ones-nan`: no infinity; only all ones, with either sign, is NaN.
   * - `negative-zero-nan`: no infinity; the pattern of -0 is NaN.
   * - `power-of-two`: no sign, mantissa or zero; all ones is NaN.
   */
  readonly specials: "ieee" | "all-ones-nan" | "negative-zero-nan" | "power-of-two" | "none";
}

export const minifloatFormats: Partial<Record<ElementType, MinifloatFormat>> = {
  float16: { exponentBits: 5, mantissaBits: 10, bias: 15, specials: "ieee" },
  bfloat16: { exponentBits: 8, mantissaBits: 7, bias: 127, specials: "ieee" },
  float8e4m3fn: { exponentBits: 4, mantissaBits: 3, bias: 7, specials: "all-ones-nan" },
  float8e4m3fnuz: { exponentBits: 4, mantissaBits: 3, bias: 8, specials: "negative-zero-nan" },
  float8e5m2: { exponentBits: 5, mantissaBits: 2, bias: 15, specials: "ieee" },
  float8e5m2fnuz: { exponentBits: 5, mantissaBits: 2, bias: 16, specials: "negative-zero-nan" },
  float8e8m0: { exponentBits: 8, mantissaBits: 0, bias: 127, specials: "power-of-two" },
  float6e2m3: { exponentBits: 2, mantissaBits: 3, bias: 1, specials: "none" },
  float6e3m2: { exponentBits: 3, mantissaBits: 2, bias: 3, specials: "none" },
  float4e2m1: { exponentBits: 2, mantissaBits: 1, bias: 1, specials: "none" },
};

export function decodeMinifloat(pattern: number, format: MinifloatFormat): number {
  const { exponentBits, mantissaBits, bias, specials } = format;
  const [topExponent, fullMantissa] = [(1 << exponentBits) - 1, (1 << mantissaBits) - 1];
  const exponent = (pattern >> mantissaBits) & topExponent;
  const mantissa = pattern & fullMantissa;
  const sign = pattern >> (exponentBits + mantissaBits) ? -1 : 1;

  if (specials === "power-of-two") return exponent === topExponent ? NaN : 2 ** (exponent - bias);
  if (specials === "ieee" && exponent === topExponent) return mantissa === 0 ? sign * Infinity : NaN;
  if (specials === "all-ones-nan" && exponent === topExponent && mantissa === fullMantissa) return NaN;
  if (specials === "negative-zero-nan" && sign < 0 && exponent === 0 && mantissa === 0) return NaN;

  const significand = exponent === 0 ? mantissa : mantissa + fullMantissa + 1;
  return sign * significand * 2 ** (Math.max(exponent, 1) - bias - mantissaBits);
}

export function roundHalfToEven(value: number): number {
  const rounded = Math.round(value);
  return rounded - value === 0.5 ? 2 * Math.round(value / 2) : rounded;
}

const scratch = new DataView(new ArrayBuffer(8));
const DOUBLE_BIAS = 1023;

function exponentOf(magnitude: number): number {
  scratch.setFloat64(0, magnitude);
  return (scratch.getUint16(0) >> 4) - DOUBLE_BIAS;
}

/** Several times faster than `2 ** exponent`. */
function powerOfTwo(exponent: number): number {
  scratch.setUint32(0, (exponent + DOUBLE_BIAS) << 20);
  scratch.setUint32(4, 0);
  return scratch.getFloat64(0);
}

/**
 * The pattern nearest to `value`, ties to even, in one rounding. What is too large becomes the largest finite number
 * if `saturate` is set or the format has nothing else, and otherwise infinity or NaN.
 * There is no pattern for NaN in a format without one, nor for anything but a power of two in `power-of-two`.
 */
export function encodeMinifloat(value: number, format: MinifloatFormat, saturate = false): number | undefined {
  const { exponentBits, mantissaBits, bias, specials } = format;
  const signBit = 1 << (exponentBits + mantissaBits);
  const allOnes = signBit - 1;
  const infinity = signBit - (1 << mantissaBits);
  if (Number.isNaN(value)) {
    if (specials === "ieee") return infinity | (1 << (mantissaBits - 1));
    if (specials === "none") return undefined;
    return specials === "negative-zero-nan" ? signBit : allOnes;
  }

  const magnitude = Math.abs(value);
  if (specials === "power-of-two") {
    const pattern = exponentOf(magnitude) + bias;
    return pattern >= 0 && pattern < allOnes && value === powerOfTwo(pattern - bias) ? pattern : undefined;
  }

  // A significand that rounds up to the next power of two carries into the exponent by itself.
  const exponent = Math.min(Math.max(exponentOf(magnitude), 1 - bias), 1 << exponentBits);
  const significand = roundHalfToEven(magnitude * powerOfTwo(mantissaBits - exponent));
  const pattern = ((exponent + bias - 1) << mantissaBits) + significand;
  const sign = value < 0 || Object.is(value, -0) ? signBit : 0;
  const largest = specials === "ieee" ? infinity - 1 : specials === "all-ones-nan" ? allOnes - 1 : allOnes;

  if (pattern === 0 && specials === "negative-zero-nan") return 0;
  if (pattern <= largest) return sign | pattern;
  if (saturate || specials === "none") return sign | largest;
  return specials === "negative-zero-nan" ? signBit : sign | (largest + 1);
}
