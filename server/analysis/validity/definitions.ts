import { atValue, keyOfValue } from "../../ir/finding";
import type { Graph } from "../../ir/graph";
import type { Node } from "../../ir/node";
import type { Value } from "../../ir/value";
import { valuesDefinedIn } from "../../ir/walk";
import { quoted } from "../../ir/wording";
import type { Fix, Report } from "./report";

function describeDefinition({ producer, isInput }: Value): string {
  if (producer) return `by ${quoted(producer.opType)}`;
  return isInput ? "as an input" : "as an initializer";
}

/** ONNX Runtime makes an initializer of each Constant, and of two initializers with one name it keeps the last. */
const isStored = ({ initializer, producer }: Value): boolean => initializer !== undefined || !!producer?.is("Constant");

/**
 * The fix that gives the second definition a name of its own. As with assignments, the readers after the second
 * definition are taken to mean that one.
 */
function separation(first: Value, second: Value, producer: Node): Fix | undefined {
  if (first.isOutput && first.isInput) return undefined;
  const renamed = first.isOutput ? first : second;
  return {
    title: `Rename the ${renamed === first ? "first" : "second"} ${quoted(first.name)}`,
    apply(editor) {
      const { graph } = producer;
      const later = new Set<Node | undefined>();
      for (let node = producer.next; node; node = node.next) later.add(node);
      for (const { node, index } of [...first.uses]) {
        if (later.has(graph.holderOf(node))) editor.setInput(node, index, second);
      }
      for (const output of graph.outputs) if (output.value === first) editor.setDeclaredValue(output, second);
      editor.rename(renamed, editor.freshName(first.name));
    },
  };
}

function reportRedefinitions(report: Report, first: Value, others: readonly Value[]): void {
  const [second] = others;
  if (!second) return;
  const all = [first, ...others];
  const times = others.length === 1 ? "twice" : `${all.length} times`;
  const tolerated =
    all.every((value) => isStored(value) || value.isInput) && all.filter(({ isInput }) => isInput).length < 2;
  report.doubt([first]);
  report.add("defined-twice", {
    cause: keyOfValue(report.model, first),
    message: `${quoted(first.name)} is defined ${times}: ${describeDefinition(first)}, and again ${describeDefinition(second)}.`,
    subjects: others.map(atValue),
    related: [{ subject: atValue(first), note: "The first definition." }],
    tolerated,
    fix: second.producer && others.length === 1 ? separation(first, second, second.producer) : undefined,
  });
}

function reportShadowing(report: Report, inner: Value, outer: Value): void {
  // A runtime objects only if it has already met the outer name, in its own order of the nodes.
  const holder = inner.producer && outer.graph.holderOf(inner.producer);
  if (holder && holder === outer.producer) return;
  const isMetBefore = !outer.producer || holder?.inputs.includes(outer) === true;
  report.add("shadowed-name", {
    cause: keyOfValue(report.model, outer),
    message: `${quoted(inner.name)} is defined in a subgraph, and also in an enclosing graph ${describeDefinition(outer)}.`,
    subjects: [atValue(inner)],
    related: [{ subject: atValue(outer), note: "The outer definition." }],
    tolerated: !isMetBefore || isStored(inner) || outer.graph !== report.model.graph,
    fix: {
      title: `Rename the inner ${quoted(inner.name)}`,
      apply: (editor) => editor.rename(inner, editor.freshName(inner.name)),
    },
  });
}

/** Reports names with two definitions in one scope. A subgraph's inputs and initializers may hide outer names. */
export function reportDefinitions(report: Report): void {
  const scopes = new Map<Graph, Map<string, Value>>();
  const outerValue = (graph: Graph | undefined, name: string): Value | undefined =>
    graph && (scopes.get(graph)?.get(name) ?? outerValue(graph.parent, name));

  for (const graph of report.graphs) {
    // A table of all names would be a third of the check after each keystroke.
    const isAlone = graph === report.model.graph && !graph.mayHaveSubgraphs;
    if (isAlone && graph.wasReadWithUniqueNames && report.model.revision === 0) continue;
    const scope = new Map<string, Value>();
    const repeats = new Map<Value, Value[]>();
    for (const value of valuesDefinedIn(graph)) {
      const first = scope.get(value.name);
      if (!first) scope.set(value.name, value);
      else if (repeats.has(first)) repeats.get(first)?.push(value);
      else repeats.set(first, [value]);
      const outer = value.producer && outerValue(graph.parent, value.name);
      if (outer) reportShadowing(report, value, outer);
    }
    scopes.set(graph, scope);
    for (const [first, others] of repeats) reportRedefinitions(report, first, others);
  }
}
