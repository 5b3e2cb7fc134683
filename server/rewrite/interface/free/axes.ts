import type { Value } from "../../../ir/value";

/** An axis of an input, with the size that it had and the symbol that it gets. */
export interface FreedAxis {
  readonly value: Value;
  readonly axis: number;
  readonly size: number;
  readonly symbol: string;
}

/** Whether the positions along the axis are independent entries. A size of 1 cannot show that, so the name decides. */
export function isBatchAxis({ axis, symbol }: FreedAxis): boolean {
  return /batch|^[bn]$/i.test(symbol) || (axis === 0 && !/seq|len|time|frame|token|step|height|width/i.test(symbol));
}
