// The passes that give inputs and outputs another name, element type, layout or normalization.
import { didYouMean, nearest } from "../../analysis/validity/spelling";
import type { Editor } from "../../ir/editor";
import { type KnownElementType, knownElementTypes } from "../../ir/element-type";
import { UserError } from "../../ir/errors";
import type { Model } from "../../ir/model";
import { ownEntry } from "../../ir/own-entry";
import type { Declaration } from "../../ir/value";
import { listed, quoted } from "../../ir/wording";
import { changeInterface } from "../../rewrite/interface/changes";
import { dimsIn } from "../../rewrite/interface/dims";
import { convertiblePort, obstacleToConverting, portsOf } from "../../rewrite/interface/port-edits";
import type { InterfaceChange } from "../../rewrite/interface/record";
import { type Cursor, definePass } from "../pass";
import type { PassResult } from "../result";
import { numbersByInput, pairs, rename } from "./options";

const portAt = (model: Model, { value }: Cursor): Declaration | undefined =>
  value?.isInput || value?.isOutput ? portsOf(model).find((port) => port.value === value) : undefined;

export function convertiblePortAt(model: Model, cursor: Cursor): Declaration | undefined {
  const port = portAt(model, cursor);
  return port && obstacleToConverting(port) === undefined ? port : undefined;
}

function applyAll(editor: Editor, changes: readonly InterfaceChange[], example: string): PassResult {
  if (changes.length === 0) throw new UserError(`Say what is to change, as in ${example}.`);
  return { notes: changes.flatMap((change) => changeInterface(editor, change)) };
}

const describePairs = (entries: Readonly<Record<string, string>>, word: string): string =>
  listed(Object.entries(entries).map(([name, value]) => `${quoted(name)} ${word}${quoted(value)}`));

/**
 * @pass rename
 * Gives inputs and outputs new names, all at once, so two ports can swap names. An inner value that has one of the new
 * names is renamed. The pass refuses if two ports would have one name, or if an annotation uses the old name.
 */
export const renamePorts = definePass({
  id: "rename",
  title: "Rename inputs and outputs",
  changes: "interface",
  options: { rename },
  actionsAt(model, cursor) {
    const port = portAt(model, cursor);
    if (!port) return [];
    const { name } = port.value;
    const asks = { option: "rename", prefix: `${name}=`, help: `The new name of ${quoted(name)}.`, suggestion: name };
    return [{ title: `Rename the ${port.role} ${quoted(name)}`, asks }];
  },
  titleFor: (context) => `Rename ${describePairs(context.rename, "to ")}`,
  apply(editor, request) {
    const names = Object.entries(request.rename);
    return applyAll(editor, names.length > 0 ? [{ kind: "rename", names }] : [], "--rename input.1=image");
  },
});

/** What NumPy and PyTorch call the types that ONNX names otherwise. */
const TYPE_ALIASES = {
  float32: "float",
  float64: "double",
  fp32: "float",
  fp16: "float16",
  half: "float16",
  long: "int64",
};

function elementTypeNamed(typed: string): KnownElementType {
  const name = ownEntry(TYPE_ALIASES, typed.toLowerCase()) ?? typed.toLowerCase();
  const type = knownElementTypes.find((each) => each === name);
  if (type) return type;
  throw new UserError(`${quoted(typed)} is no element type.${didYouMean(nearest(name, knownElementTypes, String))}`);
}

/**
 * @pass retype
 * Puts a `Cast` between a port and the model, except that a `Gather` reads int32 indices directly. An input's numbers
 * are converted as they are, so a pixel of 255 becomes 255.0 unless you also give a scale. A float output that becomes
 * an integer is rounded, and clamped to the type's range. The pass refuses an input with an initializer.
 */
export const retype = definePass({
  id: "retype",
  title: "Change the element types of inputs and outputs",
  changes: "interface",
  options: {
    retype: pairs({
      help: "New element types for inputs and outputs.",
      placeholder: "port=type",
      example: "input_ids=int32",
      runsPass: true,
      check: (_, type) => elementTypeNamed(type),
    }),
  },
  actionsAt(model, cursor) {
    const port = convertiblePortAt(model, cursor);
    if (port?.type?.kind !== "tensor" || port.type.elementType === "string") return [];
    const [{ name }, { elementType }] = [port.value, port.type];
    const suggestion = elementType === "int64" ? "int32" : port.role === "input" ? "uint8" : "float16";
    const help = `The new element type of ${quoted(name)}, which is ${elementType} now.`;
    return [
      {
        title: `Change the element type of ${quoted(name)}`,
        asks: { option: "retype", prefix: `${name}=`, help, suggestion },
      },
    ];
  },
  titleFor: (context) => `Make ${describePairs(context.retype, "")}`,
  apply: (editor, request) =>
    applyAll(
      editor,
      Object.entries(request.retype).map(([port, type]) => ({ kind: "retype", port, type: elementTypeNamed(type) })),
      "--retype input_ids=int32",
    ),
});

/** `NCHW:NHWC`; or only `NHWC`, which comes from the layout with its channels at the other end. */
function parseLayouts(typed: string): { from: string; to: string } {
  const [, given, to = ""] = /^(?:([A-Z]+)\s*(?::|->)\s*)?([A-Z]+)$/.exec(typed.toUpperCase()) ?? [];
  const others = to.replace("C", "");
  const from = given ?? (to.endsWith("C") ? others.replace(/^N?/, "$&C") : `${others}C`);
  const letters = new Set(from);
  if (
    letters.size === from.length &&
    from.length === to.length &&
    from !== to &&
    [...letters].every((letter) => to.includes(letter))
  ) {
    return { from, to };
  }
  throw new UserError(
    `${quoted(typed)} is no change of layout. Give NHWC or NCHW, or the same letters in two orders, as in NCW:NWC.`,
  );
}

/** The numbers of channels that images have. */
const USUAL_CHANNELS: readonly unknown[] = [1, 3, 4];

function layoutChange(model: Model, port: string, typed: string): InterfaceChange {
  const { from, to } = parseLayouts(typed);
  const { role, type } = convertiblePort(model, port);
  const [was, is] = [from, to].map((letters) => type.shape?.[letters.indexOf("C")]);
  if (
    role === "input" &&
    typed.length === to.length &&
    type.shape?.length === to.length &&
    is === 3 &&
    !USUAL_CHANNELS.includes(was)
  ) {
    throw new UserError(
      `${quoted(port)} seems to be ${to} already. If it is not, give both layouts, as in ${from}:${to}.`,
    );
  }
  return { kind: "layout", port, perm: Array.from(to, (letter) => from.indexOf(letter)) };
}

/**
 * @pass layout
 * Puts a `Transpose` between a port and the model. `NHWC` alone means "from `NCHW`", and the other way round. For any
 * other order give both layouts, as in `--layout tokens=NTC:TNC`. The pass refuses a port of another rank, and an input
 * with an initializer.
 */
export const layout = definePass({
  id: "layout",
  title: "Change the layouts of inputs and outputs",
  changes: "interface",
  options: {
    layout: pairs({
      help: "New layouts for inputs and outputs: `NHWC`, `NCHW`, or the old and the new one, as in `NCW:NWC`.",
      placeholder: "port=layout",
      example: "image=NHWC",
      runsPass: true,
      check: (_, layouts) => parseLayouts(layouts),
    }),
  },
  actionsAt(model, cursor) {
    const port = convertiblePortAt(model, cursor);
    const dims = dimsIn(port?.type);
    const [first, last] =
      ownEntry({ 3: ["NCW", "NWC"], 4: ["NCHW", "NHWC"], 5: ["NCDHW", "NDHWC"] }, String(dims.length)) ?? [];
    if (!port || !first || !last) return [];
    const { name } = port.value;
    const suggestion = dims.at(-1) === 3 ? `${last}:${first}` : `${first}:${last}`;
    const help = `The present layout of ${quoted(name)} and the new one, with a letter for each axis.`;
    return [
      {
        title: `Change the layout of ${quoted(name)}`,
        asks: { option: "layout", prefix: `${name}=`, help, suggestion },
      },
    ];
  },
  titleFor: (context) => `Change the layout of ${describePairs(context.layout, "by ")}`,
  apply: (editor, request) =>
    applyAll(
      editor,
      Object.entries(request.layout).map(([port, typed]) => layoutChange(editor.model, port, typed)),
      "--layout image=NHWC",
    ),
});

/** The input that numbers without a name are for. */
function onlyImageOf(model: Model): string {
  const inputs = portsOf(model).filter((port) => port.role === "input" && obstacleToConverting(port) === undefined);
  const [image, other] = inputs.length > 1 ? inputs.filter(({ type }) => dimsIn(type).length > 2) : inputs;
  if (image && !other) return image.value.name;
  throw new UserError("Name the input that the numbers are for, as in --mean image=123.7,116.3,103.5.");
}

/**
 * @pass normalize
 * Makes the model compute `(x - mean) / scale` itself. Give one number, or one for each channel, and leave out the
 * input's name if there is only one image. The channels are on the second, the last or the first axis, whichever has
 * that size.
 *
 * If only plain convolutions with constant weights read the input, the scale goes into their weights. The mean goes
 * into their bias unless one of them pads, since the padding would then stand for black. Otherwise the pass adds a
 * `Sub` and a `Div`.
 */
export const normalize = definePass({
  id: "normalize",
  title: "Bake a mean and a scale into an input",
  changes: "interface",
  options: {
    mean: numbersByInput({
      help: "What the model is to subtract from an input: one number, or one for each channel.",
      runsPass: true,
    }),
    scale: numbersByInput({
      help: "What the model is to divide an input by, after its mean is subtracted.",
      runsPass: true,
    }),
  },
  actionsAt(model, cursor) {
    const port = convertiblePortAt(model, cursor);
    if (port?.role !== "input" || dimsIn(port.type).length < 3) return [];
    const { name } = port.value;
    const [prefix, isColour] = [`${name}=`, dimsIn(port.type).includes(3)];
    const scale = {
      option: "scale",
      prefix,
      help: "What to divide by then: one number, or one for each channel.",
      suggestion: isColour ? "58.395, 57.12, 57.375" : "255",
    };
    const asks = {
      option: "mean",
      prefix,
      help: `What to subtract first: one number, or one for each channel.${isColour ? " These are ImageNet's, for pixels from 0 to 255." : ""}`,
      suggestion: isColour ? "123.675, 116.28, 103.53" : "0",
      next: scale,
    };
    return [{ title: `Bake a mean and a scale into ${quoted(name)}`, asks }];
  },
  titleFor: ({ mean, scale }) =>
    `Bake a mean and a scale into ${listed(Object.keys({ ...mean, ...scale }).map(quoted))}`,
  apply(editor, request) {
    const byPort = (given: typeof request.mean): Map<string, number[]> =>
      new Map(Object.entries(given).map(([name, numbers]) => [name || onlyImageOf(editor.model), [...numbers]]));
    const [means, scales] = [byPort(request.mean), byPort(request.scale)];
    const changes = Array.from(new Set([...means.keys(), ...scales.keys()]), (port): InterfaceChange => ({
      kind: "normalize",
      port,
      mean: means.get(port) ?? [0],
      scale: scales.get(port) ?? [1],
    }));
    return applyAll(editor, changes, "--mean image=127.5 --scale image=127.5");
  },
});
