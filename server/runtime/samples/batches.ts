// Cuts a sample along its batch.
import { isFixed } from "../inputs";
import type { Data, Values } from "../messages";
import type { Inputs } from "./fit";

/** Such as "000.npz[3]" or "000.npz[8:16]". */
export function labelOfRows(label: string, start: number, end: number): string {
  return `${label}[${end - start > 1 ? `${start}:${end}` : start}]`;
}

/** An array that does not have `rows` rows is common to all of them, and stays whole. */
export function rowsOf(arrays: Values, start: number, end: number, rows: number): Values {
  const range = (length: number): [number, number] => [(length / rows) * start, (length / rows) * end];
  const cut = (data: Data): Data => {
    const dims = [end - start, ...data.dims.slice(1)];
    if (data.type === "string") return { ...data, dims, strings: data.strings.slice(...range(data.strings.length)) };
    return { ...data, dims, bytes: new Uint8Array(data.bytes.subarray(...range(data.bytes.length))) };
  };
  return new Map(Array.from(arrays, ([name, data]) => [name, data.dims[0] === rows ? cut(data) : data]));
}

/** If the arrays hold several of the model's fixed batches: how many rows they have, and how many make one batch. */
export function batchesIn(arrays: Values, { required }: Inputs): { rows: number; batch: number } | undefined {
  const sizes = required.map(({ value, shape }) => ({ rows: arrays.get(value.name)?.dims[0], batch: shape?.[0] }));
  const { rows, batch } = sizes.find((each) => isFixed(each.batch) && each.rows !== each.batch) ?? {};
  if (rows === undefined || !isFixed(batch) || rows <= batch || rows % batch !== 0) return undefined;
  return sizes.every((each) => each.rows !== rows || each.batch === batch) ? { rows, batch } : undefined;
}
