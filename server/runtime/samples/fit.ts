// Checks a sample's arrays against a model's inputs, and converts what differs without loss.
import { elementCountOf, elementInfo } from "../../ir/element-type";
import { UserError } from "../../ir/errors";
import { type DeclaredDim, tensorType } from "../../ir/type";
import type { Declaration, Value } from "../../ir/value";
import { listed, quoted } from "../../ir/wording";
import { elementOf, isFloat, makeData, readerOf } from "../data";
import { isFixed, typeText } from "../inputs";
import type { Data, PortableType, Values } from "../messages";

const MAX_INPUTS_SHOWN = 8;

/** An input that is to be fed. */
export interface Port {
  readonly value: Value;
  readonly type: PortableType;
  readonly shape: readonly DeclaredDim[] | undefined;
}

export interface Inputs {
  readonly required: readonly Port[];
  /** Those with a default that a caller may override. */
  readonly optional: readonly Port[];
  /** Those whose data is settled. A sample's array for one of them is ignored. */
  readonly frozen: ReadonlyMap<string, Data>;
  /** Whether `fix-dim` has given the inputs their sizes, so that the samples may have been saved with a larger batch. */
  readonly wereFixed: boolean;
}

/** `source` is what errors call the sample. */
export function fitSample(arrays: Values, source: string, declared: readonly Declaration[], inputs: Inputs): Values {
  const names = new Set(declared.map(({ value }) => value.name));
  const missing = inputs.required.filter(({ value }) => !arrays.has(value.name));
  const extra = [...arrays.keys()].filter((name) => !names.has(name));
  const wanted = missing.map((port) => `${quoted(port.value.name)} (${portText(port)})`);
  const complaints = [
    ...(missing.length > 0 ? [`${source} has no array for ${listed(wanted)}.`] : []),
    ...(extra.length > 0 ? [`${source} has ${listed(extra.map(quoted))}, which the model does not take.`] : []),
  ];
  if (complaints.length > 0) {
    const all =
      names.size > 0 ? `'s inputs are: ${listed([...names].map(quoted), MAX_INPUTS_SHOWN)}` : " has no inputs";
    throw new UserError(`${complaints.join(" ")} The model${all}.`);
  }

  const feed = new Map(inputs.frozen);
  for (const port of [...inputs.required, ...inputs.optional]) {
    const data = arrays.get(port.value.name);
    if (data) feed.set(port.value.name, fitArray(data, port, source));
  }
  return feed;
}

const portText = ({ type, shape }: Port): string => typeText(tensorType(type, shape));

function fitArray(data: Data, port: Port, source: string): Data {
  const misfit = (detail = ""): UserError => {
    const given = typeText(tensorType(data.type, data.dims));
    const subject = `${source}: the array ${quoted(port.value.name)}`;
    return new UserError(`${subject} is ${given}, but the input is ${portText(port)}${detail}.`);
  };
  const dims = fittingDims(data.dims, port.shape);
  if (!dims) throw misfit();
  if (data.type === port.type) return { ...data, dims };
  if (data.type === "string" || port.type === "string") throw misfit();

  const result = converted(data, port.type);
  const [before, after] = [elementOf(data), elementOf(result)];
  for (let index = 0, count = elementCountOf(dims); index < count; index++) {
    const [was, is] = [before(index), after(index)];
    // Unlike `===`, these operators compare a number with a bigint by value.
    if ((was <= is && was >= is) || Object.is(was, is)) continue;
    throw misfit(`, which cannot hold its element ${String(was)} exactly. Convert the array before you save it`);
  }
  return { ...result, dims };
}

/** One element is the same as a scalar and as a list. */
function fittingDims(dims: readonly number[], shape: Port["shape"]): readonly number[] | undefined {
  if (!shape || (shape.length === dims.length && shape.every((dim, axis) => !isFixed(dim) || dim === dims[axis]))) {
    return dims;
  }
  const isSingle = (sizes: readonly DeclaredDim[]): boolean => sizes.length <= 1 && sizes.every((size) => size === 1);
  return isSingle(dims) && isSingle(shape) ? shape.map(() => 1) : undefined;
}

/** An element that the type cannot hold becomes some other number. */
function converted(data: Data, type: Exclude<PortableType, "string">): Data {
  const { dims } = data;
  const at = readerOf(data);
  if (isFloat(type)) return makeData(type, dims, at);
  if (type === "bool") return makeData(type, dims, (index) => Number(at(index) !== 0));
  if (
    data.type !== "string" &&
    !isFloat(data.type) &&
    elementInfo(data.type).bits === 64 &&
    elementInfo(type).bits === 64
  ) {
    return { type, dims, bytes: data.bytes };
  }
  return makeData(type, dims, (index) => (Number.isInteger(at(index)) ? at(index) : 0));
}
