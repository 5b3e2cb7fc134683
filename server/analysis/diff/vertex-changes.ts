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
  const rewiring = describeRewiring(first, second, matching);
  if (rewiring) yield change("structure", rewiring);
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

const MOST_SLOTS_NAMED = 3;

/** Empty if the two read the same. */
function describeRewiring(first: Vertex, second: Vertex, matching: Matching): string {
  const longer = first.inputs.length > second.inputs.length ? first : second;
  const rewired = longer.inputs
    .map((_, index) => ({ from: first.inputs[index], to: second.inputs[index] }))
    .filter(({ from, to }) => (from && to ? matching.counterpart(from) !== to : from !== to));
  const phrases = rewired.slice(0, MOST_SLOTS_NAMED).map(({ from, to }) => describeSlot(from, to, matching));
  // The verb is said once for as long as it stays the same.
  const parts = phrases.map(([verb, rest], index) => (verb === phrases[index - 1]?.[0] ? rest : `${verb} ${rest}`));
  return [...parts, ...(rewired.length > MOST_SLOTS_NAMED ? ["more"] : [])].join(", and ");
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

function fitsInMessage(attribute: Attribute): boolean {
  if (attribute.kind === "string") return isUtf8(attribute.value);
  if (attribute.kind === "strings") return attribute.value.every((text) => isUtf8(text));
  return attribute.kind !== "opaque" && graphsIn(attribute).length + tensorsIn(attribute).length === 0;
}

function spell(attribute: Attribute): string {
  if (!fitsInMessage(attribute)) return quoted(attribute.name);
  return quoted(new AttributePrinter(new StandardDialect()).attribute(attribute, () => ""));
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
