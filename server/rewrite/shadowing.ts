// Names that more than one scope defines.
import type { Pins } from "../analysis/pins";
import type { Editor } from "../ir/editor";
import { flatMap } from "../ir/flat-map";
import type { Graph } from "../ir/graph";
import { groupBy } from "../ir/group-by";
import type { Value } from "../ir/value";
import { graphsUnder } from "../ir/walk";

export function repeatedNamesAmong(items: readonly { readonly name: string }[]): Set<string> {
  const seen = new Set<string>();
  const repeated = new Set<string>();
  for (const { name } of items) (seen.has(name) ? repeated : seen).add(name);
  return repeated;
}

export function nodeResultsIn({ nodes }: Graph): Value[] {
  return flatMap(nodes, ({ outputs }) => outputs).filter((output) => output !== undefined);
}

/**
 * A node in a subgraph may reuse the name of an outer value only while that is computed later. So before `outer` values
 * move up or become initializers, this gives such results other names.
 */
export function renameShadowing(editor: Editor, outer: readonly Value[], pins: Pins): void {
  for (const [graph, values] of groupBy(outer, (value) => value.graph)) {
    const names = new Set(values.map(({ name }) => name));
    for (const inner of graphsUnder(graph).slice(1).flatMap(nodeResultsIn)) {
      if (names.has(inner.name) && pins.of(inner) !== "annotation") editor.rename(inner, editor.freshName(inner.name));
    }
  }
}
