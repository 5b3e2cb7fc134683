import { required } from "../../ir/errors";
import { groupsOf } from "../../ir/group-by";
import type { Item } from "./item";
import type { Opening } from "./opening";
import { Ranking, type Stop, type StopPair } from "./ranking";
import { type Link, waysOf } from "./wiring";

/** One leg of a link, within one open box. */
export interface Leg {
  readonly group: Item;
  readonly source: Item;
  /** `undefined` stands for the border. */
  readonly from: Item | undefined;
  readonly to: Item | undefined;
}

/** Out of the boxes around the source, across the one that holds both ends, and into those around the target. */
export function legsOf(link: Link): Leg[] {
  const [up, down] = waysOf(link);
  const groupOf = (item: Item | undefined): Item => required(item?.parent, "the box around an arrow");
  return [
    ...up
      .slice(1)
      .reverse()
      .map((from) => ({ group: groupOf(from), from, to: undefined })),
    { group: groupOf(up[0]), from: up[0], to: down[0] },
    ...down.slice(1).map((to) => ({ group: groupOf(to), from: undefined, to })),
  ].map((leg) => ({ ...leg, source: link.from }));
}

/** For each source of arrows, how far to the right its port belongs. */
type PortOrder = ReadonlyMap<Item, number>;

/** The inside of one open box: its members, the ports on its border, and the order of them all. */
export class Room {
  readonly members: ReadonlyMap<Item, Stop>;
  /** By the box that the arrows come from. */
  readonly entries: ReadonlyMap<Item, Stop>;
  readonly exits: ReadonlyMap<Item, Stop>;
  readonly ranking: Ranking;

  constructor(
    group: Item,
    readonly legs: readonly Leg[],
    entries: PortOrder,
    exits: PortOrder,
  ) {
    const stops = (items: Iterable<Item>, kind: Stop["kind"]): Map<Item, Stop> =>
      new Map(Array.from(items, (item) => [item, { kind }]));
    this.members = stops(group.members, "box");
    this.entries = stops(entries.keys(), "top");
    this.exits = stops(exits.keys(), "bottom");
    this.ranking = new Ranking(
      [...this.entries.values(), ...this.members.values(), ...this.exits.values()],
      legs.map((leg) => this.endsOf(leg)),
      [...orderedPairs(this.entries, entries), ...orderedPairs(this.exits, exits)],
    );
  }

  endsOf({ source, from, to }: Leg): StopPair {
    return [
      required(from ? this.members.get(from) : this.entries.get(source), "the start of a leg"),
      required(to ? this.members.get(to) : this.exits.get(source), "the end of a leg"),
    ];
  }
}

/** Ranks outer boxes first. The ports of an inner one then follow the arrows outside, which so do not cross there. */
export function roomsOf(opening: Opening, links: readonly Link[]): Map<Item, Room> {
  const allLegs = links.flatMap(legsOf);
  const rooms = new Map<Item, Room>();
  for (const group of [opening.root, ...opening.visible.filter((item) => opening.isOpen(item))]) {
    const outer = group.parent && rooms.get(group.parent);
    const orderAt = (end: "from" | "to"): PortOrder => {
      if (!outer) return new Map();
      const columnOf = (leg: Leg): number => {
        const column = outer.ranking.columnOf(outer.ranking.chainOf(outer.endsOf(leg)).at(end === "to" ? -2 : 1));
        // Arrows out of one open box keep the order of its exits.
        const earlier = end === "to" && leg.from ? rooms.get(leg.from) : undefined;
        return column + (earlier ? earlier.ranking.columnOf(earlier.exits.get(leg.source)) / earlier.exits.size : 0);
      };
      const bySource = groupsOf(
        outer.legs.filter((leg) => leg[end] === group),
        ({ source }) => source,
      );
      return new Map(
        bySource.map((legs) => [legs[0].source, legs.reduce((sum, leg) => sum + columnOf(leg), 0) / legs.length]),
      );
    };
    const legs = allLegs.filter((leg) => leg.group === group);
    rooms.set(group, new Room(group, legs, orderAt("to"), orderAt("from")));
  }
  return rooms;
}

function orderedPairs(ports: ReadonlyMap<Item, Stop>, order: PortOrder): StopPair[] {
  const placed = [...ports].map(([source, port]) => ({ port, place: order.get(source) ?? 0 }));
  return placed.flatMap((left) =>
    placed.filter(({ place }) => left.place < place).map((right): StopPair => [left.port, right.port]),
  );
}
