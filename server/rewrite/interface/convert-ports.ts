// Other names, element types and layouts for a model's inputs and outputs.
import type { Editor } from "../../ir/editor";
import { elementInfo, type ElementType } from "../../ir/element-type";
import { required, UserError } from "../../ir/errors";
import { tensorType } from "../../ir/type";
import type { Use } from "../../ir/value";
import { quoted } from "../../ir/wording";
import { tensorOfNumbers } from "../../ops/evaluate";
import { schemaAt } from "../../ops/schemas";
import { cast, transpose } from "../builders";
import { op } from "../term";
import {
  appendTo,
  convertiblePort,
  hiddenReliance,
  interpose,
  portNamed,
  portsOf,
  redeclare,
  standardOpset,
  vacateNames,
} from "./port-edits";
import type { ChangeOf } from "./record";

/** Round, and a Clip whose bounds are inputs, came with this opset. */
const ROUND_SINCE = 11;

/** All at once, so two ports can swap their names. An inner value that has a new name gives way. */
export function renamePorts(editor: Editor, { names }: ChangeOf<"rename">): string[] {
  const { model } = editor;
  const ports = portsOf(model);
  const renamed = new Map(names.map(([from, to]) => [portNamed(from, ports, "input or output").value, to]));
  const taken = new Map<string, string>();
  for (const value of new Set(ports.map((port) => port.value))) {
    const name = renamed.get(value) ?? value.name;
    const other = taken.get(name);
    if (other !== undefined)
      throw new UserError(`${quoted(other)} and ${quoted(value.name)} would both be named ${quoted(name)}.`);
    taken.set(name, value.name);
  }
  for (const name of names.flat()) {
    if (name.trim() === "") throw new UserError("A name cannot be empty.");
    const reliance = hiddenReliance(model, name);
    if (reliance !== undefined) throw new UserError(`${reliance}, which a rename cannot change.`);
  }
  const notes = vacateNames(editor, new Set(renamed.values()));
  for (const [value, name] of renamed) if (value.name !== name) editor.rename(value, name);
  return notes;
}

/** The least and the greatest number of an integer type. */
export function rangeOfType(type: ElementType): readonly [number, number] | undefined {
  const { kind, bits } = elementInfo(type);
  if (kind === "unsigned") return [0, 2 ** bits - 1];
  return kind === "signed" ? [-(2 ** (bits - 1)), 2 ** (bits - 1) - 1] : undefined;
}

export function retypePort(editor: Editor, { port: name, type: to }: ChangeOf<"retype">): string[] {
  const { value, role, type } = convertiblePort(editor.model, name);
  const from = type.elementType;
  if (from === to) throw new UserError(`${quoted(name)} is ${to} already.`);
  const { opset } = standardOpset(editor);
  const castable = schemaAt("Cast", "", opset)?.inputs[0]?.allowedTypes;
  const odd = [from, to].find((each) => each === "string" || !castable?.has(`tensor(${each})`));
  if (odd)
    throw new UserError(
      `${quoted(name)} cannot become ${to}, because at opset ${opset} no Cast converts numbers and ${odd}.`,
    );
  const [wasFloat, range] = [elementInfo(from).kind === "float", rangeOfType(to)];

  if (role === "input") {
    // An index serves as it is, and so the model needs no int64 for it.
    const isIndex = ({ node, index }: Use): boolean =>
      node.is("Gather") && index === 1 && (to === "int32" || to === "int64");
    const isWidened = elementInfo(to).kind === elementInfo(from).kind && elementInfo(to).bits < elementInfo(from).bits;
    interpose(editor, value, cast(value, from), (use) => isIndex(use) || (isWidened && use.node.is("Cast")));
  } else if (wasFloat && range) {
    if (opset < ROUND_SINCE) {
      throw new UserError(
        `${quoted(name)} can be rounded to ${to} only from opset ${ROUND_SINCE} on. Move the model there first.`,
      );
    }
    // A Cast alone would cut the fraction off, and leaves what lies out of range undefined.
    const bounds = range.map((bound) => (Math.abs(bound) > 2 ** 24 ? bound * (1 - 2 ** -24) : bound));
    const [least, most] = bounds.map((bound) => required(tensorOfNumbers("float", [], [bound]), "A bound"));
    appendTo(editor, value, (inner) =>
      cast(op("Clip", [op("Round", [from === "float" ? inner : cast(inner, "float")]), least, most]), to),
    );
  } else appendTo(editor, value, (inner) => cast(inner, to));
  redeclare(editor, value, { ...type, elementType: to });

  if (role === "input" || !range || range[1] >= (rangeOfType(from)?.[1] ?? Infinity)) return [];
  const limits = `from ${range[0]} to ${range[1]}`;
  return [
    wasFloat
      ? `${quoted(name)} is rounded to the nearest integer ${limits}.`
      : `${quoted(name)} now only holds numbers ${limits}.`,
  ];
}

export function permutePort(editor: Editor, { port: name, perm }: ChangeOf<"layout">): string[] {
  const { value, role, type } = convertiblePort(editor.model, name);
  const { shape } = type;
  if (shape && shape.length !== perm.length) {
    throw new UserError(`${quoted(name)} has rank ${shape.length}, and the layout has ${perm.length} axes.`);
  }
  const inverse = perm.map((_, axis) => perm.indexOf(axis));
  if (role === "input") interpose(editor, value, transpose(value, inverse));
  else appendTo(editor, value, (inner) => transpose(inner, perm));
  // The denotations of the old axes would be wrong, so the type is a new one.
  redeclare(editor, value, tensorType(type.elementType, shape && perm.map((axis) => shape[axis])));
  return [];
}
