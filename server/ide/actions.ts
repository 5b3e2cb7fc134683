import type { Span } from "../formats/text/source-map";
import type { Action } from "../ir/finding";
import type { ActionRef } from "../protocol";
import { keepsBehaviour, titleWithChanges } from "../passes/pass";
import { passNamed } from "../passes/registry";
import { extractTitle } from "../rewrite/interface/extract";
import { actionsAtCursor, selectedNodes } from "./cursor-actions";
import { type LocatedFinding, memberMessage, touches } from "./locate";
import { countOf, indexWhere } from "./locations";
import { measuredActions } from "./measured";
import { whatIsAt } from "./occurrences";
import { itemAt } from "./packed-list";
import type { Snapshot } from "./snapshot";
import { viewFixesAt } from "./view-fixes";

/** A selection of the whole text touches every finding, and a menu of thousands serves nobody. */
const MAX_FINDINGS = 12;

/**
 * Listing actions is cheap. The edit is made only for the one that is chosen: see `perform`. An action that `isWholeModel`
 * reaches far beyond the cursor, so it is previewed first.
 */
export type Choice =
  | {
      readonly kind: "fix";
      readonly ref: ActionRef;
      readonly isPreferred: boolean;
      readonly canPreview: boolean;
      readonly isWholeModel: boolean;
    }
  | { readonly kind: "refused"; readonly title: string; readonly reason: string }
  /** It follows the cursor, and no finding recommends it. */
  | { readonly kind: "refactoring"; readonly ref: ActionRef; readonly isWholeModel: boolean }
  /** A measurement suggests it. */
  | { readonly kind: "measured"; readonly title: string; readonly ref: ActionRef; readonly isFix: boolean }
  | { readonly kind: "extract"; readonly title: string };

export function choicesAt(snapshot: Snapshot, findings: readonly LocatedFinding[], span: Span): Choice[] {
  const here = findings.flatMap((finding) => {
    const member = indexWhere(finding.subjects, ({ item }) => touches(item, span));
    return member < 0 ? [] : { finding, member };
  });
  const fixes = here
    .filter(({ finding }) => finding.action ?? finding.memberActions)
    .slice(0, MAX_FINDINGS)
    .flatMap(({ finding, member }) => fixesOf(snapshot, finding, member));
  const measured = measuredChoicesAt(snapshot, span);
  const answered = new Set(measured.map(({ ref }) => ref.source));
  const refusals = here
    .filter(({ finding: { kind, action, memberActions } }) => kind === "refusal" && !action && !memberActions)
    .filter(({ finding }) => !answered.has(finding.source))
    .slice(0, MAX_FINDINGS)
    .map(({ finding, member }): Choice => {
      const title = `${finding.source}: ${finding.code.replaceAll("-", " ")}`;
      return { kind: "refused", title, reason: memberMessage(finding, member) ?? finding.message };
    });
  const viewFixes = viewFixesAt(snapshot, span).map((ref, _, all): Choice => ({
    kind: "fix",
    ref,
    isPreferred: all.length === 1,
    canPreview: false,
    isWholeModel: false,
  }));
  return [
    ...viewFixes,
    ...fixes,
    ...measured,
    ...refusals,
    ...(snapshot.hasSyntaxErrors || snapshot.rules ? [] : refactoringsAt(snapshot, span)),
  ];
}

function measuredChoicesAt(snapshot: Snapshot, span: Span): Extract<Choice, { kind: "measured" }>[] {
  const { uri, version } = snapshot.state;
  const node = snapshot.hasSyntaxErrors ? undefined : whatIsAt(snapshot, span.start).node?.node;
  return (node ? measuredActions(snapshot, node) : []).map(({ label, action, isFix }) => ({
    kind: "measured",
    title: label.replaceAll("`", ""),
    ref: { ...action, uri, version },
    isFix,
  }));
}

function refactoringsAt(snapshot: Snapshot, span: Span): Choice[] {
  const { uri, version } = snapshot.state;
  const selected = span.end > span.start ? selectedNodes(snapshot, span) : [];
  return [
    ...actionsAtCursor(snapshot, span.start).map(({ isWholeModel, ...action }): Choice => ({
      kind: "refactoring",
      isWholeModel,
      ref: { ...action, uri, version },
    })),
    ...(selected.length > 0 ? [{ kind: "extract", title: `${extractTitle(selected)}…` } as const] : []),
  ];
}

/** The action for this member alone, and then that for its whole group. */
function fixesOf({ state: { uri, version } }: Snapshot, finding: LocatedFinding, member: number): Choice[] {
  const { kind, source, action, memberActions, subjects } = finding;
  const alone = itemAt(memberActions, member);
  const together = action && !(alone && countOf(subjects) === 1) ? { ...action, key: finding.key } : undefined;
  const actions: (Action & { key: string })[] = [alone, together].filter((one) => one !== undefined);
  const pass = passNamed(source);
  const isLocal = pass.places === "rewrites" || pass.places === "calls";
  return actions.map(({ key, title, changesInterface }, index) => ({
    kind: "fix",
    ref: { uri, version, source, key, title: titleWithChanges(pass, title), changesInterface },
    isPreferred:
      index === 0 && kind !== "refusal" && !changesInterface && !action?.changesNumbers && keepsBehaviour(pass),
    canPreview: kind !== "fault",
    isWholeModel: kind !== "fault" && (!isLocal || index > 0),
  }));
}
