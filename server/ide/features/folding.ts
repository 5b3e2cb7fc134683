import { type FoldingRange, FoldingRangeKind } from "vscode-languageserver-types";
import type { Span } from "../../formats/text/source-map";
import type { Snapshot } from "../snapshot";

const COMMENT_LINES = /^[ \t]*#.*(?:\r?\n[ \t]*#.*)+/gm;

/** Headers, lists, bodies, functions, nodes with subgraphs, and runs of comments. */
export function foldingRangesOf(snapshot: Snapshot): FoldingRange[] {
  const { sourceMap, parsed } = snapshot;
  const byStartLine = new Map<number, FoldingRange>();
  const add = (span: Span | undefined, kind?: FoldingRangeKind): void => {
    if (!span) return;
    const { start, end } = snapshot.rangeOf(span);
    // The line of a closing bracket stays in view, since it often opens the next list.
    const endLine = kind ? end.line : end.line - 1;
    // Editors take one range for each line.
    if (endLine > (byStartLine.get(start.line)?.endLine ?? start.line)) {
      byStartLine.set(start.line, { startLine: start.line, endLine, ...(kind && { kind }) });
    }
  };

  add(sourceMap.header);
  add(sourceMap.header?.values.get("metadata_props"));
  for (const fn of sourceMap.functions.values()) add(fn);
  for (const [{ owner }, { inputs, outputs, locals, body }] of sourceMap.graphs) {
    for (const span of [inputs, outputs, locals, body, owner && sourceMap.nodes.get(owner)]) add(span);
  }
  for (const { index, 0: lines } of parsed.text.matchAll(COMMENT_LINES)) {
    add({ start: index, end: index + lines.length }, FoldingRangeKind.Comment);
  }
  return [...byStartLine.values()].sort((a, b) => a.startLine - b.startLine);
}
