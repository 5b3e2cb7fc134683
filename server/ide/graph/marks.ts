// Shadings that count things at nodes and values: the editor's findings, and the changes of a comparison.
import type { Change } from "../../analysis/diff";
import type { Item } from "../../draw/graph/item";
import type { Hue } from "../../draw/graph/palette";
import type { Shading } from "../../draw/graph/shading";
import { groupBy } from "../../ir/group-by";
import { Node } from "../../ir/node";
import type { Value } from "../../ir/value";
import type { Model } from "../../ir/model";
import { counted, grouped } from "../../ir/wording";
import type { GraphFinding, GraphSide } from "../../messages";

const [STRENGTH, FAINT] = [0.3, 0.07];

interface MarkKind {
  readonly hue: Hue;
  readonly label: string;
  describe(count: number): string;
}

interface Mark {
  readonly subject: Node | Value;
  readonly kind: MarkKind;
}

const findingKind = (hue: Hue, sign: string, noun: string): MarkKind => ({
  hue,
  label: `${sign} ${noun}`,
  describe: (count) => `${sign} ${counted(count, noun)}`,
});

/** The gravest first. */
const FINDINGS: Record<GraphFinding["severity"], MarkKind> = {
  error: findingKind("red", "×", "error"),
  warning: findingKind("yellow", "!", "warning"),
  info: findingKind("blue", "i", "note"),
  hint: findingKind("green", "·", "hint"),
};

const changeKind = (hue: Hue, sign: string, word: string): MarkKind => ({
  hue,
  label: `${sign} ${word}`,
  describe: (count) => `${sign} ${count > 1 ? `${grouped(count)} ` : ""}${word}`,
});

const CHANGES: Record<Change["kind"], MarkKind> = {
  removed: changeKind("red", "−", "removed"),
  added: changeKind("green", "+", "added"),
  changed: changeKind("blue", "~", "changed"),
};

export function findingsShading(
  model: Model,
  findings: readonly { subject: Node | Value | undefined; severity: GraphFinding["severity"] }[],
): Shading {
  const marks = findings.flatMap(({ subject, severity }) => (subject ? { subject, kind: FINDINGS[severity] } : []));
  return shadingOf(model, marks, Object.values(FINDINGS), marks.length > 0 ? "" : "No node has a finding.");
}

export function changesShading(model: Model, changes: readonly Change[], side: GraphSide): Shading {
  const marks = changes.flatMap(({ [side]: subject, kind }) => (subject ? { subject, kind: CHANGES[kind] } : []));
  return shadingOf(model, marks, Object.values(CHANGES), "");
}

/**
 * An operator's box tells its own marks from those of the helpers inside it, which alone give it only a faint tint.
 * A group counts the two together, as it does its nodes.
 */
function shadingOf(model: Model, marks: readonly Mark[], kinds: readonly MarkKind[], note: string): Shading {
  const bySubject = groupBy(marks, ({ subject }) =>
    subject instanceof Node ? subject : (subject.producer ?? subject),
  );
  const tallyOf = (subjects: Iterable<Node | Value>): { kind: MarkKind; text: string }[] => {
    const byKind = groupBy(
      [...subjects].flatMap((subject) => bySubject.get(subject) ?? []),
      ({ kind }) => kind,
    );
    return kinds.flatMap((kind) =>
      byKind.has(kind) ? { kind, text: kind.describe(byKind.get(kind)?.length ?? 0) } : [],
    );
  };
  return {
    shadeOf(item) {
      const { node, allNodes, scope } = item;
      const own = subjectsIn(model, item, node ? [node] : allNodes);
      const helpers = node ? [...subjectsIn(model, item, scope.cast.helpersOf(node))] : [];
      const [direct, hidden] = [tallyOf(own), tallyOf(helpers.filter((subject) => !own.has(subject)))];
      const gravest = kinds.find((kind) => [...direct, ...hidden].some((entry) => entry.kind === kind));
      const lines = [direct.map(({ text }) => text).join("  "), ...hidden.map(({ text }) => `${text} in helpers`)];
      const isOwn = direct[0]?.kind === gravest;
      return gravest && { hue: gravest.hue, strength: isOwn ? STRENGTH : FAINT, text: lines.join("\n") };
    },
    legend: kinds.map(({ hue, label }) => ({ hue, label, strength: STRENGTH })),
    note,
  };
}

/** All that a closed box hides: its nodes, their nested graphs and functions, and what no box of its own stands for. */
function subjectsIn(model: Model, { facts, scope }: Item, nodes: readonly Node[]): Set<Node | Value> {
  const subjects = new Set<Node | Value>(facts.value && !facts.value.producer ? [facts.value] : nodes);
  const entered = new Set<object>();
  for (const node of subjects) {
    if (!(node instanceof Node)) continue;
    for (const input of node.inputs) {
      if (input && !input.producer && !scope.cast.inputs.includes(input)) subjects.add(input);
    }
    for (const graph of [...node.subgraphs, model.functionCalledBy(node)?.body]) {
      if (!graph || entered.has(graph)) continue;
      entered.add(graph);
      for (const inner of graph.nodes) subjects.add(inner);
    }
  }
  return subjects;
}
