import { pinReasons, Pins } from "../../analysis/pins";
import { hasDeviceConfigurations, trainingGraphs } from "../../formats/binary/kept-fields";
import { Printer } from "../../formats/text/print-model";
import { isIdentifier, printName } from "../../formats/text/print-names";
import type { Span } from "../../formats/text/source-map";
import { labelPlace, type TextChange } from "../../formats/text/text-changes";
import { UserError } from "../../ir/errors";
import type { LocalFunction } from "../../ir/model";
import { type Operator, operatorName } from "../../ir/node";
import { Value } from "../../ir/value";
import { allNodes, graphsUnder } from "../../ir/walk";
import { quoted } from "../../ir/wording";
import type { Range, TextEdit } from "../../protocol";
import { hasSchema } from "../../ops/schemas";
import { allOccurrences, moduleAt, type Occurrence, sameReferent, scopeAt, whatIsAt } from "../occurrences";
import type { Snapshot } from "../snapshot";

type Renamable = Exclude<Occurrence, { kind: "operator" | "attribute" }>;

function nameOf(target: Renamable): string {
  if (target.kind === "value") return target.value.name;
  return target.kind === "function" ? target.fn.opType : target.name;
}

/** Throws the reason if what stands at `offset` cannot be renamed to anything. */
function targetAt(snapshot: Snapshot, offset: number): Renamable {
  const { name: target } = whatIsAt(snapshot, offset);
  if (!target || target.kind === "operator" || target.kind === "attribute") {
    throw new UserError(
      "Only values, dimension symbols, and the model's functions and their attributes can be renamed.",
    );
  }
  const name = nameOf(target);
  const reason = hiddenReliance(snapshot, target, name) ?? unreadMention(snapshot, name);
  if (reason !== undefined) throw new UserError(`${quoted(name)} ${reason}, which a rename cannot change.`);
  return target;
}

export function prepareRename(snapshot: Snapshot, offset: number): { range: Range; placeholder: string } {
  const target = targetAt(snapshot, offset);
  return { range: snapshot.rangeOf(target.span), placeholder: nameOf(target) };
}

/** The new name is taken as it stands, except that quotes around all of it are dropped. */
export function renameAt(snapshot: Snapshot, offset: number, typed: string): TextEdit[] {
  const target = targetAt(snapshot, offset);
  const name = /^"([^"\\]*)"$/.exec(typed)?.[1] ?? typed;
  if (name === nameOf(target)) return [];
  if (name.trim() === "") throw new UserError("A name cannot be empty.");
  const occurrences = allOccurrences(snapshot);
  const reason =
    clash(snapshot, target, name, occurrences) ??
    hiddenReliance(snapshot, target, name) ??
    unreadMention(snapshot, name);
  if (reason !== undefined) throw new UserError(`${quoted(name)} ${reason}. Choose another name.`);

  // ONNX's own parser takes these two only as identifiers.
  const isWord = target.kind === "function" || target.kind === "parameter";
  if (isWord && !isIdentifier(name)) {
    throw new UserError(`${quoted(name)} will not do here. Use letters, digits and \`_\`, with no digit first.`);
  }
  const spans = occurrences.filter((other) => sameReferent(target, other)).map(({ span }) => span);
  const newText = isWord ? name : printName(name, (text) => snapshot.dialect.quote(text));
  const changes =
    target.kind === "value"
      ? valueChanges(snapshot, target.value, name, spans)
      : spans.map((span) => ({ ...span, text: newText }));
  return changes.map((change) => ({ range: snapshot.rangeOf(change), newText: change.text }));
}

/** Each module spells the name in its own way. The node keeps its name, which the old name may have implied. */
function valueChanges(snapshot: Snapshot, value: Value, name: string, spans: readonly Span[]): TextChange[] {
  const { dialect, parsed, sourceMap } = snapshot;
  const quote = (text: string): string => dialect.quote(text);
  const changes = spans.map((span) => {
    const [scope, { item }] = [scopeAt(snapshot, span.start), whatIsAt(snapshot, span.start)];
    return { ...span, text: item ? scope.spellInFull(name, quote) : scope.spellValue(name, quote) };
  });
  const producer = value.producer && sourceMap.nodes.get(value.producer);
  if (!producer || producer.label || producer.broken || producer.node.outputs[0] !== value) return changes;
  const label = new Printer(dialect).label(producer.node, name, producer.scope);
  return label ? [...changes, { ...labelPlace(parsed.text, producer), text: label }] : changes;
}

// Each of the following gives the rest of a sentence that starts with the name.

function clash(snapshot: Snapshot, target: Renamable, name: string, all: readonly Occurrence[]): string | undefined {
  if (target.kind === "function") return functionClash(snapshot, target.fn, name);
  const other = all.find((each) => {
    if (target.kind !== "value") return sameReferent({ ...target, name }, each);
    if (each.kind !== "value" || each.value.name !== name) return false;
    return each.value.graph.encloses(target.value.graph) || target.value.graph.encloses(each.value.graph);
  });
  if (!other) return undefined;
  const place = `on line ${snapshot.rangeOf(other.span).start.line + 1}`;
  if (other.kind === "symbol") return `is another dimension, ${place}, and one name would claim that both are equal`;
  const shadows = other.kind === "value" && target.kind === "value" && other.value.graph !== target.value.graph;
  return shadows ? `is in use ${place}, and one of the two would shadow the other` : `is already in use, ${place}`;
}

function renamed({ domain, overload }: LocalFunction, opType: string): Operator {
  return { domain, overload, opType };
}

function functionClash({ model }: Snapshot, fn: LocalFunction, name: string): string | undefined {
  const operator = renamed(fn, name);
  if (model.functionCalledBy(operator)) return "is already a function in this domain";
  const isCalled = allNodes(model).some((node) => operatorName(node) === operatorName(operator));
  return isCalled || hasSchema(name, fn.domain) ? "is already an operator in this domain" : undefined;
}

/** Fields that the text does not show refer to things by name. */
function hiddenReliance({ model }: Snapshot, target: Renamable, name: string): string | undefined {
  if (target.kind === "value") {
    // The user may rename inputs and outputs, so the pins are asked about an undeclared value of the same name. That
    // leaves only the reasons that the text does not show.
    const pin = new Pins(model, []).of(new Value(name, target.value.graph));
    return pin && pinReasons[pin];
  }
  if (target.kind === "symbol") {
    return hasDeviceConfigurations(model) ? "may be named by a sharding annotation" : undefined;
  }
  const called = operatorName(target.kind === "function" ? renamed(target.fn, name) : target.fn);
  const nodes = trainingGraphs(model)
    .flatMap((graph) => graphsUnder(graph))
    .flatMap((graph) => graph.nodes);
  return nodes.some((node) => operatorName(node) === called) ? pinReasons.training : undefined;
}

/** What the parser had to skip may use the name. */
function unreadMention(snapshot: Snapshot, name: string): string | undefined {
  if (!snapshot.hasSyntaxErrors || name === "") return undefined;
  const { text } = snapshot.parsed;
  // Every short spelling of a name has its last word, with or without the exporter's suffix.
  const { exporter } = snapshot.parsed;
  const stem = exporter?.suffix && name.endsWith(exporter.suffix) ? name.slice(0, -exporter.suffix.length) : name;
  const lastWord = exporter && /[./](\w+)$/.exec(stem)?.[1];
  const spelling = lastWord ?? snapshot.dialect.quote(name).slice(1, -1);
  for (let start = text.indexOf(spelling); start >= 0; start = text.indexOf(spelling, start + 1)) {
    const end = start + spelling.length;
    const after = exporter?.suffix && text.startsWith(exporter.suffix, end) ? end + exporter.suffix.length : end;
    if (/\w/.test(text.charAt(start - 1) + text.charAt(after))) continue;
    const { name: known, item, node } = whatIsAt(snapshot, start);
    if (known ?? item ?? (node && !node.broken)) continue;
    if (moduleAt(snapshot, start)) continue;
    return `stands on line ${snapshot.rangeOf({ start, end }).start.line + 1}, in text with a syntax error`;
  }
  return undefined;
}
