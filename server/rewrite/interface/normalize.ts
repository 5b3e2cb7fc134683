// Bakes `(x - mean) / scale` into an input. A convolution is linear, so it can absorb the scale. It can absorb the mean
// only if it does not pad: its zeros stand for the mean, and would come to stand for black.
import { literalOf } from "../../analysis/literals";
import { Pins } from "../../analysis/pins";
import type { Editor } from "../../ir/editor";
import { elementCountOf, elementInfo, type ElementType, elementTypeOfCode } from "../../ir/element-type";
import { required, UserError } from "../../ir/errors";
import type { Model } from "../../ir/model";
import type { Node } from "../../ir/node";
import type { Tensor } from "../../ir/tensor";
import type { DeclaredDim } from "../../ir/type";
import type { Use, Value } from "../../ir/value";
import { listed, quoted } from "../../ir/wording";
import { scaled } from "../../ops/derived/scaling";
import { numbersOf, tensorOfNumbers } from "../../ops/evaluate";
import { isNewOutput, op, type Term } from "../term";
import { Inserter, removeOrphans } from "./insert";
import { convertiblePort, interpose, type Port, portsOf } from "./port-edits";
import type { ChangeOf } from "./record";

type Normalization = ChangeOf<"normalize">;

/** A value that holds the input's numbers as floats. */
interface Site {
  readonly value: Value;
  readonly type: ElementType;
  readonly channelAxis: number;
}

/** The number for one channel. A single number serves them all. */
export const forChannel = (numbers: readonly number[], channel: number, usual: number): number =>
  numbers[channel % numbers.length] ?? usual;

/** The axis that has as many positions as there are numbers: the second, the last or the first. */
export function channelAxisOf(shape: readonly DeclaredDim[], { port, mean, scale }: Normalization): number {
  const count = Math.max(mean.length, scale.length);
  if (count === 1) return Math.min(1, shape.length - 1);
  if (mean.length > 1 && scale.length > 1 && mean.length !== scale.length) {
    throw new UserError(`The mean has ${mean.length} numbers, and the scale has ${scale.length}.`);
  }
  const axis = [1, shape.length - 1, 0].find((each) => shape[each] === count);
  if (axis !== undefined) return axis;
  const dims = shape.map((dim) => dim ?? "?").join(",");
  throw new UserError(
    `${quoted(port)} has the shape [${dims}], with no axis of ${count} channels at its start or its end.`,
  );
}

export function normalizeInput(editor: Editor, change: Normalization, folds: boolean): string[] {
  const { model } = editor;
  const inputs = portsOf(model).filter(({ role }) => role === "input");
  const port = convertiblePort(model, change.port, inputs, "input");
  if (change.scale.includes(0)) throw new UserError("The input is divided by its scale, so that cannot be 0.");
  const shape = port.type.shape ?? [];
  const { value, type, channelAxis } = siteOf(port, channelAxisOf(shape, change));
  const [shifts, scales] = [change.mean.some((mean) => mean !== 0), change.scale.some((scale) => scale !== 1)];
  const isPerChannel = change.mean.length > 1 || change.scale.length > 1;
  const readers = value.readers;
  const foldsScale =
    folds &&
    (channelAxis === 1 || !isPerChannel) &&
    readers.length > 0 &&
    value.uses.every((use) => canAbsorb(model, use));
  const foldsMean = foldsScale && !readers.some(pads);
  if (foldsScale) for (const conv of readers) absorb(editor, conv, foldsMean ? change : { ...change, mean: [] });

  const constant = (numbers: readonly number[]): Tensor => {
    const dims =
      numbers.length === 1 ? [] : shape.slice(channelAxis).map((_, axis) => (axis === 0 ? numbers.length : 1));
    return required(tensorOfNumbers(type, dims, numbers), "A constant of floats");
  };
  let term: Term = value;
  if (shifts && !foldsMean) term = op("Sub", [term, constant(change.mean)]);
  if (scales && !foldsScale) term = op("Div", [term, constant(change.scale)]);
  if (isNewOutput(term)) interpose(editor, value, term);
  if (!foldsScale) return [];

  removeOrphans(editor, new Pins(model, []));
  const folded = [...(shifts && foldsMean ? ["mean"] : []), ...(scales ? ["scale"] : [])];
  const convs = listed(readers.map(({ label }) => quoted(label)));
  return [
    ...(folded.length > 0 ? [`Folded the ${listed(folded)} into the weights of ${convs}.`] : []),
    ...(shifts && !foldsMean
      ? ["The mean stays a `Sub`, because a convolution that pads would get its borders wrong."]
      : []),
  ];
}

/** Looks past the Cast and the Transpose that another type and another layout have put behind the input. */
function siteOf({ value, type }: Port, channelAxis: number): Site {
  let site: Site = { value, type: type.elementType, channelAxis };
  for (;;) {
    const [reader, other] = site.value.readers;
    const result = other || reader?.graph !== value.graph ? undefined : reader.outputs[0];
    const [perm, isFloat] = [reader?.ints("perm"), elementInfo(site.type).kind === "float"];
    if (!result || result.isOutput) break;
    if (reader?.is("Transpose") && perm) site = { ...site, value: result, channelAxis: perm.indexOf(site.channelAxis) };
    else if (reader?.is("Cast") && (!isFloat || reader.int("to") === elementInfo("float").code)) {
      site = { ...site, value: result, type: elementTypeOfCode(reader.int("to") ?? 0) };
    } else break;
  }
  if (["float", "double", "float16", "bfloat16"].includes(site.type)) return site;
  throw new UserError(
    `${quoted(value.name)} is ${type.elementType}, and the model does not turn it into floats first.`,
  );
}

/** Weights of half precision would be rounded a second time. */
function canAbsorb(model: Model, { node, index }: Use): boolean {
  const [weight, bias] = [node.inputs[1], node.inputs[2]];
  const type = weight && literalOf(model, weight)?.elementType;
  const isPlain = node.is("Conv") && index === 0 && (node.int("group") ?? 1) === 1;
  return isPlain && (type === "float" || type === "double") && (!bias || literalOf(model, bias) !== undefined);
}

const pads = (conv: Node): boolean =>
  (conv.string("auto_pad") ?? "").startsWith("SAME") || (conv.ints("pads") ?? []).some((amount) => amount !== 0);

function absorb(editor: Editor, conv: Node, { mean, scale }: Normalization): void {
  const [weight, bias] = [1, 2].map((index) => conv.inputs[index] && literalOf(editor.model, conv.inputs[index]));
  const old = required(weight, "A Conv's weight");
  const [filters = 0, channels = 1, ...kernel] = old.dims;
  const run = elementCountOf(kernel);
  const factorOf = (runIndex: number): number => 1 / forChannel(scale, runIndex % channels, 1);
  const inserter = new Inserter(editor);
  const set = (index: number, tensor: Tensor): void => {
    const value = conv.inputs[index];
    if (!value?.initializer || value.uses.length > 1 || value.isOutput) inserter.feed(conv, index, tensor);
    else
      editor.setInitializer(
        value,
        tensor.with({ external: value.tensor?.external && { location: value.tensor.external.location } }),
      );
  };
  if (mean.some((each) => each !== 0)) {
    const sums = Float64Array.from((bias && numbersOf(bias)) ?? new Float64Array(filters));
    for (const [index, number] of required(numbersOf(old), "A Conv's weight").entries()) {
      const runIndex = Math.floor(index / run);
      const filter = Math.floor(runIndex / channels);
      sums[filter] = (sums[filter] ?? 0) - number * factorOf(runIndex) * forChannel(mean, runIndex % channels, 0);
    }
    set(2, required(tensorOfNumbers(old.elementType, [filters], sums), "A Conv's bias"));
  }
  if (scale.some((each) => each !== 1)) set(1, scaled(old, { run, factorOf }));
}
