import { elementInfo, type ElementType } from "../../ir/element-type";
import { numberReader, packPatterns } from "../../ir/elements";
import { decodeMinifloat, encodeMinifloat, type MinifloatFormat, minifloatFormats } from "../../ir/minifloat";
import { Tensor } from "../../ir/tensor";

export type NumberArray = Readonly<
  Float32Array | Float64Array | Int8Array | Int16Array | Int32Array | Uint8Array | Uint16Array | Uint32Array
>;

interface ArrayClass<View> {
  readonly BYTES_PER_ELEMENT: number;
  new (values: ArrayLike<number>): View;
  new (buffer: ArrayBufferLike, byteOffset: number, length: number): View;
}

const nativeArrays: Partial<Record<ElementType, ArrayClass<NumberArray>>> = {
  float: Float32Array,
  double: Float64Array,
  int8: Int8Array,
  int16: Int16Array,
  int32: Int32Array,
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  bool: Uint8Array,
};

/** Views raw data as a typed array. It is copied only if it is not aligned, as is usual inside a model file. */
export function viewAs<View>(
  ViewClass: { readonly BYTES_PER_ELEMENT: number } & (new (
    buffer: ArrayBufferLike,
    at: number,
    count: number,
  ) => View),
  bytes: Uint8Array,
): View {
  const aligned = bytes.byteOffset % ViewClass.BYTES_PER_ELEMENT === 0 ? bytes : new Uint8Array(bytes);
  return new ViewClass(aligned.buffer, aligned.byteOffset, Math.floor(bytes.length / ViewClass.BYTES_PER_ELEMENT));
}

const TABLE_SIZE = 1 << 16;
const decodingTables = new Map<MinifloatFormat, Float32Array>();

function decodingTable(format: MinifloatFormat): Float32Array {
  let table = decodingTables.get(format);
  if (!table) {
    table = new Float32Array(TABLE_SIZE).map((_, pattern) => decodeMinifloat(pattern, format));
    decodingTables.set(format, table);
  }
  return table;
}

/** The first `count` elements of raw data. The result may share memory with `bytes`. */
export function decodeNumbers(type: ElementType, bytes: Uint8Array, count: number): NumberArray | undefined {
  const NativeArray = nativeArrays[type];
  if (NativeArray) return viewAs(NativeArray, bytes.subarray(0, count * NativeArray.BYTES_PER_ELEMENT));
  const format = minifloatFormats[type];
  const { bits } = elementInfo(type);
  if (format && bits >= 8 && count > TABLE_SIZE / 4) {
    const table = decodingTable(format);
    const patterns = bits === 16 ? viewAs(Uint16Array, bytes) : bytes;
    const values = new Float32Array(count);
    for (let index = 0; index < count; index++) values[index] = table[patterns[index] ?? 0] ?? 0;
    return values;
  }
  const at = numberReader(type, bytes);
  return at && computed(count, at);
}

export function computed(count: number, at: (index: number) => number): Float64Array {
  const values = new Float64Array(count);
  for (let index = 0; index < count; index++) values[index] = at(index);
  return values;
}

/** Each value is wrapped to 64 bits. */
export function computedIntegers(count: number, at: (index: number) => bigint): BigInt64Array {
  const values = new BigInt64Array(count);
  for (let index = 0; index < count; index++) values[index] = at(index);
  return values;
}

/**
 * The elements of a tensor of any real, integer or boolean type, exact except for integers beyond 2^53. May do I/O.
 * The result may share the tensor's memory.
 */
export function numbersOf(tensor: Tensor): NumberArray | undefined {
  if (tensor.problem !== undefined) return undefined;
  return decodeNumbers(tensor.elementType, tensor.bytes(), tensor.elementCount);
}

/** The exact elements of an integer or boolean tensor. May do I/O. The result may share the tensor's memory. */
export function integersOf(tensor: Tensor): ArrayLike<bigint> | undefined {
  if (tensor.problem !== undefined) return undefined;
  if (tensor.elementType === "int64") return viewAs(BigInt64Array, tensor.bytes());
  if (tensor.elementType === "uint64") return viewAs(BigUint64Array, tensor.bytes());
  const values = elementInfo(tensor.elementType).kind === "float" ? undefined : numbersOf(tensor);
  return values && computedIntegers(values.length, (index) => BigInt(values[index] ?? 0));
}

/**
 * Rounds each value once to a real type, ties to even, or truncates it to an integer type. There is no result if an
 * integer type cannot hold a value. `saturate` clamps what overflows a real type narrower than 32 bits.
 */
export function tensorOfNumbers(
  type: ElementType,
  dims: readonly number[],
  values: ArrayLike<number>,
  saturate = false,
): Tensor | undefined {
  const { kind, bits } = elementInfo(type);
  const format = minifloatFormats[type];
  if (format) {
    const patterns = new Uint16Array(values.length);
    for (let index = 0; index < values.length; index++) {
      const pattern = encodeMinifloat(values[index] ?? 0, format, saturate);
      if (pattern === undefined) return undefined;
      patterns[index] = pattern;
    }
    return Tensor.of(type, dims, bits === 16 ? patterns : packPatterns(patterns, bits));
  }
  if (kind === "bool") {
    const truths = new Uint8Array(values.length).map((_, index) => (values[index] === 0 ? 0 : 1));
    return Tensor.of(type, dims, truths);
  }
  if (kind !== "float" && !fitsIntegerType(values, type)) return undefined;
  const NativeArray = nativeArrays[type];
  if (NativeArray) return Tensor.of(type, dims, new NativeArray(values));
  const integers = computedIntegers(values.length, (index) => BigInt(Math.trunc(values[index] ?? 0)));
  return tensorOfIntegers(type, dims, integers);
}

function fitsIntegerType(values: ArrayLike<number>, type: ElementType): boolean {
  const { kind, bits } = elementInfo(type);
  if (kind !== "signed" && kind !== "unsigned") return false;
  const [lowest, end] = kind === "signed" ? [-(2 ** (bits - 1)), 2 ** (bits - 1)] : [0, 2 ** bits];
  for (let index = 0; index < values.length; index++) {
    const whole = Math.trunc(values[index] ?? 0);
    if (!(whole >= lowest && whole < end)) return false;
  }
  return true;
}

/** Keeps the low bits of each value, as two's complement arithmetic does. `type` is an integer type or bool. */
export function tensorOfIntegers(
  type: ElementType,
  dims: readonly number[],
  values: ArrayLike<bigint>,
): Tensor | undefined {
  const { kind, bits } = elementInfo(type);
  if (kind !== "signed" && kind !== "unsigned" && kind !== "bool") return undefined;
  const wrapped = new BigInt64Array(values.length);
  wrapped.set(values);
  if (bits === 64) return Tensor.of(type, dims, wrapped);
  const halves = new Uint32Array(wrapped.buffer);
  const patterns = computed(values.length, (index) =>
    kind === "bool" ? Number(wrapped[index] !== 0n) : (halves[2 * index] ?? 0),
  );
  const NativeArray = nativeArrays[type];
  return Tensor.of(type, dims, NativeArray ? new NativeArray(patterns) : packPatterns(patterns, bits));
}
