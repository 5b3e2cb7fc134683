import { type InlayHint, InlayHintKind } from "vscode-languageserver-types";
import { formatInferred } from "../../analysis/shapes";
import type { Span } from "../../formats/text/source-map";
import type { Value } from "../../ir/value";
import { printable } from "../../ir/wording";
import { touches } from "../locate";
import { shortened } from "../markdown";
import { measuredHints, withMeasuredHint } from "../measured";
import type { Snapshot } from "../snapshot";
import { constantHints } from "./constant-hints";
import { contentsText } from "./hover-value";

const LONGEST_TYPE = 72;
const LONGEST_CONTENTS = 40;

/** The type after each name whose line does not say it: node outputs, and the inputs of functions and subgraphs. */
export function inlayHintsIn(snapshot: Snapshot, span: Span): InlayHint[] {
  const { shapes, sourceMap } = snapshot;
  const hints: InlayHint[] = [];
  const add = (value: Value | undefined, name: Span): void => {
    if (!value || !touches(name, span)) return;
    const type = shapes.typeOf(value);
    const contents = value.producer?.is("Constant") ? undefined : contentsText(shapes, value);
    const suffix = contents && contents.length <= LONGEST_CONTENTS ? ` ${printable(contents)}` : "";
    const inferred = type.kind === "unspecified" ? "" : shortened(formatInferred(type), LONGEST_TYPE) + suffix;
    const text = withMeasuredHint(snapshot, value, inferred);
    if (text) hints.push({ position: snapshot.rangeOf(name).end, label: `: ${text}`, kind: InlayHintKind.Type });
  };
  for (const { name, type, declaration } of sourceMap.declarations.values()) {
    if (!type && declaration?.role === "input") add(declaration.value, name);
  }
  for (const syntax of sourceMap.allNodes) {
    const { node } = syntax;
    if (!touches(syntax, span) || (node.is("Constant") && node.tensor("value"))) continue;
    syntax.outputs.forEach((name, index) => add(node.outputs[index], name));
    for (const hint of constantHints(snapshot, syntax, span)) hints.push(hint);
  }
  return [...hints, ...measuredHints(snapshot, span)];
}
