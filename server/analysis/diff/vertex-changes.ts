import { isUtf8 } from "node:buffer";
import { StandardDialect } from "../../formats/text/dialect";
import { AttributePrinter } from "../../formats/text/print-attribute";
import { printType } from "../../formats/text/print-type";
import { type Attribute, graphsIn, tensorsIn } from "../../ir/attribute";
import { elementInfo } from "../../ir/element-type";
import { numberReader } from "../../ir/elements";
import { Node, operatorName } from "../../ir/node";
import type { Tensor } from "../../ir/tensor";
import type { Value } from "../../ir/value";
import { grouped, quoted } from "../../ir/wording";
import type { Change } from "./change";
import type { Matching } from "./matching";
import type { Vertex, Vocabulary } from "./vertices";

export function describeVertex(vertex: Vertex): string {
  return nameOfVertex(vertex) + (vertex.fn ? ` in function ${quoted(operatorName(vertex.fn))}` : "");
}

function nameOfVertex({ subject, kind }: Vertex): string {
  return subject instanceof Node
    ? `${quoted(operatorName(subject))} ${quoted(subject.label)}`
    : `${kind} ${quoted(subject.name)}`;
}

/** How two vertices that stand for each other differ. */
export function* changesBetween(
  first: Vertex,
  second: Vertex,
  matching: Matching,
  vocabulary: Vocabulary,
): Iterable<Change> {
  const change = (aspect: Change["aspect"], what: string): Change => {
    const message = `${describeVertex(first)} ${what}.`;
    return { aspect, kind: "changed", message, before: first.subject, after: second.subject };
  };
  const [a, b] = [first.subject, second.subject];
  if (first.kind !== second.kind) yield change("structure", `is now ${nameOfVertex(second)}`);
  const isRewired = (_: unknown, index: number): boolean => {
    const [from, to] = [first.inputs[index], second.inputs[index]];
    return from && to ? matching.counterpart(from) !== to : from !== to;
  };
  const slots = Array.from({ length: Math.max(first.inputs.length, second.inputs.length) }, (_, index) => index).filter(
    isRewired,
  );
  if (slots.length > 0) {
    const phrases = slots.slice(0, 3).map((index) => describeSlot(first.inputs[index], second.inputs[index], matching));
    // The verb is said once for as long as it stays the same.
    const sentence = phrases.map(([verb, rest], index) =>
      verb === phrases[index - 1]?.[0] ? rest : `${verb} ${rest}`,
    );
    yield change("structure", `${sentence.join(", and ")}${slots.length > 3 ? ", and more" : ""}`);
  }
  const present = ({ outputs }: Vertex): string => outputs.flatMap((output, index) => (output ? index : [])).join();
  if (first.kind === second.kind && present(first) !== present(second)) yield change("structure", "has other outputs");

  if (first.details === second.details) return;
  if (first.tensor && second.tensor) {
    const [from, to] = [printType(first.tensor.type), printType(second.tensor.type)];
    yield from === to
      ? change("weights", describeWeights(first.tensor, second.tensor))
      : change("shapes", `is ${quoted(to)}, and was ${quoted(from)}`);
  } else if (first.kind !== second.kind) return;
  else if (!(a instanceof Node && b instanceof Node)) yield change("weights", "has other values");
  else yield change("attributes", describeAttributes(a, b, vocabulary));
}

function describeSlot(
  from: Value | undefined,
  to: Value | undefined,
  { before, after }: Matching,
): [verb: string, rest: string] {
  if (!from || !to) return [to ? "also reads" : "no longer reads", quoted((from ?? to)?.name ?? "")];
  const [was, is] = [before.definitions.get(from), after.definitions.get(to)];
  if (from.name === to.name && was && is)
    return ["reads", `${quoted(to.name)} from ${nameOfVertex(is)} in place of ${nameOfVertex(was)}`];
  const isEqual = was?.tensor && is?.tensor && was.details === is.details;
  return ["reads", `${quoted(to.name)} in place of ${isEqual ? "the equal constant " : ""}${quoted(from.name)}`];
}

function describeAttributes(first: Node, second: Node, vocabulary: Vocabulary): string {
  const keyOf = (attribute: Attribute | undefined): string | undefined =>
    attribute && vocabulary.ofAttribute(attribute);
  const names = [...new Set([...first.attributes, ...second.attributes].map(({ name }) => name))];
  const phrases = names.flatMap((name) => {
    const [from, to] = [first.attribute(name), second.attribute(name)];
    if (keyOf(from) === keyOf(to)) return [];
    if (!from || !to) return to ? `gains ${spell(to)}` : from ? `loses ${spell(from)}` : [];
    return spell(from) === spell(to) ? `has another ${spell(to)}` : `has ${spell(to)}, and had ${spell(from)}`;
  });
  return phrases.join("; ");
}

function spell(attribute: Attribute): string {
  const isPlain = attribute.kind !== "opaque" && graphsIn(attribute).length + tensorsIn(attribute).length === 0;
  const isText =
    attribute.kind !== "string" && attribute.kind !== "strings"
      ? true
      : [attribute.value].flat().every((text) => isUtf8(text));
  return quoted(
    isPlain && isText ? new AttributePrinter(new StandardDialect()).attribute(attribute, () => "") : attribute.name,
  );
}

/** Streams both tensors, which have one type and shape. */
function describeWeights(first: Tensor, second: Tensor): string {
  const { elementType, elementCount } = first;
  const others = second.content.chunks()[Symbol.iterator]();
  let [seen, differing, largest] = [0, 0, 0];
  for (const chunk of first.content.chunks()) {
    const other = others.next();
    const [from, to] = [
      numberReader(elementType, chunk),
      other.done === true ? undefined : numberReader(elementType, other.value),
    ];
    if (!from || !to) return "has other values";
    const count = Math.min(elementCount - seen, Math.floor((8 * chunk.length) / elementInfo(elementType).bits));
    for (let index = 0; index < count; index++) {
      if (Object.is(from(index), to(index))) continue;
      differing++;
      largest = Math.max(largest, Math.abs(from(index) - to(index)));
    }
    seen += count;
    if (elementCount === 1) return `is ${Number(to(0).toPrecision(7))}, and was ${Number(from(0).toPrecision(7))}`;
  }
  if (differing === 0) return "has other values";
  return `differs in ${grouped(differing)} of ${grouped(elementCount)} elements, by up to ${Number(largest.toPrecision(3))}`;
}
