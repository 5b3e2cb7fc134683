/**
 * Divides vertices between a source and a sink so that the fewest nets have members on both sides. Of several such
 * divisions it gives the source's side of the one in which that side is smallest. This is Dinic's maximum flow, in
 * which each net is an edge of capacity 1 that all its members can enter and leave.
 */
export function minimumCut<Vertex>(nets: readonly (readonly Vertex[])[], source: Vertex, sink: Vertex): Set<Vertex> {
  const junctions = new Map<Vertex, Junction>();
  const junctionOf = (vertex: Vertex): Junction => {
    const junction = junctions.get(vertex) ?? new Junction();
    junctions.set(vertex, junction);
    return junction;
  };
  for (const net of nets) {
    const [entry, exit] = [new Junction(), new Junction()];
    entry.connect(exit, 1);
    for (const member of net) {
      junctionOf(member).connect(entry, Infinity);
      exit.connect(junctionOf(member), Infinity);
    }
  }
  const [start, end] = [junctionOf(source), junctionOf(sink)];
  for (;;) {
    const depths = depthsFrom(start);
    if (!depths.has(end)) return new Set([...junctions.keys()].filter((vertex) => depths.has(junctionOf(vertex))));
    saturate(start, end, depths);
  }
}

class Edge {
  reverse: Edge = this;

  constructor(
    readonly head: Junction,
    public capacity: number,
  ) {}
}

class Junction {
  readonly edges: Edge[] = [];
  /** The edges before this one lead nowhere in the present phase. */
  next = 0;

  connect(head: Junction, capacity: number): void {
    const [forward, backward] = [new Edge(head, capacity), new Edge(this, 0)];
    [forward.reverse, backward.reverse] = [backward, forward];
    this.edges.push(forward);
    head.edges.push(backward);
  }
}

function depthsFrom(start: Junction): Map<Junction, number> {
  const depths = new Map([[start, 0]]);
  for (const [junction, depth] of depths) {
    junction.next = 0;
    for (const { head, capacity } of junction.edges) if (capacity > 0 && !depths.has(head)) depths.set(head, depth + 1);
  }
  return depths;
}

/** Sends one unit along each shortest path that is left. */
function saturate(start: Junction, end: Junction, depths: ReadonlyMap<Junction, number>): void {
  const path: Edge[] = [];
  for (;;) {
    const at = path.at(-1)?.head ?? start;
    const edge = at.edges[at.next];
    if (at === end) {
      for (const each of path.splice(0)) {
        each.capacity--;
        each.reverse.capacity++;
      }
    } else if (!edge) {
      const last = path.pop();
      if (!last) return;
      last.reverse.head.next++;
    } else if (edge.capacity > 0 && depths.get(edge.head) === path.length + 1) path.push(edge);
    else at.next++;
  }
}
