import { type Finding, type Gain, type MemberAction, nodeOf, type Subject, valueOf } from "../ir/finding";
import { inPlaces, uncapitalized } from "../ir/wording";

/** Whether `name` is `pattern`, in which `*` stands for any text. A regular expression could take exponential time. */
export function matchesPattern(pattern: string, name: string): boolean {
  const [head = "", ...parts] = pattern.split("*");
  const tail = parts.pop();
  if (tail === undefined) return name === head;
  let offset = name.startsWith(head) ? head.length : Infinity;
  for (const part of parts) {
    const index = name.indexOf(part, offset);
    offset = index < offset ? Infinity : index + part.length;
  }
  return offset + tail.length <= name.length && name.endsWith(tail);
}

/** A node goes by its name and by its first output, as reports name it by either. */
function namesOf(subject: Subject): string[] {
  const node = nodeOf(subject);
  const names = [node?.label, node?.outputs[0]?.name, valueOf(subject)?.name];
  return names.filter((name) => name !== undefined);
}

/** An offer saves less without some places. A gain in words cannot be divided, so it says that it includes them. */
function gainsOf(
  { action, gain, removes, subjects }: Finding,
  memberActions: readonly MemberAction[] | undefined,
  isKept: readonly boolean[],
): Pick<Finding, "action" | "gain" | "removes"> {
  const whole = gain && `With the ignored nodes: ${uncapitalized(gain)}`;
  if (!action?.gain || !memberActions) return { action, gain: whole, removes };
  const ignored = memberActions.filter((_, index) => !isKept[index]);
  const less = (measure: keyof Gain, most = Infinity): number =>
    ignored.reduce((rest, each) => rest - Math.min(each.gain?.[measure] ?? 0, most), action.gain?.[measure] ?? 0);
  const nodes = new Set(subjects.filter((_, index) => !isKept[index]).map(nodeOf));
  // The nodes of a group may be counted by their roots alone, one for each place.
  const countsRoots = action.gain.nodes !== memberActions.reduce((sum, each) => sum + (each.gain?.nodes ?? 0), 0);
  const rest = {
    nodes: less("nodes", countsRoots ? 1 : Infinity),
    initializers: less("initializers"),
    bytes: less("bytes"),
  };
  return {
    action: { ...action, gain: { ...action.gain, ...rest } },
    gain: whole,
    removes: removes && { ...removes, nodes: removes.nodes.filter((node) => !nodes.has(node)) },
  };
}

/**
 * The finding without the places that `ignore` names, or nothing if it has no other. An entry is a code, a pattern for
 * names, or `code:pattern`.
 */
export function withoutIgnored(finding: Finding, ignore: readonly string[] = []): Finding | undefined {
  if (ignore.length === 0) return finding;
  const { code, subjects, memberMessages } = finding;
  // A code such as `target-refuses-others` only gathers the findings of `target-refuses` that were too many to list.
  const codes = [code, code.replace(/-others$/, "")];
  if (codes.some((each) => ignore.includes(each))) return undefined;
  const patterns = ignore.map((entry) => {
    const prefix = codes.find((each) => entry.startsWith(`${each}:`));
    return prefix === undefined ? entry : entry.slice(prefix.length + 1);
  });
  const isKept = subjects.map(
    (subject) => !namesOf(subject).some((name) => patterns.some((pattern) => matchesPattern(pattern, name))),
  );
  if (!isKept.includes(false)) return finding;
  const first = isKept.indexOf(true);
  if (first < 0) return undefined;

  const memberActions = finding.memberActions && [...finding.memberActions];
  const kept = <Item>(items: readonly Item[]): Item[] => items.filter((_, index) => isKept[index]);
  const rest = {
    subjects: kept(subjects),
    memberActions: memberActions && kept(memberActions),
    memberMessages: memberMessages && kept(memberMessages),
    ...gainsOf(finding, memberActions, isKept),
  };
  // The headline and the notes speak of the first place, and count them all.
  const own = memberActions?.[first]?.message ?? memberMessages?.[first];
  if (own === undefined) return { ...finding, ...rest };
  return { ...finding, ...rest, message: inPlaces(own, rest.subjects.length), notes: undefined, related: undefined };
}
