import { type EdgeLabel, Graph, type GraphLabel, layout, type NodeLabel, type Point } from "@dagrejs/dagre";
import { required } from "../../ir/errors";
import { groupsOf } from "../../ir/group-by";
import { type Peg, straighten } from "./straightening";

const RANK_GAP = 22;
/** How much each kind of step of an arrow wants to be straight. */
const STIFFNESS = { betweenBoxes: 4, withinArrow: 2, atBorder: 1.5, atBox: 1 };

/** A box, or a point on the border at which arrows enter or leave. */
export interface Slot {
  readonly border?: "top" | "bottom";
  readonly height: number;
  /** How far it reaches on each side of its axis. Axes are what the layout lines up. */
  readonly left: number;
  readonly right: number;
}

export interface Place {
  readonly axis: number;
  readonly top: number;
  /** The row that it stands in. Arrows run straight for the whole height of a row, and bend only between rows. */
  readonly row: { readonly top: number; readonly bottom: number };
}

type Edge = readonly [from: Slot, to: Slot];
type Dagre = Graph<GraphLabel, NodeLabel, EdgeLabel>;

interface Station extends Peg {
  /** The middle of its row. */
  readonly y: number;
}

/** The layered layout of the members of one open box. Its top left corner is the origin. */
export class Level {
  readonly width: number;
  readonly height: number;
  private readonly keys: ReadonlyMap<Slot, string>;
  private readonly stations = new Map<Slot, Station>();
  private readonly passes = new Map<string, Station[]>();
  private readonly rowHeights = new Map<number, number>();
  private readonly origin: Point;

  constructor(slots: readonly Slot[], edges: readonly Edge[]) {
    this.keys = new Map(slots.map((slot, index) => [slot, `s${index}`]));
    const graph = this.layered(edges);
    for (const [slot, key] of this.keys) {
      const { x = 0, y = 0 } = graph.node(key);
      this.stations.set(slot, { x, y, left: slot.left, right: slot.right, ties: [] });
      this.rowHeights.set(y, Math.max(slot.height, this.rowHeights.get(y) ?? 0));
    }
    for (const edge of edges) this.addPasses(graph, edge);

    const all = [...this.stations.values(), ...[...this.passes.values()].flat()].sort((a, b) => a.y - b.y || a.x - b.x);
    straighten(groupsOf(all, ({ y }) => y));
    const reachOf = (y: number): number => (this.rowHeights.get(y) ?? 0) / 2;
    const [left, right] = extentOf(all.flatMap((peg) => [peg.x - peg.left, peg.x + peg.right]));
    const [top, bottom] = extentOf(all.flatMap(({ y }) => [y - reachOf(y), y + reachOf(y)]));
    this.origin = { x: left, y: top };
    [this.width, this.height] = [right - left, bottom - top];
  }

  placeOf(slot: Slot): Place {
    const { x, y } = this.stationOf(slot);
    return { axis: x - this.origin.x, top: y - slot.height / 2 - this.origin.y, row: this.rowAt(y) };
  }

  /** Where an edge enters and leaves each row that it passes. */
  routeOf(from: Slot, to: Slot): Point[] {
    return (this.passes.get(this.keyOf(from) + this.keyOf(to)) ?? []).flatMap(({ x, y }) => {
      const { top, bottom } = this.rowAt(y);
      return [top, bottom].map((end) => ({ x: x - this.origin.x, y: end }));
    });
  }

  /** Dagre chooses the rows, and the order in each. */
  private layered(edges: readonly Edge[]): Dagre {
    const graph: Dagre = new Graph();
    graph.setGraph({ rankdir: "TB", ranksep: RANK_GAP, nodesep: 16, edgesep: 12 });
    for (const [{ left, right, height }, key] of this.keys) graph.setNode(key, { width: left + right, height });
    for (const [from, to] of edges) graph.setEdge(this.keyOf(from), this.keyOf(to), { weight: 4 });
    this.pinBorder(graph, "top");
    this.pinBorder(graph, "bottom");
    if (this.keys.size > 0) layout(graph);
    return graph;
  }

  /** Dagre has no fixed ranks, so a hidden node holds a border's slots in one row, beyond all the boxes. */
  private pinBorder(graph: Dagre, border: "top" | "bottom"): void {
    if (![...this.keys.keys()].some((slot) => slot.border === border)) return;
    graph.setNode(border, { width: 1, height: 1 });
    for (const [slot, key] of this.keys) {
      const isPort = slot.border === border;
      const neighbours = border === "top" ? graph.inEdges(key) : graph.outEdges(key);
      if (!isPort && neighbours?.length) continue;
      const edge = isPort ? { weight: 50 } : { weight: 1, minlen: 2 };
      if (border === "top") graph.setEdge(border, key, edge);
      else graph.setEdge(key, border, edge);
    }
  }

  private addPasses(graph: Dagre, [from, to]: Edge): void {
    const [start, end] = [this.keyOf(from), this.keyOf(to)];
    if (this.passes.has(start + end)) return;
    const points = (graph.edge(start, end).points ?? []).slice(1, -1).filter(({ y }) => this.rowHeights.has(y));
    const passes = points.map(({ x, y }): Station => ({ x, y, left: 0, right: 0, ties: [] }));
    this.passes.set(start + end, passes);

    const chain = [this.stationOf(from), ...passes, this.stationOf(to)];
    const kindOf = (step: number): keyof typeof STIFFNESS => {
      if (passes.length === 0) return (from.border ?? to.border) ? "atBorder" : "betweenBoxes";
      return (step === 0 && !from.border) || (step === passes.length && !to.border) ? "atBox" : "withinArrow";
    };
    chain.forEach((upper, step) => {
      const [lower, weight] = [chain[step + 1], STIFFNESS[kindOf(step)]];
      lower?.ties.push({ peg: upper, weight });
      if (lower) upper.ties.push({ peg: lower, weight });
    });
  }

  private rowAt(y: number): Place["row"] {
    const reach = (this.rowHeights.get(y) ?? 0) / 2;
    return { top: y - reach - this.origin.y, bottom: y + reach - this.origin.y };
  }

  private stationOf(slot: Slot): Station {
    return required(this.stations.get(slot), "a slot's place");
  }

  private keyOf(slot: Slot): string {
    return required(this.keys.get(slot), "a slot's key");
  }
}

function extentOf(values: readonly number[]): [least: number, most: number] {
  if (values.length === 0) return [0, 0];
  return [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))];
}
