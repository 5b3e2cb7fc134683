import type { Location } from "../formats/text/locate";
import type { Span } from "../formats/text/span";

/** The starts and ends of each location's token and item. A finding may have a location for every node. */
export type Locations = Int32Array;

const WIDTH = 4;

export function packLocations<Item>(items: readonly Item[], locationOf: (item: Item) => Location): Locations {
  const locations = new Int32Array(WIDTH * items.length);
  items.forEach((each, index) => {
    const { token, item } = locationOf(each);
    setSpan(locations, WIDTH * index, token);
    setSpan(locations, WIDTH * index + 2, item);
  });
  return locations;
}

export function movedLocations(locations: Locations, move: (span: Span) => Span): Locations {
  const moved = new Int32Array(locations.length);
  for (let at = 0; at < moved.length; at += 2) setSpan(moved, at, move(spanAt(locations, at)));
  return moved;
}

function setSpan(locations: Locations, at: number, { start, end }: Span): void {
  locations[at] = start;
  locations[at + 1] = end;
}

const spanAt = (locations: Locations, at: number): Span => ({ start: locations[at] ?? 0, end: locations[at + 1] ?? 0 });

export const countOf = (locations: Locations): number => locations.length / WIDTH;

/** An index past the last gives the start of the text. */
export function locationAt(locations: Locations, index: number): Location {
  return { token: spanAt(locations, WIDTH * index), item: spanAt(locations, WIDTH * index + 2) };
}

/** Those from `start` up to `end`, as far as there are any. */
export function sliceOf(locations: Locations, start = 0, end = Infinity): Location[] {
  const length = Math.min(end, countOf(locations)) - start;
  return Array.from({ length }, (_, index) => locationAt(locations, start + index));
}

/** -1 if none passes. */
export function indexWhere(locations: Locations, test: (location: Location) => boolean): number {
  for (let index = 0; index < countOf(locations); index++) if (test(locationAt(locations, index))) return index;
  return -1;
}
