import { currentShapes } from "../analysis/current-shapes";
import { checkValidity } from "../analysis/validity";
import { sharedEnds } from "../formats/shared-ends";
import { textCodes, type TextProblem } from "../formats/text/problems";
import type { Span } from "../formats/text/source-map";
import type { Finding } from "../ir/finding";
import { groupsOf } from "../ir/group-by";
import { defineRules } from "../passes/rules/definition";
import { withoutIgnored } from "./ignore-list";
import { type LocatedFinding, locateFinding } from "./locate";
import { indexWhere, movedLocations, packLocations } from "./locations";
import type { Snapshot } from "./snapshot";

/** What is wrong with the text or the model. This follows each edit, and reads no weights. */
export function findFaults(snapshot: Snapshot): LocatedFinding[] {
  const { parsed, model, rules, hasSyntaxErrors } = snapshot;
  // The lines that could not be read may hold anything, so other faults would be guesses.
  const faults = hasSyntaxErrors ? [] : rules ? defineRules(rules).faults : checkValidity(model, currentShapes(model));
  return [...fromProblems(parsed.problems), ...locateWanted(snapshot, faults)];
}

/** Places the findings in the text, but for what the setting `ignore` leaves out. */
export function locateWanted({ sourceMap, settings }: Snapshot, findings: readonly Finding[]): LocatedFinding[] {
  const wanted = findings.flatMap((finding) => withoutIgnored(finding, settings.ignore) ?? []);
  return wanted.map((finding) => locateFinding(sourceMap, finding));
}

/** One missing file spoils every tensor in it, and is one finding. */
function fromProblems(problems: readonly TextProblem[]): LocatedFinding[] {
  return groupsOf(problems, (problem) => (problem.code === "syntax-error" ? problem : problem.message)).map((group) => {
    const [{ code, message, start }] = group;
    const subjects = packLocations(group, (span) => ({ token: span, item: span }));
    const finding = textCodes.finding(code, { key: String(start), message, subjects: [] });
    return { ...finding, subjects, related: [], memberActions: undefined, memberMessages: undefined };
  });
}

/** Moves findings along with an edit, so that they do not flicker until new ones come. Those it touches are dropped. */
export function carryOver(findings: readonly LocatedFinding[], before: string, after: string): LocatedFinding[] {
  if (findings.length === 0) return [];
  const { head, tail } = sharedEnds(before, after);
  const growth = after.length - before.length;
  const isIntact = ({ start, end }: Span): boolean => end <= head || start >= before.length - tail;
  const move = (span: Span): Span => (span.end <= head ? span : { start: span.start + growth, end: span.end + growth });

  return findings
    .filter(({ subjects }) => indexWhere(subjects, ({ item }) => !isIntact(item)) < 0)
    .map((finding) => ({
      ...finding,
      subjects: movedLocations(finding.subjects, move),
      related: finding.related
        .filter(({ span }) => isIntact(span))
        .map(({ span, note }) => ({ span: move(span), note })),
    }));
}
