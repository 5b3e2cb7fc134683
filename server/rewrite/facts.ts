import { literalOf } from "../analysis/literals";
import { Pins } from "../analysis/pins";
import type { Conflict, Shapes } from "../analysis/shapes";
import { trainingGraphs } from "../formats/binary/kept-fields";
import type { Graph } from "../ir/graph";
import type { LocalFunction, Model } from "../ir/model";
import type { Node } from "../ir/node";
import { dependencyOrder } from "../ir/order";
import type { Value } from "../ir/value";
import { allGraphs, graphsUnder, valuesDefinedIn } from "../ir/walk";
import { newestOpset, type OperatorSchema, schemaAt } from "../ops/schemas";
import { isQuantizationBoundary, isRandom } from "../ops/traits";

const OWN_DOMAIN = "graphwright";
const RECOMPUTE_PREFIX = "gw_recompute_";

/** Partitions, holders, duplicates and fences: other passes put them there on purpose. */
export function isReserved(node: Node): boolean {
  return node.domain === OWN_DOMAIN || node.outputs.some((output) => output?.name.startsWith(RECOMPUTE_PREFIX));
}

export const isReservedFunction = (fn: LocalFunction): boolean => fn.domain === OWN_DOMAIN;

/** What the rules and their guards know of the whole model, for one round of rewriting. */
export class Facts {
  readonly pins: Pins;
  readonly conflicts: readonly Conflict[];
  /** Training graphs are kept as raw bytes, so the functions and imports that they need cannot be seen. */
  readonly hasTraining: boolean;
  private readonly faulty: ReadonlySet<Node>;
  private readonly kept: ReadonlySet<string>;
  private readonly orders = new Map<Graph, readonly Node[]>();
  private readonly nodesByFunction = new Map<LocalFunction, readonly Node[]>();
  private readonly repeatedNames = new Map<Graph, { values: Set<string>; nodes: Set<string> }>();

  constructor(
    readonly model: Model,
    readonly shapes: Shapes,
    keep: readonly string[],
  ) {
    this.pins = new Pins(model, keep);
    this.kept = new Set(keep);
    this.conflicts = shapes.conflicts();
    this.faulty = new Set(this.conflicts.flatMap((conflict) => ("node" in conflict ? conflict.node : [])));
    this.hasTraining = trainingGraphs(model).length > 0;
  }

  /** The graphs in which rules apply, outer before inner. */
  rewritableGraphs(): Graph[] {
    return allGraphs(this.model).filter((graph) => this.isRewritable(graph));
  }

  /** The graph's nodes as they were when first asked for, each after those that it reads. */
  orderOf(graph: Graph): readonly Node[] {
    const order = this.orders.get(graph) ?? dependencyOrder(graph).nodes;
    this.orders.set(graph, order);
    return order;
  }

  /** Only standard control flow is known to give a subgraph its usual meaning. */
  isRewritable(graph: Graph): boolean {
    const { owner } = graph;
    if (owner) {
      const isControlFlow = owner.is("If") || owner.is("Loop") || owner.is("Scan");
      return isControlFlow && !owner.removed && !isReserved(owner) && this.isRewritable(owner.graph);
    }
    const fn = this.model.functionOf(graph);
    return fn ? graph === fn.body && !isReservedFunction(fn) && !this.hasTraining : graph === this.model.graph;
  }

  /** The definition of the node's operator, if we know what it means at the opset in force. */
  schemaOf(node: Node): OperatorSchema | undefined {
    const opset = this.model.opset(node.domain, node.graph);
    if (opset === undefined || opset > (newestOpset(node.domain) ?? 0) || node.overload !== "") return undefined;
    return this.model.functionCalledBy(node) ? undefined : schemaAt(node.opType, node.domain, opset);
  }

  /** Whether the node fails whenever it runs. */
  isFaulty(node: Node): boolean {
    return this.faulty.has(node);
  }

  isKept(node: Node): boolean {
    return this.kept.size > 0 && (this.kept.has(node.name) || node.outputs.some((each) => this.isKeptValue(each)));
  }

  isRandom(node: Node): boolean {
    return isRandom(node, this.model.opset(node.domain, node.graph), (value) => literalOf(this.model, value));
  }

  /** Quantization and chance are part of what a model means, even where the outputs would not show their loss. */
  mustSurvive(node: Node): boolean {
    return isQuantizationBoundary(node) || this.isRandom(node);
  }

  /** The nodes of the function that `node` calls, and of all that those call in turn. */
  calledNodes(node: Node): readonly Node[] {
    const fn = this.model.functionCalledBy(node);
    if (!fn) return [];
    let nodes = this.nodesByFunction.get(fn);
    if (!nodes) {
      const reached = new Set([fn]);
      const found: Node[] = [];
      for (const { body } of reached) {
        for (const inner of graphsUnder(body).flatMap((graph) => graph.nodes)) {
          found.push(inner);
          const callee = this.model.functionCalledBy(inner);
          if (callee) reached.add(callee);
        }
      }
      this.nodesByFunction.set(fn, (nodes = found));
    }
    return nodes;
  }

  /** Whether another scope has a value of this name, so that it may not mean the same everywhere. */
  hasNamesake(value: Value): boolean {
    return this.repeatedIn(value.graph.root).values.has(value.name);
  }

  hasNodeNamesake(node: Node): boolean {
    return this.repeatedIn(node.graph.root).nodes.has(node.name);
  }

  private isKeptValue(value: Value | undefined): boolean {
    return value !== undefined && !value.isOutput && this.kept.has(value.name);
  }

  private repeatedIn(root: Graph): { values: Set<string>; nodes: Set<string> } {
    let repeated = this.repeatedNames.get(root);
    if (!repeated) {
      const graphs = graphsUnder(root);
      const scopes = graphs.length > 1 ? graphs : [];
      const nodes = repeatedNames(scopes.flatMap((graph) => graph.nodes));
      this.repeatedNames.set(root, (repeated = { values: repeatedNames(scopes.flatMap(valuesDefinedIn)), nodes }));
    }
    return repeated;
  }
}

function repeatedNames(items: readonly { readonly name: string }[]): Set<string> {
  const [seen, repeated] = [new Set<string>(), new Set<string>()];
  for (const { name } of items) if (name !== "") (seen.has(name) ? repeated : seen).add(name);
  return repeated;
}
