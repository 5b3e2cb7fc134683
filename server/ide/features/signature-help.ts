import type { ParameterInformation, SignatureHelp } from "vscode-languageserver-types";
import { operatorName } from "../../ir/node";
import { listed, printable } from "../../ir/wording";
import { shortened } from "../markdown";
import type { Snapshot } from "../snapshot";
import { cursorAt } from "./cursor";
import { attributeLabel, type FormalAttribute, type Port, portLabel, repeats, signatureOf } from "./signatures";

interface Parameter {
  readonly label: string;
  readonly note: string | undefined;
}

/** Between parentheses it follows the inputs, and between angle brackets the attributes. */
export function signatureHelpAt(snapshot: Snapshot, offset: number): SignatureHelp | undefined {
  const { slot, word } = cursorAt(snapshot, offset);
  if (!slot || !("node" in slot)) return undefined;
  const signature = signatureOf(snapshot.model, slot.node);
  if (!signature) return undefined;
  const { operator, inputs, outputs, attributes } = signature;
  const name = operatorName(operator);

  if (slot.kind === "input") {
    const last = inputs.at(-1);
    const active = last && repeats(last) ? Math.min(slot.index, inputs.length - 1) : slot.index;
    return helpOf(`${outputs.map(portLabel).join(", ")} = ${name} (`, inputs.map(inputParameter), ")", active);
  }
  const begun = snapshot.parsed.text.slice(word.start, word.end);
  const active = attributes.findIndex((each) =>
    slot.kind === "attribute" ? begun !== "" && each.name.startsWith(begun) : each.name === slot.name,
  );
  return helpOf(`${name} <`, attributes.map(attributeParameter), ">", active < 0 ? attributes.length : active);
}

function inputParameter(port: Port): Parameter {
  const types = Array.from(port.allowedTypes ?? [], (type) => type.replace(/tensor\((\w+)\)/, "$1"));
  return { label: portLabel(port), note: types.length > 0 ? `Takes ${listed(types, 12)}.` : undefined };
}

function attributeParameter(attribute: FormalAttribute): Parameter {
  return { label: shortened(attributeLabel(attribute), 80), note: attribute.required ? "Required." : "Optional." };
}

/** An `activeParameter` past the end marks none. */
function helpOf(
  opening: string,
  parameters: readonly Parameter[],
  closing: string,
  activeParameter: number,
): SignatureHelp {
  let label = printable(opening);
  const placed = parameters.map(({ label: text, note }, index): ParameterInformation => {
    if (index > 0) label += ", ";
    const start = label.length;
    label += printable(text);
    return { label: [start, label.length], ...(note !== undefined && { documentation: note }) };
  });
  return { signatures: [{ label: label + closing, parameters: placed }], activeSignature: 0, activeParameter };
}
