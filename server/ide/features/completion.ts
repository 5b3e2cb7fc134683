import {
  type CompletionItem,
  CompletionItemKind,
  type CompletionList,
  InsertTextFormat,
} from "vscode-languageserver-types";
import { formatInferred } from "../../analysis/shapes";
import { RULES_VERSION } from "../../formats/text/parse-rules";
import { isIdentifier } from "../../formats/text/print-names";
import { isDottedName } from "../../formats/text/print-type";
import type { Span } from "../../formats/text/source-map";
import { attributeKinds } from "../../ir/attribute";
import { elementInfo, knownElementTypes } from "../../ir/element-type";
import type { Graph } from "../../ir/graph";
import { type Node, type Operator, operatorName } from "../../ir/node";
import type { Value } from "../../ir/value";
import { valuesDefinedIn } from "../../ir/walk";
import { printable } from "../../ir/wording";
import { schemasAt } from "../../ops/schemas";
import { allOccurrences, scopeAt } from "../occurrences";
import type { Snapshot } from "../snapshot";
import { cursorAt, type Slot } from "./cursor";
import {
  attributeLabel,
  type Signature,
  signatureLine,
  signatureOf,
  signatureOfFunction,
  signatureOfSchema,
  takesElementType,
} from "./signatures";

/** With more values than this, the list is narrowed as the user types. */
const MAX_VALUES = 200;

const MODEL_KEYS = {
  ir_version: "${1:10}",
  opset_import: '["" : ${1:21}]',
  producer_name: '"$1"',
  producer_version: '"$1"',
  domain: '"$1"',
  model_version: "${1:1}",
  doc_string: '"$1"',
  metadata_props: '["${1:key}": "${2:value}"]',
};
const FUNCTION_KEYS = { domain: '"$1"', overload: '"$1"', opset_import: MODEL_KEYS.opset_import, doc_string: '"$1"' };
const RULES_KEYS = { rules_version: String(RULES_VERSION), opset_import: MODEL_KEYS.opset_import };
const RULE_KEYS = {
  domain: '"${1|pattern,replacement|}"',
  opset_import: MODEL_KEYS.opset_import,
  doc_string: '"$1"',
  min_sqnr: "${1:40}",
};
const TYPE_CONSTRUCTORS = { seq: "($1)", optional: "($1)", map: "($1, $2)", sparse_tensor: "($1)" };

interface Proposal extends Pick<CompletionItem, "label" | "kind" | "detail" | "filterText"> {
  /** Plain text, if it is not the label. */
  readonly text?: string;
  /** What follows the text, in snippet syntax. */
  readonly rest?: string;
}

export function completionsAt(snapshot: Snapshot, offset: number, takesSnippets: boolean): CompletionList {
  const { slot, word } = cursorAt(snapshot, offset);
  const proposals = slot ? proposalsFor(snapshot, slot, word, offset) : [];
  const range = snapshot.rangeOf(word);
  // A word that is being replaced has its brackets or its value already.
  const isContinued = /^[ \t]*[(<=:]/.test(snapshot.parsed.text.slice(word.end, word.end + 80));
  const items = proposals.map(({ text, rest, ...item }, index): CompletionItem => {
    const plain = text ?? item.label;
    const isSnippet = takesSnippets && rest !== undefined && !isContinued;
    return {
      ...item,
      label: printable(item.label),
      sortText: String(index).padStart(5, "0"),
      textEdit: { range, newText: isSnippet ? escapeSnippet(plain) + rest : plain },
      insertTextFormat: isSnippet ? InsertTextFormat.Snippet : InsertTextFormat.PlainText,
    };
  });
  return { isIncomplete: slot?.kind === "input" || slot?.kind === "declared-name", items };
}

function escapeSnippet(text: string): string {
  return text.replace(/[$}\\]/g, "\\$&");
}

function proposalsFor(snapshot: Snapshot, slot: Slot, word: Span, offset: number): Proposal[] {
  const { model } = snapshot;
  const typed = snapshot.parsed.text.slice(word.start, offset);
  const scope = scopeAt(snapshot, offset);
  const quote = (text: string): string => snapshot.dialect.quote(text);
  switch (slot.kind) {
    case "operator":
      return operatorsIn(snapshot, slot.graph);
    case "input":
      return valueProposals(snapshot, valuesBefore(snapshot, slot.node), typed, (name) =>
        scope.spellValue(name, quote),
      );
    case "declared-name":
      return valueProposals(snapshot, valuesDefinedIn(slot.graph).reverse(), typed, (name) =>
        scope.spellInFull(name, quote),
      );
    case "attribute": {
      const written = snapshot.sourceMap.nodes.get(slot.node)?.attributes ?? [];
      const others = slot.node.attributes.filter((_, index) => written[index]?.start !== word.start);
      return attributesOf(snapshot, slot.node, [...slot.given, ...others.map(({ name }) => name)]);
    }
    case "attribute-kind":
      return attributeKinds.map((label) => ({ label, kind: CompletionItemKind.Keyword }));
    case "attribute-value":
      return attributeValues(signatureOf(model, slot.node), slot.name);
    case "reference": {
      const fn = model.functionOf(slot.node.graph);
      return (fn ? signatureOfFunction(fn).attributes : []).map(({ name }) => ({
        label: name,
        text: wordFor(snapshot, name),
        kind: CompletionItemKind.Property,
      }));
    }
    case "header-key":
      return Object.entries<string>(
        snapshot.rules ? (slot.isModel ? RULES_KEYS : RULE_KEYS) : slot.isModel ? MODEL_KEYS : FUNCTION_KEYS,
      )
        .filter(([label]) => !slot.given.includes(label))
        .map(([label, value]) => ({ label, rest: `: ${value}`, kind: CompletionItemKind.Keyword }));
    case "type":
      return types();
    case "dimension":
      return symbols(snapshot, word);
  }
}

function wordFor({ dialect }: Snapshot, name: string): string {
  return isIdentifier(name) ? name : dialect.quote(name);
}

function spellingOf(snapshot: Snapshot, { domain, opType, overload }: Operator): string {
  const prefix = domain && `${isDottedName(domain) ? domain : snapshot.dialect.quote(domain)}.`;
  return prefix + wordFor(snapshot, opType) + (overload && `:${wordFor(snapshot, overload)}`);
}

function operatorsIn(snapshot: Snapshot, graph: Graph): Proposal[] {
  const { model } = snapshot;
  const enclosing = model.functionOf(graph);
  const signatures = [
    ...model.functions.filter((fn) => fn !== enclosing && !snapshot.rules).map(signatureOfFunction),
    ...(enclosing ?? model).opsets.flatMap(({ domain, version }) => schemasAt(domain, version)).map(signatureOfSchema),
  ];
  return signatures.map((signature) => ({
    label: operatorName(signature.operator),
    text: spellingOf(snapshot, signature.operator),
    rest: callSnippet(signature),
    kind: signature.schema ? CompletionItemKind.Function : CompletionItemKind.Method,
    detail: printable(signatureLine(signature)),
  }));
}

/** The snippet for a call, with a tab stop for each required attribute and input. */
function callSnippet({ attributes, inputs }: Signature): string {
  let stops = 0;
  const stop = (text: string): string => `\${${++stops}:${escapeSnippet(text)}}`;
  const required = attributes.filter((each) => each.required).map(({ name, kind }) => `${name} = ${stop(kind ?? "")}`);
  const names = inputs.filter(({ option }) => option !== "optional").map(({ name }) => stop(name));
  return `${required.length > 0 ? ` <${required.join(", ")}>` : ""} (${names.join(", ")})`;
}

function attributesOf(snapshot: Snapshot, node: Node, given: readonly string[]): Proposal[] {
  const attributes = signatureOf(snapshot.model, node)?.attributes ?? [];
  return attributes
    .filter(({ name }) => !given.includes(name))
    .sort((a, b) => Number(b.required) - Number(a.required))
    .map((attribute) => ({
      label: attribute.name,
      text: wordFor(snapshot, attribute.name),
      rest: attribute.kind === "string" ? ' = "$1"' : attribute.kind?.endsWith("s") ? " = [$1]" : " = $1",
      kind: CompletionItemKind.Property,
      detail: attributeLabel(attribute) + (attribute.required ? ", required" : ""),
    }));
}

function attributeValues(signature: Signature | undefined, name: string): Proposal[] {
  const kind = signature?.attributes.find((each) => each.name === name)?.kind;
  if (kind === "tensor" || kind === "type_proto") return types();
  if (!signature || kind !== "int" || !takesElementType(signature, name)) return [];
  return elementTypes().map((label) => {
    const text = String(elementInfo(label).code);
    return { label, text, detail: text, kind: CompletionItemKind.EnumMember };
  });
}

function elementTypes(): typeof knownElementTypes {
  return knownElementTypes.filter((type) => type !== "undefined");
}

function types(): Proposal[] {
  const kind = CompletionItemKind.TypeParameter;
  return [
    ...elementTypes().map((label) => ({ label, kind })),
    ...Object.entries(TYPE_CONSTRUCTORS).map(([label, rest]) => ({ label, rest, kind })),
  ];
}

function symbols(snapshot: Snapshot, word: Span): Proposal[] {
  const names = allOccurrences(snapshot).flatMap((each) =>
    each.kind === "symbol" && each.span.start !== word.start ? each.name : [],
  );
  return Array.from(new Set(names), (label) => ({
    label,
    text: wordFor(snapshot, label),
    kind: CompletionItemKind.TypeParameter,
  }));
}

/** What `node` can read: the values above it, in its graph and those around that, nearest first. */
function valuesBefore({ sourceMap }: Snapshot, node: Node): Value[] {
  const start = sourceMap.nodes.get(node)?.start ?? 0;
  const scopes: Graph[] = [];
  for (let graph: Graph | undefined = node.graph; graph; graph = graph.parent) scopes.push(graph);
  return scopes
    .flatMap((graph) => valuesDefinedIn(graph).reverse())
    .filter(({ producer }) => !producer || (sourceMap.nodes.get(producer)?.end ?? 0) <= start);
}

function valueProposals(
  snapshot: Snapshot,
  values: readonly Value[],
  typed: string,
  spell: (name: string) => string,
): Proposal[] {
  const isQuoted = typed.startsWith('"');
  const wanted = typed.replaceAll('"', "").toLowerCase();
  // Spelling costs more than comparing, so only the values that can match are spelt.
  const stem = wanted.replace(/^[./]+/, "");
  return values
    .filter(({ name }) => name.toLowerCase().includes(stem))
    .map((value) => {
      const text = spell(value.name);
      const isShort = !text.startsWith('"') && text.toLowerCase().includes(wanted);
      return { value, text, label: isShort ? text : value.name };
    })
    .filter(({ label }) => label.toLowerCase().includes(wanted))
    .sort((a, b) => Number(b.label.toLowerCase() === wanted) - Number(a.label.toLowerCase() === wanted))
    .slice(0, MAX_VALUES)
    .map(({ value, text, label }) => ({
      label,
      text,
      filterText: isQuoted ? snapshot.dialect.quote(value.name) : label,
      kind: value.initializer ? CompletionItemKind.Constant : CompletionItemKind.Variable,
      detail: formatInferred(snapshot.shapes.typeOf(value)),
    }));
}
