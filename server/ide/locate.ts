import { locate, type Location } from "../formats/text/locate";
import type { SourceMap, Span } from "../formats/text/source-map";
import type { Finding, MemberAction } from "../ir/finding";
import { locationAt, type Locations, packLocations } from "./locations";
import { itemAt, pack, type PackedList } from "./packed-list";

/** A finding that has positions in place of nodes and values, so that it can cross threads. */
export interface LocatedFinding extends Omit<
  Finding,
  "subjects" | "related" | "memberActions" | "memberMessages" | "removes"
> {
  readonly memberActions?: PackedList<MemberAction> | undefined;
  readonly memberMessages?: PackedList<string> | undefined;
  /** There is at least one. */
  readonly subjects: Locations;
  readonly related: readonly { readonly span: Span; readonly note: string }[];
}

const textStart: Location = { token: { start: 0, end: 0 }, item: { start: 0, end: 0 } };

export function locateFinding(sourceMap: SourceMap, finding: Finding): LocatedFinding {
  // Member actions and messages go by position, so no subject may be left out.
  const subjects = packLocations(
    finding.subjects.length > 0 ? finding.subjects : [undefined],
    (subject) => (subject && locate(sourceMap, subject)) ?? textStart,
  );
  const related = (finding.related ?? []).flatMap(({ subject, note }) => {
    const location = locate(sourceMap, subject);
    return location ? { span: location.token, note } : [];
  });
  const memberActions = finding.memberActions && pack(finding.memberActions);
  const memberMessages = finding.memberMessages && pack(finding.memberMessages);
  const plain = { ...finding, removes: undefined };
  return { ...plain, subjects, related, memberActions, memberMessages };
}

/** The token that carries the finding's entry in the Problems panel. */
export function firstToken({ subjects }: LocatedFinding): Span {
  return locationAt(subjects, 0).token;
}

export function touches(first: Span, second: Span): boolean {
  return first.start <= second.end && second.start <= first.end;
}

/** What the finding says about one of its subjects alone, if it says anything. */
export function memberMessage({ memberActions, memberMessages }: LocatedFinding, index: number): string | undefined {
  return itemAt(memberActions, index)?.message ?? itemAt(memberMessages, index);
}
