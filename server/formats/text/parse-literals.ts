import { isFloatWord } from "./floats";
import type { ParseContext } from "./parse-context";
import type { Scanner } from "./scanner";

const INTEGER = /^-?\d+$/;

export function atInteger(scanner: Scanner): boolean {
  return scanner.is("number") && INTEGER.test(scanner.source);
}

export function parseInteger(scanner: Scanner, what: string, lowest = -(2n ** 63n), highest = 2n ** 63n - 1n): bigint {
  if (!atInteger(scanner)) scanner.expected(what);
  const value = scanner.end - scanner.start > 40 ? highest + 1n : BigInt(scanner.source);
  if (value < lowest || value > highest) scanner.fail(`This number is outside the range ${lowest} to ${highest}.`);
  scanner.advance();
  return value;
}

/** A size or a version, which a number holds exactly. */
export function parseSafeInteger(scanner: Scanner, what: string): number {
  return Number(parseInteger(scanner, what, BigInt(Number.MIN_SAFE_INTEGER), BigInt(Number.MAX_SAFE_INTEGER)));
}

export function atNumber(scanner: Scanner): boolean {
  const isWord = scanner.is("identifier") || (scanner.is("number") && /^-[a-z]/i.test(scanner.source));
  return isWord ? isFloatWord(scanner.source) : scanner.is("number");
}

/** The text of any number, `inf` and `nan` included. */
export function takeNumber(scanner: Scanner): string {
  if (!atNumber(scanner)) scanner.expected("a number");
  return scanner.take();
}

/** `["key": "value", ...]` */
export function parseEntries(context: ParseContext): [key: string, value: string][] {
  const { scanner } = context;
  scanner.expect("[");
  return context.separated("]", () => {
    const key = scanner.string("a key in quotes");
    scanner.expect(":", "after the key");
    return [key, scanner.string("a value in quotes")];
  });
}
