import { groupByBytes } from "../../analysis/equal-bytes";
import { constantAttribute, storedTensor } from "../../analysis/literals";
import { printElements } from "../../formats/text/print-elements";
import { quoteForView } from "../../formats/text/print-names";
import { printType } from "../../formats/text/print-type";
import { elementInfo } from "../../ir/element-type";
import { type Group, groupsOf } from "../../ir/group-by";
import type { Model } from "../../ir/model";
import type { Tensor } from "../../ir/tensor";
import type { Value } from "../../ir/value";
import { allGraphs } from "../../ir/walk";
import { formatBytes, quoted } from "../../ir/wording";

/** An initializer, or the output of a `Constant` node. */
export interface Constant {
  readonly value: Value;
  readonly tensor: Tensor;
}

export interface UnknownConstant {
  readonly value: Value;
  /** The rest of a sentence that starts "cannot be compared with other constants". */
  readonly reason: string;
}

/** Outer graphs come before inner ones, and in each graph the initializers before the nodes. */
export function collectConstants(model: Model): { known: Constant[]; unknown: UnknownConstant[] } {
  const known: Constant[] = [];
  const unknown: UnknownConstant[] = [];
  const add = (value: Value): void => {
    const tensor = storedTensor(value);
    if (tensor && isComparable(tensor)) known.push({ value, tensor });
    else unknown.push({ value, reason: whyUnknown(value, tensor) });
  };
  for (const graph of allGraphs(model)) {
    graph.initializers.forEach(add);
    for (let node = graph.first; node; node = node.next) {
      const [output] = node.outputs;
      if (output && node.outputs.length === 1 && node.is("Constant")) add(output);
    }
  }
  return { known, unknown };
}

function isComparable({ problem, elementType }: Tensor): boolean {
  return problem === undefined && elementInfo(elementType).kind !== "unknown";
}

function whyUnknown(value: Value, tensor: Tensor | undefined): string {
  if (tensor?.problem !== undefined) return `, because its value is not known. ${tensor.problem}`;
  if (tensor) return ", because its element type is newer than Graphwright.";
  const source = constantAttribute(value);
  if (source?.kind === "reference") return `, because each call sets it through the attribute ${quoted(source.value)}.`;
  const isSparse = value.initializer !== undefined || source?.kind === "sparse_tensor";
  return isSparse ? ", because it is sparse." : ", because its node does not have exactly one valid value attribute.";
}

/** The groups of two or more with the same element type, shape and bytes. */
export function equalConstants(constants: readonly Constant[]): Group<Constant>[] {
  return groupsOf(constants, ({ tensor }) => `${tensor.elementType} ${tensor.dims.join()}`)
    .flatMap((alike) => groupByBytes(alike, ({ tensor }) => tensor.content))
    .filter((group) => group.length > 1);
}

export function nameOf({ value }: { readonly value: Value }): string {
  return quoted(value.name);
}

/** "`int64[1] {0}`", or for a large one "`float[768]` (3.07 kB)". */
export function describeTensor(tensor: Tensor): string {
  const type = printType(tensor.type);
  if (tensor.elementCount > 6 || tensor.byteLength > 64) return `${quoted(type)} (${formatBytes(tensor.byteLength)})`;
  // The syntax writes narrow floats as bit patterns, which tell a reader nothing.
  const numbers = elementInfo(tensor.elementType).bits < 32 ? tensor.numbers() : undefined;
  const rounded = numbers?.map((number) => (Object.is(number, -0) ? "-0" : Number(number.toPrecision(5))));
  return quoted(`${type} ${rounded ? `{${rounded.join(", ")}}` : printElements(tensor, quoteForView)}`);
}
