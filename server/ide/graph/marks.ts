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

const STRENGTH = 0.24;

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

function shadingOf(model: Model, marks: readonly Mark[], kinds: readonly MarkKind[], note: string): Shading {
  const bySubject = groupBy(marks, ({ subject }) =>
    subject instanceof Node ? subject : (subject.producer ?? subject),
  );
  return {
    shadeOf(item) {
      const own = groupBy(
        [...subjectsIn(model, item)].flatMap((subject) => bySubject.get(subject) ?? []),
        ({ kind }) => kind,
      );
      const present = kinds.filter((kind) => own.has(kind));
      const text = present.slice(0, 2).map((kind) => kind.describe(own.get(kind)?.length ?? 0));
      return present[0] && { hue: present[0].hue, strength: STRENGTH, text: text.join("  ") };
    },
    legend: kinds.map(({ hue, label }) => ({ hue, label, strength: STRENGTH })),
    note,
  };
}

/** All that a closed box hides: its nodes, their nested graphs and functions, and what no box of its own stands for. */
function subjectsIn(model: Model, { allNodes, facts, scope }: Item): Set<Node | Value> {
  const subjects = new Set<Node | Value>(facts.value && !facts.value.producer ? [facts.value] : allNodes);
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
