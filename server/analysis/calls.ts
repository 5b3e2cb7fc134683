import { type Attribute, graphsIn } from "../ir/attribute";
import { flatMap } from "../ir/flat-map";
import type { Graph } from "../ir/graph";
import { groupBy } from "../ir/group-by";
import type { LocalFunction, Model } from "../ir/model";
import type { Node } from "../ir/node";
import { graphsUnder } from "../ir/walk";

/** The domain of the functions that our own passes make: partitions and holders. */
export const OWN_DOMAIN = "graphwright";

export interface Call {
  readonly node: Node;
  readonly fn: LocalFunction;
}

export function defaultOf(fn: LocalFunction, name: string): Attribute | undefined {
  return fn.attributeDefaults.find((candidate) => candidate.name === name);
}

/** The nodes in the graphs that the attributes hold, at any depth. */
export function nodesInAttributes(attributes: readonly Attribute[]): Node[] {
  return attributes.flatMap(graphsIn).flatMap((graph) => withNestedNodes(graph.nodes));
}

/** The names of the enclosing function's attributes that these refer to, themselves or from within their graphs. */
export function referencesIn(attributes: readonly Attribute[]): string[] {
  const all = [...attributes, ...nodesInAttributes(attributes).flatMap((node) => node.attributes)];
  return all.flatMap((attribute) => (attribute.kind === "reference" ? [attribute.value] : []));
}

/** The body, the default graph attributes, and all that is nested in those. */
export function graphsOfFunction(fn: LocalFunction): Graph[] {
  return [fn.body, ...fn.attributeDefaults.flatMap(graphsIn)].flatMap((graph) => graphsUnder(graph));
}

export function nodesOfFunction(fn: LocalFunction): Node[] {
  return flatMap(graphsOfFunction(fn), ({ nodes }) => nodes);
}

/** The nodes, each followed by those in its subgraphs. */
export function withNestedNodes(nodes: readonly Node[]): Node[] {
  const found: Node[] = [];
  const add = (node: Node): void => {
    found.push(node);
    for (const graph of node.subgraphs) graph.nodes.forEach(add);
  };
  nodes.forEach(add);
  return found;
}

export function callsAmong(model: Model, nodes: readonly Node[]): Call[] {
  return flatMap(nodes, (node) => {
    const fn = model.functionCalledBy(node);
    return fn ? [{ node, fn }] : [];
  });
}

/** The functions that the nodes call, directly or through others. */
export function functionsReachedFrom(model: Model, nodes: readonly Node[]): Set<LocalFunction> {
  const reached = new Set(callsAmong(model, withNestedNodes(nodes)).map(({ fn }) => fn));
  for (const caller of reached) for (const { fn } of callsAmong(model, nodesOfFunction(caller))) reached.add(fn);
  return reached;
}

type Edges = (fn: LocalFunction) => readonly LocalFunction[];

/** What can be reached from `start` and is not yet `seen`, each function after those that it leads to. */
function postOrder(start: LocalFunction, edges: Edges, seen: Set<LocalFunction>): LocalFunction[] {
  const order: LocalFunction[] = [];
  const path: { fn: LocalFunction; pending: LocalFunction[] }[] = [];
  const enter = (fn: LocalFunction): void => {
    if (seen.has(fn)) return;
    seen.add(fn);
    path.push({ fn, pending: edges(fn).toReversed() });
  };
  enter(start);
  for (let top = path.at(-1); top; top = path.at(-1)) {
    const next = top.pending.pop();
    if (next) enter(next);
    else {
      order.push(top.fn);
      path.pop();
    }
  }
  return order;
}

/** Who calls whom, in the model as it was when this was made. */
export class CallGraph {
  /** Each function comes after those that it calls, except along a cycle. */
  readonly calleesFirst: readonly LocalFunction[];
  private readonly calls: ReadonlyMap<LocalFunction, readonly Call[]>;
  private readonly inside: ReadonlyMap<LocalFunction, readonly Call[]>;
  private readonly recursionGroups = new Map<LocalFunction, ReadonlySet<LocalFunction>>();

  constructor(private readonly model: Model) {
    const { functions } = model;
    this.inside = new Map(functions.map((fn) => [fn, callsAmong(model, nodesOfFunction(fn))]));
    const inMain = callsAmong(model, withNestedNodes(model.graph.nodes));
    this.calls = groupBy([...inMain, ...[...this.inside.values()].flat()], ({ fn }) => fn);
    const seen = new Set<LocalFunction>();
    this.calleesFirst = functions.flatMap((fn) => postOrder(fn, (caller) => this.calleesOf(caller), seen));
    this.findRecursionGroups();
  }

  callsOf(fn: LocalFunction): readonly Call[] {
    return this.calls.get(fn) ?? [];
  }

  /** For a recursive function, itself and those that it both calls and is called by. They share the one set. */
  recursionGroupOf(fn: LocalFunction): ReadonlySet<LocalFunction> | undefined {
    return this.recursionGroups.get(fn);
  }

  /** A shortest cycle through a recursive function. It starts with `start`, and its last member calls `start`. */
  cycleThrough(start: LocalFunction): LocalFunction[] {
    const callerOf = new Map<LocalFunction, LocalFunction | undefined>([[start, undefined]]);
    for (const fn of callerOf.keys()) {
      const callees = this.calleesOf(fn);
      if (callees.includes(start)) {
        const cycle: LocalFunction[] = [];
        for (let step: LocalFunction | undefined = fn; step; step = callerOf.get(step)) cycle.push(step);
        return cycle.reverse();
      }
      for (const callee of callees) {
        if (!callerOf.has(callee) && this.recursionGroupOf(start)?.has(callee)) callerOf.set(callee, fn);
      }
    }
    return [];
  }

  private calleesOf(caller: LocalFunction): LocalFunction[] {
    return (this.inside.get(caller) ?? []).map(({ fn }) => fn);
  }

  /** Kosaraju's strongly connected components. */
  private findRecursionGroups(): void {
    const callersOf: Edges = (fn) => this.callsOf(fn).flatMap(({ node }) => this.model.functionOf(node.graph) ?? []);
    const seen = new Set<LocalFunction>();
    for (const fn of this.calleesFirst.toReversed()) {
      const component = new Set(postOrder(fn, callersOf, seen));
      if (component.size === 1 && !this.calleesOf(fn).includes(fn)) continue;
      for (const member of component) this.recursionGroups.set(member, component);
    }
  }
}
