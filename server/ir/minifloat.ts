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
