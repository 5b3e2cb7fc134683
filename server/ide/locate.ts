import { locate, type Location } from "../formats/text/locate";
import type { SourceMap, Span } from "../formats/text/source-map";
import type { Finding, MemberAction } from "../ir/finding";
import { itemAt, pack, type PackedList } from "./packed-list";

/** A finding that has positions in place of nodes and values, so that it can cross threads. */
export interface LocatedFinding extends Omit<Finding, "subjects" | "related" | "memberActions" | "removes"> {
  readonly memberActions?: PackedList<MemberAction> | undefined;
  readonly subjects: readonly Location[];
  readonly related: readonly { readonly span: Span; readonly note: string }[];
}

const textStart: Location = { token: { start: 0, end: 0 }, item: { start: 0, end: 0 } };

export function locateFinding(sourceMap: SourceMap, finding: Finding): LocatedFinding {
  // Member actions and messages go by position, so no subject may be left out.
  const subjects = finding.subjects.map((subject) => locate(sourceMap, subject) ?? textStart);
  const related = (finding.related ?? []).flatMap(({ subject, note }) => {
    const location = locate(sourceMap, subject);
    return location ? { span: location.token, note } : [];
  });
  const memberActions = finding.memberActions && pack(finding.memberActions);
  const plain = { ...finding, removes: undefined };
  return { ...plain, subjects: subjects.length > 0 ? subjects : [textStart], related, memberActions };
}

export function touches(first: Span, second: Span): boolean {
  return first.start <= second.end && second.start <= first.end;
}

/** What the finding says about one of its subjects alone, if it says anything. */
export function memberMessage({ memberActions, memberMessages }: LocatedFinding, index: number): string | undefined {
  return itemAt(memberActions, index)?.message ?? memberMessages?.[index];
}
