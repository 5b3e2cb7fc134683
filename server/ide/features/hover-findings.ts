import type { Location } from "../../formats/text/locate";
import type { Span } from "../../formats/text/source-map";
import { type Action, bySeverity } from "../../ir/finding";
import { capitalized, counted, detailsOf, listed } from "../../ir/wording";
import type { LocatedFinding } from "../locate";
import { indexWhere, locationAt, sliceOf } from "../locations";
import { code, messageToMarkdown, paragraph } from "../markdown";
import { itemAt } from "../packed-list";
import type { Snapshot } from "../snapshot";

const MAX_FINDINGS = 4;
const MAX_PLACES = 8;
const MAX_RELATED = 4;
const kindOrder: readonly LocatedFinding["kind"][] = ["fault", "refusal", "offer"];

/** Markdown paragraphs. `places` go at the end of a hover, below all its facts. */
interface DescribedFindings {
  readonly reasons: string[];
  readonly places: string[];
}

/**
 * Describes each finding that has a subject here. `isShown` says whether the editor's hover begins with the headline
 * already, as that of a diagnostic. Such a finding goes first, so that its details follow its headline. Then come the
 * gravest, and a reason before an offer, since it is harder to guess.
 */
export function describeFindings(
  snapshot: Snapshot,
  findings: readonly LocatedFinding[],
  isHere: (subject: Location) => boolean,
  isShown: (finding: LocatedFinding) => boolean,
): DescribedFindings {
  const here = findings
    .filter(({ subjects }) => indexWhere(subjects, isHere) >= 0)
    .sort(
      (a, b) =>
        Number(isShown(b)) - Number(isShown(a)) ||
        bySeverity(a, b) ||
        kindOrder.indexOf(a.kind) - kindOrder.indexOf(b.kind),
    );
  const told = here
    .slice(0, MAX_FINDINGS)
    .map((finding) => ({ finding, member: indexWhere(finding.subjects, isHere) }));
  const shown = here.filter(isShown).length;
  const more = here.length > told.length ? [`And ${counted(here.length - told.length, "more finding")}.`] : [];
  return {
    reasons: [...told.map(({ finding, member }) => describe(finding, member, isShown(finding), shown === 1)), ...more],
    places: [paragraph(told.flatMap(({ finding, member }) => placesOf(snapshot, finding, member, told.length === 1)))],
  };
}

/** Details that directly follow their headline need no heading. */
function describe(finding: LocatedFinding, member: number, isShown: boolean, isOnlyShown: boolean): string {
  const own = itemAt(finding.memberActions, member);
  const message = itemAt(finding.memberMessages, member);
  // The notes are about the first member. A member's own message has its facts in it.
  const notes = message === undefined || (isShown && member === 0) ? finding.notes : [];
  const told = own ? { message: own.message, action: own } : { ...finding, message: message ?? finding.message, notes };
  const fix = finding.kind !== "offer" && told.action ? [["fix", `${told.action.title}.`] as const] : [];
  const details = [...detailsOf(told), ...fix];
  if (isShown && details.length === 0) return "";
  return paragraph([
    !(isShown && isOnlyShown) && `**${headingOf(finding, told.action)}** · ${code(finding.code)}`,
    !isShown && messageToMarkdown(told.message),
    ...details.map(([label, text]) => `*${capitalized(label)}:* ${messageToMarkdown(text)}`),
  ]);
}

function headingOf({ kind, source, severity }: LocatedFinding, action: Action | undefined): string {
  if (kind === "offer") return messageToMarkdown(action?.title ?? source);
  if (severity === "error" || severity === "warning") return capitalized(severity);
  return kind === "refusal" ? `Why not ${messageToMarkdown(source)}?` : "Note";
}

/** What stands in the way, and the other members, each with a link to its line. */
function placesOf(snapshot: Snapshot, finding: LocatedFinding, member: number, isAlone: boolean): string[] {
  const { subjects, related } = finding;
  const lineOf = (span: Span): number => snapshot.rangeOf(span).start.line + 1;
  const address = snapshot.state.uri.replace(/[()<>\s]/g, (character) => `%${character.charCodeAt(0).toString(16)}`);
  const link = (line: number): string => `[${line}](${address}#L${line})`;
  const lines = new Set(sliceOf(subjects).map(({ token }) => lineOf(token)));
  lines.delete(lineOf(locationAt(subjects, member).token));
  const others = `${isAlone ? "Also" : `${code(finding.code)} is also`} on ${lines.size > 1 ? "lines" : "line"} ${listed([...lines].map(link), MAX_PLACES)}.`;
  return [
    ...related.slice(0, MAX_RELATED).map(({ span, note }) => `Line ${link(lineOf(span))}: ${messageToMarkdown(note)}`),
    ...(lines.size > 0 ? [others] : []),
  ];
}
