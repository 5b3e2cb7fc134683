import type { Point } from "@dagrejs/dagre";
import { required } from "../../ir/errors";
import type { Frame } from "../../messages";
import { type Face, HEADING_HEIGHT, LINE_HEIGHT, widthOf } from "./faces";
import type { Item } from "./item";
import { Level, type Slot } from "./level";
import type { Opening } from "./opening";
import { type Link, waysOf } from "./wiring";

const INSET = 12;
export const TAIL_GAP = 5;
/** The copies that show behind a repeat. */
export const STACK_DEPTH = 8;

/** One open box: its slots and the legs between them, and then their layout. */
class Room {
  readonly members = new Map<Item, Slot>();
  /** By the box that the arrows come from. */
  readonly entries = new Map<Item, Slot>();
  readonly exits = new Map<Item, Slot>();
  readonly legs: Leg[] = [];
  level = new Level([], []);
  /** From the box's corner to the level's. */
  inset: Point = { x: 0, y: 0 };

  port(border: "top" | "bottom", source: Item): Slot {
    const ports = border === "top" ? this.entries : this.exits;
    const slot = ports.get(source) ?? { border, height: 2, left: 1, right: 1 };
    ports.set(source, slot);
    return slot;
  }

  slotOf(member: Item): Slot {
    return required(this.members.get(member), "a member's slot");
  }
}

/** One leg of a link, within one room. */
interface Leg {
  readonly group: Item;
  readonly source: Item;
  /** `undefined` stands for the room's border. */
  readonly from: Item | undefined;
  readonly to: Item | undefined;
}

/** Lays out each open box by itself, innermost first, so that its members stay together and the cost stays small. */
export class Placing {
  readonly width: number;
  readonly height: number;
  private readonly rooms = new Map<Item, Room>();
  private readonly sizes = new Map<Item, { width: number; height: number; axis: number }>();
  private readonly frames = new Map<Item, Frame>();

  constructor(
    private readonly opening: Opening,
    links: readonly Link[],
    private readonly faceOf: (item: Item) => Face,
  ) {
    const { root } = opening;
    for (const group of [root, ...opening.items]) this.rooms.set(group, new Room());
    for (const leg of links.flatMap(legsOf)) this.roomOf(leg.group).legs.push(leg);
    this.measure(root);
    const { width, height } = required(this.sizes.get(root), "the drawing's size");
    [this.width, this.height] = [Math.ceil(width), Math.ceil(height)];
    this.position(root, { x: 0, y: 0, width, height });
  }

  frameOf(item: Item): Frame {
    return required(this.frames.get(item), "a box's frame");
  }

  /** Where arrows leave the box. */
  axisOf(item: Item): number {
    return this.frameOf(item).x + (this.sizes.get(item)?.axis ?? 0);
  }

  /** The points that a link passes, from under its source to the top of its target's row. It has no last point yet. */
  routeOf(link: Link): { points: Point[]; rowTop: number } {
    const source = this.frameOf(link.from);
    const points = [{ x: this.axisOf(link.from), y: source.y + source.height }];
    let rowTop = 0;
    for (const leg of legsOf(link)) {
      const { level, inset } = this.roomOf(leg.group);
      const frame = this.frameOf(leg.group);
      const [left, top] = [frame.x + inset.x, frame.y + inset.y];
      const [from, to] = this.endsOf(leg);
      const [start, end] = [level.placeOf(from), level.placeOf(to)];
      if (leg.from) points.push({ x: points.at(-1)?.x ?? 0, y: top + start.row.bottom });
      else points.push(...[rowTop, top + start.row.bottom].map((y) => ({ x: left + start.axis, y })));
      for (const { x, y } of level.routeOf(from, to)) points.push({ x: left + x, y: top + y });
      if (leg.to) rowTop = top + end.row.top;
      else points.push({ x: left + end.axis, y: frame.y + frame.height });
    }
    return { points, rowTop };
  }

  private roomOf(group: Item): Room {
    return required(this.rooms.get(group), "an open box");
  }

  private endsOf({ group, source, from, to }: Leg): [Slot, Slot] {
    const room = this.roomOf(group);
    return [from ? room.slotOf(from) : room.port("top", source), to ? room.slotOf(to) : room.port("bottom", source)];
  }

  private measure(item: Item): Slot {
    const isRoot = item === this.opening.root;
    const face = isRoot ? undefined : this.faceOf(item);
    const size = face && !this.opening.isOpen(item) ? { ...face, axis: face.width / 2 } : this.measureRoom(item, face);
    this.sizes.set(item, size);
    const tail = face?.tail ?? [];
    const reach = Math.max(0, ...tail.map((text) => widthOf(text, "line") / 2));
    const stack = item.kind === "repeat" && !this.opening.isOpen(item) ? STACK_DEPTH : 0;
    return {
      height: size.height + stack + (tail.length > 0 ? TAIL_GAP + tail.length * LINE_HEIGHT : 0),
      left: Math.max(reach, size.axis),
      right: Math.max(reach, size.width - size.axis + stack),
    };
  }

  private measureRoom(group: Item, face: Face | undefined): { width: number; height: number; axis: number } {
    const room = this.roomOf(group);
    for (const member of group.members) room.members.set(member, this.measure(member));
    const edges = room.legs.map((leg) => this.endsOf(leg));
    const [entries, exits] = [[...room.entries.values()], [...room.exits.values()]];
    const level = (room.level = new Level([...entries, ...room.members.values(), ...exits], edges));

    const axesOf = (ports: readonly Slot[]): number[] => ports.map((port) => level.placeOf(port).axis);
    const titleWidth = face?.width ?? 0;
    // Arrows come in to the right of the title.
    const x = Math.max(INSET, titleWidth - Math.min(...axesOf(entries)), (titleWidth - level.width) / 2);
    const headroom = entries.length > 0 ? HEADING_HEIGHT - 10 : HEADING_HEIGHT + 4;
    room.inset = { x, y: face ? headroom : INSET };
    const width = Math.max(titleWidth, x + level.width + INSET);
    // The main flow is what leaves the box.
    const ports = axesOf(exits.length > 0 ? exits : entries);
    return {
      width,
      height: room.inset.y + level.height + (exits.length > 0 ? -INSET / 2 : INSET),
      axis: ports.length > 0 ? x + ports.reduce((sum, axis) => sum + axis) / ports.length : width / 2,
    };
  }

  private position(item: Item, frame: Frame): void {
    this.frames.set(item, frame);
    const room = this.rooms.get(item);
    for (const [member, slot] of room?.members ?? []) {
      const { level, inset } = this.roomOf(item);
      const { width, height, axis } = required(this.sizes.get(member), "a box's size");
      const place = level.placeOf(slot);
      this.position(member, {
        x: frame.x + inset.x + place.axis - axis,
        y: frame.y + inset.y + place.top,
        width,
        height,
      });
    }
  }
}

/** Out of the boxes around the source, across the one that holds both ends, and into those around the target. */
function legsOf(link: Link): Leg[] {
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
