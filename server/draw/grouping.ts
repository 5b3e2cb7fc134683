// Puts like places together and ranks them, for diffs and previews alike.
import { type Group as NonEmpty, groupsOf } from "../ir/group-by";
import { countPlaces, type Group, type Member, type PlaceLabel, type Preview } from "../protocol";

export interface RankedPlace {
  /** Places with the same summary and rule are repeats of each other. */
  readonly summary: string;
  readonly significance: number;
  readonly rule?: { readonly id: string; readonly title: string } | undefined;
}

interface Listed extends RankedPlace {
  readonly member: Member;
}

/**
 * Repeats make a group, and so do the different changes that one rule makes. A place that is like no other stands for
 * itself. `memberOf` gives what the list shows for one place.
 */
export function groupPlaces<Place extends RankedPlace>(
  places: readonly Place[],
  memberOf: (place: Place, index: number, isRepeat: boolean) => Member,
): Member[] {
  const repeats = groupsOf(places.entries(), ([, { rule, summary }]) => `${rule?.id ?? ""} ${summary}`).map((alike) => {
    const listed = alike.map(([index, place]) => {
      const { summary, significance, rule } = place;
      return { summary, significance, rule, member: memberOf(place, index, alike.length > 1) };
    });
    // Repeats stay in their order, unless one matters several times as much as another.
    const magnitudeOf = ({ significance }: Listed): number => Math.floor(Math.log10(1 + significance));
    return combine(
      listed.sort((a, b) => magnitudeOf(b) - magnitudeOf(a)),
      alike[0][1].summary,
    );
  });
  const byRule = groupsOf(ranked(repeats), (each) => each.rule?.id ?? each).map((kinds) =>
    combine(kinds, titleOfKinds(kinds)),
  );
  return ranked(byRule).map(({ member }) => member);
}

/** The first kind speaks for the rule if most of the places are of it. */
function titleOfKinds(kinds: NonEmpty<Listed>): string {
  const [{ summary, rule, member }] = kinds;
  const isMost = 2 * countPlaces([member]) > countPlaces(kinds.map((kind) => kind.member));
  return isMost || !rule ? `${summary}, or the like` : rule.title;
}

/** The list of an action's places. Within a group of repeats, a place only has to say where it is. */
export function listOf(places: readonly (RankedPlace & { location: string })[]): Pick<Preview, "groups" | "labels"> {
  const labels: PlaceLabel[] = [];
  const groups = groupPlaces(places, ({ summary, location, rule }, index, isRepeat) => {
    labels[index] = isRepeat ? { text: location } : { text: `${summary} ${location}`, rule: rule?.id };
    return index;
  });
  return { groups, labels };
}

function combine(parts: readonly Listed[], title: string): Listed {
  const [first] = parts;
  if (first && parts.length === 1) return first;
  const rule = first?.rule;
  const member: Group = { title, rule: rule?.id, members: parts.map((part) => part.member) };
  return { summary: title, rule, member, significance: parts.reduce((sum, part) => sum + part.significance, 0) };
}

/** Places that matter equally stay in their order. */
function ranked(parts: readonly Listed[]): Listed[] {
  return parts.toSorted((a, b) => b.significance - a.significance);
}
