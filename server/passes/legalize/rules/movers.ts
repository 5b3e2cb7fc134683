import type { Node } from "../../../ir/node";
import { op, type Term } from "../../../rewrite/term";

/** These only move the elements of their first input. */
export const MOVERS =
  "Expand Flatten Gather GatherElements GatherND Identity Reshape Slice Squeeze Tile Transpose Unsqueeze".split(" ");

export const withData = (mover: Node, data: Term): Term =>
  op(mover.opType, [data, ...mover.inputs.slice(1)], ...mover.attributes);
