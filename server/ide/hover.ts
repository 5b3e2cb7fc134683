import { type Hover, MarkupKind } from "vscode-languageserver-types";
import { describeFinding } from "../ir/wording";
import { type LocatedFinding, locateDefinition } from "./locate";
import { code, escapeMarkdown, messageToMarkdown } from "./markdown";
import { contains, whatIsAt } from "./occurrences";
import type { Snapshot } from "./snapshot";

const MOST_FINDINGS = 6;

export function hoverAt(snapshot: Snapshot, findings: readonly LocatedFinding[], offset: number): Hover | undefined {
  const { name } = whatIsAt(snapshot, offset);
  // A value's findings show wherever it is read, too.
  const definition = name && locateDefinition(snapshot.sourceMap, name.value)?.token;
  const here = findings.filter(({ subjects }) =>
    subjects.some(({ token, item }) =>
      definition ? token.start === definition.start || contains(token, offset) : contains(item, offset),
    ),
  );
  if (here.length === 0) return undefined;
  const value = here.slice(0, MOST_FINDINGS).map(findingSection).join("\n\n");
  return { contents: { kind: MarkupKind.Markdown, value }, ...(name && { range: snapshot.rangeOf(name.span) }) };
}

function findingSection(finding: LocatedFinding): string {
  const { kind, action, source } = finding;
  const heading =
    kind === "offer" && action
      ? messageToMarkdown(action.title)
      : escapeMarkdown(kind === "fault" ? "Fault" : `Not done by ${source}`);
  return `**${heading}** · ${code(finding.code)}\n\n${messageToMarkdown(describeFinding(finding))}`;
}
