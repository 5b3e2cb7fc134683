import { type EdgeLabel, Graph, type GraphLabel, layout, type NodeLabel } from "@dagrejs/dagre";
import { required } from "../../ir/errors";
import { groupsOf } from "../../ir/group-by";

/** What stands in a row: a box, a port on the top or bottom border, or a point that an arrow passes. */
export interface Stop {
  readonly kind: "box" | "top" | "bottom" | "pass";
}

export type StopPair = readonly [Stop, Stop];
type Dagre = Graph<GraphLabel, NodeLabel, EdgeLabel>;

const UNIT = { width: 10, height: 10 };

/** The rows of one open box, and the order in each. Neither depends on sizes, so an outer box can be ranked first. */
export class Ranking {
  readonly rows: readonly (readonly Stop[])[];
  private readonly keys: ReadonlyMap<Stop, string>;
  private readonly chains = new Map<string, readonly Stop[]>();
  private readonly columns: ReadonlyMap<Stop, number>;

  /** In each pair of `leftOf`, the first port stays left of the second. */
  constructor(stops: readonly Stop[], edges: readonly StopPair[], leftOf: readonly StopPair[]) {
    this.keys = new Map(stops.map((stop, index) => [stop, `s${index}`]));
    const graph = this.layered(edges, leftOf);
    const placed = stops.map((stop) => {
      const { x = 0, y = 0 } = graph.node(this.keyOf(stop));
      return { stop, x, y };
    });
    const heights = new Set(placed.map(({ y }) => y));
    for (const [from, to] of edges) {
      const [start, end] = [this.keyOf(from), this.keyOf(to)];
      if (this.chains.has(start + end)) continue;
      const points = (graph.edge(start, end).points ?? []).slice(1, -1).filter(({ y }) => heights.has(y));
      const passes = points.map(({ x, y }) => ({ stop: { kind: "pass" } as const, x, y }));
      for (const pass of passes) placed.push(pass);
      this.chains.set(start + end, [from, ...passes.map(({ stop }) => stop), to]);
    }
    placed.sort((a, b) => a.y - b.y || a.x - b.x);
    this.rows = groupsOf(placed, ({ y }) => y).map((row) => row.map(({ stop }) => stop));
    this.columns = new Map(this.rows.flatMap((row) => row.map((stop, column) => [stop, column])));
  }

  /** An edge's two ends, with its stop in each row between them. */
  chainOf([from, to]: StopPair): readonly Stop[] {
    return required(this.chains.get(this.keyOf(from) + this.keyOf(to)), "an edge's stops");
  }

  columnOf(stop: Stop | undefined): number {
    return (stop && this.columns.get(stop)) ?? 0;
  }

  private layered(edges: readonly StopPair[], leftOf: readonly StopPair[]): Dagre {
    const graph: Dagre = new Graph();
    graph.setGraph({ rankdir: "TB" });
    for (const key of this.keys.values()) graph.setNode(key, { ...UNIT });
    for (const [from, to] of edges) graph.setEdge(this.keyOf(from), this.keyOf(to), { weight: 4 });
    this.pinBorder(graph, "top");
    this.pinBorder(graph, "bottom");
    const constraints = leftOf.map(([left, right]) => ({ left: this.keyOf(left), right: this.keyOf(right) }));
    if (this.keys.size > 0) layout(graph, { constraints, useDynamic: false });
    return graph;
  }

  /** Dagre has no fixed ranks, so a hidden node holds a border's ports in one row, beyond all the boxes. */
  private pinBorder(graph: Dagre, border: "top" | "bottom"): void {
    if (![...this.keys.keys()].some(({ kind }) => kind === border)) return;
    graph.setNode(border, { ...UNIT });
    for (const [stop, key] of this.keys) {
      const isPort = stop.kind === border;
      const neighbours = border === "top" ? graph.inEdges(key) : graph.outEdges(key);
      if (!isPort && neighbours?.length) continue;
      const edge = isPort ? { weight: 50 } : { weight: 1, minlen: 2 };
      if (border === "top") graph.setEdge(border, key, edge);
      else graph.setEdge(key, border, edge);
    }
  }

  private keyOf(stop: Stop): string {
    return required(this.keys.get(stop), "a stop's key");
  }
}
