import { describe, expect, test } from "vitest";
import { decodeMinifloat, encodeMinifloat, minifloatFormats } from "../../server/ir/minifloat";

describe.each(Object.entries(minifloatFormats))("%s", (_, format) => {
  const isSigned = format.specials !== "power-of-two";
  const count = 2 ** (format.exponentBits + format.mantissaBits + Number(isSigned));
  const values = Array.from({ length: count }, (_, pattern) => decodeMinifloat(pattern, format));

  test("every value encodes to itself", () => {
    expect(values.filter((value) => !Object.is(values[encodeMinifloat(value, format)!], value))).toEqual([]);
  });

  if (!isSigned) return;
  test("a tie goes to the even neighbour, and a hair off it to the nearer", () => {
    const wrong = values.slice(0, count / 2 - 1).filter((low, pattern) => {
      const middle = (low + values[pattern + 1]) / 2;
      if (!Number.isFinite(middle)) return false;
      const found = [middle * (1 - 2 ** -50), middle, middle * (1 + 2 ** -50)].map((x) => encodeMinifloat(x, format));
      return found.join() !== [pattern, pattern + (pattern % 2), pattern + 1].join();
    });
    expect(wrong).toEqual([]);
  });
});

test.each([
  ["float16", 65519.99, false, 65504],
  ["float16", 65520, false, Infinity],
  ["float16", -1e300, false, -Infinity],
  ["float8e4m3fn", 500, false, NaN],
  ["float8e4m3fn", -Infinity, true, -448],
  ["float8e5m2fnuz", 1e6, false, NaN],
  ["float8e4m3fnuz", -1e-9, false, 0],
  ["float4e2m1", 100, false, 6],
] as const)("%s takes %d (saturating: %s) to %d", (type, value, saturate, expected) => {
  const format = minifloatFormats[type]!;
  expect(decodeMinifloat(encodeMinifloat(value, format, saturate)!, format)).toBe(expected);
});

test("what a format cannot say has no pattern", () => {
  expect(encodeMinifloat(NaN, minifloatFormats.float4e2m1!)).toBeUndefined();
  expect(encodeMinifloat(3, minifloatFormats.float8e8m0!)).toBeUndefined();
});
