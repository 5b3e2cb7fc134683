import type { Span } from "../formats/text/source-map";
import type { ActionRef } from "../messages";
import { passes } from "../passes/registry";
import { type LocatedFinding, touches } from "./locate";
import type { DocumentState } from "./snapshot";

/** A selection of the whole text touches every finding, and a menu of thousands serves nobody. */
const MOST_FINDINGS = 20;

/** Listing actions is cheap. The edit is made only for the one that is chosen: see `perform`. */
export type Choice =
  | { readonly kind: "fix"; readonly ref: ActionRef; readonly isPreferred: boolean; readonly canPreview: boolean }
  | { readonly kind: "refused"; readonly title: string; readonly reason: string };

export function choicesAt({ uri, version }: DocumentState, findings: readonly LocatedFinding[], span: Span): Choice[] {
  const here = findings.filter(({ subjects }) => subjects.some(({ item }) => touches(item, span)));
  const fixes = here.flatMap(({ kind, source, key, action }): Choice[] => {
    if (!action) return [];
    const ref = { uri, version, source, key, title: action.title };
    return [
      { kind: "fix", ref, isPreferred: kind !== "refusal" && !action.changesInterface, canPreview: kind !== "fault" },
    ];
  });
  const refusals = here
    .filter(({ kind, action }) => kind === "refusal" && !action)
    .map(({ source, code, message }): Choice => ({ kind: "refused", title: `${source}: ${code}`, reason: message }));
  return [...fixes.slice(0, MOST_FINDINGS), ...refusals.slice(0, MOST_FINDINGS)];
}

/** For each pass that has an offer, the action that takes up all of them. */
export function passActions({ uri, version }: DocumentState, findings: readonly LocatedFinding[]): ActionRef[] {
  const offers = findings.filter(({ kind, action }) => kind === "offer" && !action?.changesInterface);
  const sources = new Set(offers.map(({ source }) => source));
  return passes
    .filter(({ codes }) => sources.has(codes.source))
    .map(({ codes, title }) => ({ uri, version, source: codes.source, title }));
}
