// What the user should know about the parts of a model that the schemes `dynamic` and `weights` do not reach.
import { isOverridable, storedTensor } from "../../../analysis/literals";
import { elementInfo } from "../../../ir/element-type";
import { UserError } from "../../../ir/errors";
import { groupsOf } from "../../../ir/group-by";
import type { Model } from "../../../ir/model";
import type { Node } from "../../../ir/node";
import type { Value } from "../../../ir/value";
import { allNodes } from "../../../ir/walk";
import { formatBytes, listed, quoted } from "../../../ir/wording";
import type { Layer } from "./layers";
import { CARRIERS } from "./splice";

/** Float weights that stay are worth a note from this share of all on. */
const NOTABLE_SHARE = 0.1;

interface Leftover {
  readonly value: Value;
  readonly reader: Node;
  readonly bytes: number;
}

/** The float matrices and kernels that no layer reads, the largest first. */
function leftovers(model: Model, layers: readonly Layer[]): Leftover[] {
  const taken = new Set(layers.flatMap(({ readers }) => readers.map(({ node }) => node)));
  const found = new Map<Value, Leftover>();
  for (const reader of allNodes(model)) {
    if (taken.has(reader) || reader.is("Shape") || CARRIERS.some((opType) => reader.is(opType))) continue;
    for (const value of reader.inputs) {
      const tensor = value && storedTensor(value);
      if (!value || !tensor || tensor.dims.length < 2 || elementInfo(tensor.elementType).kind !== "float") continue;
      found.set(value, { value, reader, bytes: tensor.byteLength });
    }
  }
  return [...found.values()].sort((a, b) => b.bytes - a.bytes);
}

function adviceOn(model: Model, all: readonly Leftover[]): string {
  const open = all.find(({ value }) => isOverridable(model, value));
  if (open) return ` A caller can override ${quoted(open.value.name)}, and \`--freeze\` makes such a weight constant.`;
  return all.some(({ reader }) => reader.is("Conv")) ? " The scheme `static` quantizes convolutions." : "";
}

export function notesOnLeftovers(model: Model, layers: readonly Layer[]): string[] {
  const all = leftovers(model, layers);
  const left = all.reduce((sum, { bytes }) => sum + bytes, 0);
  const taken = layers.flatMap(({ weights }) => weights).reduce((sum, { tensor }) => sum + tensor.byteLength, 0);
  if (left < NOTABLE_SHARE * (left + taken)) return [];
  const operators = groupsOf(all, ({ reader }) => reader.opType).map(([{ reader }]) => quoted(reader.opType));
  return [`${formatBytes(left)} of weights stay float, in ${listed(operators)}.${adviceOn(model, all)}`];
}

export function nothingToQuantize(model: Model, scheme: string): UserError {
  return new UserError(
    `The scheme ${quoted(scheme)} finds nothing to quantize: no \`MatMul\`, \`Gemm\` or \`Gather\` reads a constant ` +
      `float matrix that is large enough.${adviceOn(model, leftovers(model, []))}`,
  );
}
