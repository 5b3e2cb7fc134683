import type { Model } from "../../ir/model";
import { canonicalDomain, Node, operatorName } from "../../ir/node";
import { quoted } from "../../ir/wording";
import { ASPECTS, type Change, type Diff } from "./change";
import { Matching } from "./matching";
import { PortComparison } from "./port-changes";
import { changesBetween, describeVertex } from "./vertex-changes";
import { sideOf, Vocabulary } from "./vertices";

export { ASPECTS, type Change, type Diff };

/** What differs between two models, whatever their names and the order of their nodes. It reads the weights. */
export function diffModels(first: Model, second: Model): Diff {
  const vocabulary = new Vocabulary([first, second]);
  const [before, after] = [sideOf(first, vocabulary), sideOf(second, vocabulary)];
  const matching = new Matching(before, after, vocabulary);
  const ports = new PortComparison(matching);

  const inBefore = before.vertices.flatMap((vertex): Change[] => {
    const partner = matching.partners.get(vertex);
    if (partner) return [...changesBetween(vertex, partner, matching, vocabulary)];
    return [{ aspect: "structure", kind: "removed", message: describeVertex(vertex), before: vertex.subject }];
  });
  const added = after.vertices
    .filter((vertex) => !matching.taken.has(vertex))
    .map((vertex): Change => ({
      aspect: "structure",
      kind: "added",
      message: describeVertex(vertex),
      after: vertex.subject,
    }));
  const changes = [
    ...headerChanges(first, second),
    ...[...matching.graphs].flatMap(([from, to]) => [...ports.changes(from, to)]),
    ...functionChanges(first, second, matching, vocabulary),
    ...inBefore,
    ...added,
  ];
  // Constants come and go with their operators, which say more.
  const rankOf = ({ aspect, before: from, after: to }: Change): number =>
    2 * ASPECTS.indexOf(aspect) + Number(aspect === "structure" && isConstant(from ?? to));
  changes.sort((a, b) => rankOf(a) - rankOf(b));
  const pairs = new Map([...matching.partners].map(([from, to]) => [from.subject, to.subject]));
  return { changes, pairs, renamedPorts: ports.renamed };
}

function isConstant(subject: Change["before"]): boolean {
  if (subject instanceof Node) return subject.is("Constant");
  return subject?.initializer !== undefined && !subject.isInput;
}

function headerChanges(first: Model, second: Model): Change[] {
  const entriesOf = ({ irVersion, opsets, metadata }: Model): Map<string, string> =>
    new Map([
      ["The IR version", String(irVersion)],
      ...opsets.map(
        ({ domain, version }) =>
          [`The opset of ${quoted(canonicalDomain(domain) || "ai.onnx")}`, String(version)] as const,
      ),
      ...metadata.map(([key, value]) => [`The metadata entry ${quoted(key)}`, value] as const),
    ]);
  const [from, to] = [entriesOf(first), entriesOf(second)];
  const spell = (value: string | undefined): string => (value === undefined ? "absent" : quoted(value));
  return [...new Set([...from.keys(), ...to.keys()])]
    .filter((what) => from.get(what) !== to.get(what))
    .map((what) => ({
      aspect: "model",
      kind: "changed",
      message: `${what} is ${spell(to.get(what))}, and was ${spell(from.get(what))}.`,
    }));
}

function* functionChanges(
  first: Model,
  second: Model,
  { functions, takenFunctions }: Matching,
  vocabulary: Vocabulary,
): Iterable<Change> {
  for (const fn of first.functions) {
    const [name, partner] = [`function ${quoted(operatorName(fn))}`, functions.get(fn)];
    const [from, to] = [fn, partner].map((one) =>
      one?.attributeDefaults
        .map((attribute) => vocabulary.ofAttribute(attribute))
        .sort()
        .join(),
    );
    if (!partner) yield { aspect: "structure", kind: "removed", message: name };
    else if (from !== to) yield { aspect: "attributes", kind: "changed", message: `${name} has other defaults.` };
  }
  for (const fn of second.functions) {
    if (!takenFunctions.has(fn))
      yield { aspect: "structure", kind: "added", message: `function ${quoted(operatorName(fn))}` };
  }
}
