import { type Hover, MarkupKind } from "vscode-languageserver-types";
import { locateDefinition } from "../formats/text/locate";
import { describeFindings } from "./features/hover-findings";
import { describeAttribute, describeFunction, describeModule, describeNode } from "./features/hover-node";
import { describeSymbol, describeValue } from "./features/hover-value";
import { signatureOf, signatureOfFunction } from "./features/signatures";
import type { Inspection } from "./inspection";
import type { LocatedFinding } from "./locate";
import { indexWhere } from "./locations";
import { messageToMarkdown } from "./markdown";
import { measuredHover } from "./measured";
import { contains, moduleAt, type Surroundings, whatIsAt } from "./occurrences";
import { remarksAt } from "./remarks";
import type { Snapshot } from "./snapshot";

/** `shownCodes` are those of the diagnostics with which the editor begins this hover. */
export function hoverAt(
  snapshot: Snapshot,
  findings: readonly LocatedFinding[],
  offset: number,
  remarks: Inspection["remarks"] = [],
  shownCodes: readonly string[] = [],
): Hover | undefined {
  const here = whatIsAt(snapshot, offset);
  const { name, node } = here;
  const module = node || name ? undefined : moduleAt(snapshot, offset);
  if (module) {
    const value = describeModule(snapshot, module.syntax.scope.path, module.nodes).join("\n\n");
    return { contents: { kind: MarkupKind.Markdown, value }, range: snapshot.rangeOf(module.syntax.name) };
  }
  // A value's findings show wherever it is read, too.
  const definition = name?.kind === "value" ? locateDefinition(snapshot.sourceMap, name.value)?.token : undefined;
  const { reasons, places } = describeFindings(
    snapshot,
    findings,
    ({ token, item }) =>
      definition ? token.start === definition.start || contains(token, offset) : contains(item, offset),
    ({ code, subjects }) =>
      shownCodes.includes(code) && indexWhere(subjects, ({ token }) => contains(token, offset)) >= 0,
  );
  const call = [node?.operator, node?.label].find((span) => span && contains(span, offset));
  const facts = node?.node.opType && call ? describeNode(snapshot, node) : describeName(snapshot, here);
  const remarked = definition ?? (call && node?.operator);
  const notes = remarked ? remarks.flatMap((ofPass) => remarksAt(ofPass, remarked.start)).map(messageToMarkdown) : [];
  const subject = call ? node?.node : name?.kind === "value" ? name.value : undefined;
  const measured = subject ? measuredHover(snapshot, subject) : [];
  const value = [...reasons, ...facts, ...measured, ...notes, ...places].filter(Boolean).join("\n\n");
  if (value === "") return undefined;
  const span = call ?? name?.span;
  return { contents: { kind: MarkupKind.Markdown, value }, ...(span && { range: snapshot.rangeOf(span) }) };
}

function describeName(snapshot: Snapshot, { name, node }: Surroundings): string[] {
  switch (name?.kind) {
    case "value":
      return describeValue(snapshot, name.value);
    case "symbol":
      return describeSymbol(snapshot, name.name);
    case "function":
      return describeFunction(snapshot, name.fn);
    case "parameter":
      return describeAttribute(signatureOfFunction(name.fn), name.name);
    case "attribute":
      return describeAttribute(node && signatureOf(snapshot.model, node.node), name.name);
    default:
      return [];
  }
}
