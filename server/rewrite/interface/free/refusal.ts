import { UserError } from "../../../ir/errors";
import type { Node } from "../../../ir/node";
import { quoted } from "../../../ir/wording";

/** Why a dimension cannot be followed past a node. `reason` is the rest of a sentence whose subject is the node. */
export class Obstacle extends UserError {
  constructor(node: Node, reason: string) {
    super(`The ${quoted(node.opType)} node ${quoted(node.label)} ${reason}`);
  }
}

export const UNKNOWN_SIZES =
  "has sizes that cannot be inferred. Fix the other dimensions, or simplify the model, and try again.";
