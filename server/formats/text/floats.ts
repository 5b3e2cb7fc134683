// Decimal text to floating point and back, exact to the bit.

const single = new Float32Array(1);
const singleBits = new Uint32Array(single.buffer);
const double = new Float64Array(1);
const doubleBits = new BigUint64Array(double.buffer);

/** The NaN that `nan` means. With the sign bit it is `-nan`; any other has a payload, which text cannot say. */
const PLAIN_NAN_32 = 0x7fc00000;
const PLAIN_NAN_64 = 0x7ff8000000000000n;
const SMALLEST_NORMAL_32 = 2 ** -126;

export function isFloatWord(text: string): boolean {
  return /^-?(inf|infinity|nan)$/i.test(text);
}

function wordValue(text: string): number {
  if (/nan/i.test(text)) return NaN;
  return text.startsWith("-") ? -Infinity : Infinity;
}

export function float32FromBits(bits: number): number {
  singleBits[0] = bits;
  return single[0] ?? NaN;
}

function bitsOfFloat32(value: number): number {
  single[0] = value;
  return singleBits[0] ?? 0;
}

/** The bits of the float nearest to `text`, which is a decimal number or a float word. */
export function parseFloat32(text: string): number {
  const sign = text.startsWith("-") ? 2 ** 31 : 0;
  const size = Math.abs(isFloatWord(text) ? wordValue(text) : Number(text));
  if (Number.isNaN(size)) return sign + PLAIN_NAN_32;
  const bits = bitsOfFloat32(size);
  const rounded = float32FromBits(bits);
  if (rounded === size) return sign + bits;
  // Rounding to a double first errs only when that lands exactly halfway between two floats.
  const lower = rounded < size ? bits : bits - 1;
  const upperValue = Math.min(float32FromBits(lower + 1), 2 ** 128);
  if ((float32FromBits(lower) + upperValue) / 2 !== size) return sign + bits;
  const excess = exactExcess(text, size);
  return sign + (excess === 0n ? bits : excess > 0n ? lower + 1 : lower);
}

/** Has the sign of |`text`| - `halfway`. Each point halfway between floats is a multiple of 2^-150. */
function exactExcess(text: string, halfway: number): bigint {
  const [, whole = "", fraction = "", exponent = "0"] = /(\d+)\.?(\d*)(?:[eE](.*))?/.exec(text) ?? [];
  const power = BigInt(Number(exponent) - fraction.length);
  const [decimal, binary] = [BigInt(whole + fraction) << 150n, BigInt(halfway * 2 ** 150)];
  return power >= 0n ? decimal * 10n ** power - binary : decimal - binary * 10n ** -power;
}

export function parseFloat64(text: string): bigint {
  double[0] = isFloatWord(text) ? wordValue(text) : Number(text);
  if (!Number.isNaN(double[0])) return doubleBits[0] ?? 0n;
  return PLAIN_NAN_64 + (text.startsWith("-") ? 1n << 63n : 0n);
}

/** Always reads as a float, and never as an integer. */
function spell(size: number, negative: boolean): string {
  const digits = Number.isNaN(size) ? "nan" : size === Infinity ? "inf" : String(size);
  return `${negative ? "-" : ""}${/^\d+$/.test(digits) ? `${digits}.0` : digits}`;
}

/** The shortest digits that read back as these bits, a NaN's payload aside. */
export function printFloat32(bits: number): string {
  const negative = bits >= 2 ** 31;
  const size = Math.abs(float32FromBits(bits));
  if (!Number.isFinite(size) || (Number.isInteger(size) && size < 2 ** 24)) return spell(size, negative);
  // Six digits always survive in a normal float, so any shorter spelling is those six without their last zeros.
  for (let precision = size < SMALLEST_NORMAL_32 ? 1 : 6; ; precision++) {
    const digits = size.toPrecision(precision);
    if (Math.fround(Number(digits)) === size && parseFloat32(digits) === bits % 2 ** 31) {
      return spell(Number(digits), negative);
    }
  }
}

export function printFloat64(bits: bigint): string {
  doubleBits[0] = bits;
  return spell(Math.abs(double[0] ?? NaN), bits >> 63n === 1n);
}

export function hasPayload32(bits: number): boolean {
  const size = bits % 2 ** 31;
  return size > 0x7f800000 && size !== PLAIN_NAN_32;
}

export function hasPayload64(bits: bigint): boolean {
  const size = BigInt.asUintN(63, bits);
  return size > 0x7ff0000000000000n && size !== PLAIN_NAN_64;
}
