import { type Diagnostic, type DiagnosticRelatedInformation, DiagnosticSeverity } from "vscode-languageserver-types";
import type { Span } from "../formats/text/source-map";
import { byImportance, type Severity } from "../ir/finding";
import { type Group, groupsOf } from "../ir/group-by";
import { counted } from "../ir/wording";
import { firstToken, type LocatedFinding, memberMessage } from "./locate";
import { sliceOf } from "./locations";
import type { Snapshot } from "./snapshot";

/**
 * The limit on entries for each source and severity. The remaining findings share one entry, so that the Problems panel
 * stays readable.
 */
const MAX_ENTRIES: Record<Severity, number> = { error: 100, warning: 20, info: 15, hint: 0 };
/** The panel opens these rows for every entry, so a large group would push all other entries out of sight. */
const MAX_RELATED = 8;
/** VS Code shows no more than this for a file. Hovers and code actions still find the findings beyond. */
const MAX_DIAGNOSTICS = 1000;

const lspSeverity: Record<Severity, DiagnosticSeverity> = {
  error: DiagnosticSeverity.Error,
  warning: DiagnosticSeverity.Warning,
  info: DiagnosticSeverity.Information,
  hint: DiagnosticSeverity.Hint,
};

/** One entry for each finding, with its members as related information, and a hint on each other member. */
export function diagnosticsOf(snapshot: Snapshot, findings: readonly LocatedFinding[]): Diagnostic[] {
  const entries: Diagnostic[] = [];
  const listed = new Set<LocatedFinding>();
  const ranked = findings.toSorted(byImportance);
  for (const group of groupsOf(ranked, ({ source, severity }) => `${source} ${severity}`)) {
    const { severity } = group[0];
    if (severity === "hint") continue;
    const shown = group.length > MAX_ENTRIES[severity] + 1 ? group.slice(0, MAX_ENTRIES[severity]) : group;
    for (const finding of shown) listed.add(finding);
    entries.push(...shown.map((finding) => entryOf(snapshot, finding)));
    const [next, ...others] = group.slice(shown.length);
    if (next) entries.push(summaryOf(snapshot, [next, ...others]));
  }

  // Refusals get their hints first, because the user can guess an offer more easily than the reason for a refusal.
  const hinted = [...ranked.filter(({ kind }) => kind !== "offer"), ...ranked.filter(({ kind }) => kind === "offer")];
  for (const finding of hinted) {
    const first = listed.has(finding) ? 1 : 0;
    const members = sliceOf(finding.subjects, first, first + Math.max(0, MAX_DIAGNOSTICS - entries.length));
    members.forEach(({ token }, index) => {
      const hint = diagnosticAt(snapshot, token, finding, "hint");
      entries.push({ ...hint, message: memberMessage(finding, first + index) ?? hint.message });
    });
  }
  return entries;
}

function diagnosticAt(snapshot: Snapshot, span: Span, finding: LocatedFinding, severity: Severity): Diagnostic {
  const { source, code } = finding;
  return {
    range: snapshot.rangeOf(span),
    severity: lspSeverity[severity],
    source,
    code,
    message: finding.message,
  };
}

function relatedOf(snapshot: Snapshot, related: LocatedFinding["related"]): DiagnosticRelatedInformation[] {
  const { uri } = snapshot.state;
  return related
    .slice(0, MAX_RELATED)
    .map(({ span, note }) => ({ location: { uri, range: snapshot.rangeOf(span) }, message: note }));
}

function entryOf(snapshot: Snapshot, finding: LocatedFinding): Diagnostic {
  const members = sliceOf(finding.subjects, 1, MAX_RELATED + 1).map(({ token }, index) => {
    const note =
      memberMessage(finding, index + 1) ??
      snapshot.parsed.text.slice(token.start, Math.min(token.end, token.start + 120));
    return { span: token, note: note || "Here too." };
  });
  const relatedInformation = relatedOf(snapshot, [...finding.related, ...members]);
  return { ...diagnosticAt(snapshot, firstToken(finding), finding, finding.severity), relatedInformation };
}

function summaryOf(snapshot: Snapshot, rest: Group<LocatedFinding>): Diagnostic {
  const [first] = rest;
  const related = rest.slice(0, MAX_RELATED).map((finding) => ({ span: firstToken(finding), note: finding.message }));
  return {
    ...diagnosticAt(snapshot, firstToken(first), first, first.severity),
    message: `${first.message} And ${counted(rest.length - 1, "more finding")} of ${first.source}, which hovers show.`,
    relatedInformation: relatedOf(snapshot, related),
  };
}
