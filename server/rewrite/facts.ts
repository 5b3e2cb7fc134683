import { OWN_DOMAIN } from "../analysis/calls";
import { literalOf } from "../analysis/literals";
import { Pins } from "../analysis/pins";
import type { Conflict, Shapes } from "../analysis/shapes";
import { trainingGraphs } from "../formats/binary/kept-fields";
import { keyOfNode } from "../ir/finding";
import type { Graph } from "../ir/graph";
import { groupBy } from "../ir/group-by";
import type { LocalFunction, Model } from "../ir/model";
import type { Node } from "../ir/node";
import { dependencyOrder } from "../ir/order";
import type { Value } from "../ir/value";
import { allGraphs, valuesDefinedIn } from "../ir/walk";
import { newestOpset, type OperatorSchema, schemaAt } from "../ops/schemas";
import { isQuantizationBoundary, isRandom } from "../ops/traits";
import { witnessesByFunction } from "./called-search";
import { LatentFailures } from "./latent-failures";
import { RuntimeView } from "./runtime-faults/view";
import { repeatedNamesAmong } from "./shadowing";
import { onceIfWide } from "./wide-nodes";

export const RECOMPUTE_PREFIX = "gw_recompute_";

const isRecomputed = (value: Value | undefined): boolean => value?.name.startsWith(RECOMPUTE_PREFIX) ?? false;

/** Partitions, holders, duplicates and fences: other passes put them there on purpose. */
export function isReserved(node: Node): boolean {
  return node.domain === OWN_DOMAIN || node.outputs.some(isRecomputed);
}

export const isReservedFunction = (fn: LocalFunction): boolean => fn.domain === OWN_DOMAIN;

/** Answers are remembered for each test, so it should be a function that stands at the top of a module. */
export type NodeTest = (node: Node, facts: Facts) => boolean;

/** What the rules and their guards know of the whole model, for one round of rewriting. */
export class Facts {
  readonly pins: Pins;
  readonly conflicts: readonly Conflict[];
  /** Training graphs are kept as raw bytes, so the functions and imports that they need cannot be seen. */
  readonly hasTraining: boolean;
  /** The graphs in which rules apply, outer before inner. */
  readonly graphs: readonly Graph[];
  readonly runtime: RuntimeView;
  readonly latentFailures: LatentFailures;
  readonly isReserved = onceIfWide(isReserved);
  private readonly faulty: ReadonlySet<Node>;
  private readonly kept: ReadonlySet<string>;
  private readonly orders = new Map<Graph, readonly Node[]>();
  private readonly witnesses = new Map<NodeTest, ReadonlyMap<LocalFunction, Node>>();
  private readonly namesakes = new Map<Graph, ReadonlySet<string>>();

  constructor(
    readonly model: Model,
    readonly shapes: Shapes,
    keep: readonly string[],
    /** Nodes that stay, by `keyOfNode`. */
    private readonly except: ReadonlySet<string> = new Set(),
    isExact = false,
  ) {
    this.pins = new Pins(model, keep);
    this.kept = new Set(keep);
    this.conflicts = shapes.conflicts();
    this.faulty = new Set(
      this.conflicts.flatMap((conflict) => ("node" in conflict && conflict.stopsRunning ? conflict.node : [])),
    );
    this.runtime = new RuntimeView(model, shapes, true, isExact);
    this.latentFailures = new LatentFailures(model, shapes);
    this.hasTraining = trainingGraphs(model).length > 0;
    const graphs = allGraphs(model);
    this.graphs = graphs.filter((graph) => this.isRewritable(graph));
    for (const [root, scopes] of groupBy(graphs, (graph) => graph.root)) {
      if (scopes.length > 1) this.namesakes.set(root, namesakesIn(scopes));
    }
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

  get keepsAny(): boolean {
    return this.kept.size > 0 || this.except.size > 0;
  }

  /**
   * Whether the user has asked to keep the node. Keeping the name of a graph output does not protect its producer,
   * since that name stays anyway.
   */
  isKept(node: Node): boolean {
    if (this.except.size > 0 && this.except.has(keyOfNode(this.model, node))) return true;
    return (
      this.keepsAny &&
      (this.kept.has(node.name) || node.outputs.some((each) => each && !each.isOutput && this.isKeptName(each)))
    );
  }

  isRandom(node: Node): boolean {
    return isRandom(node, this.model.opset(node.domain, node.graph), (value) => literalOf(this.model, value));
  }

  /**
   * Whether the node quantizes or is random. Such nodes are part of what a model means, even where the outputs would
   * not show their loss.
   */
  mustSurvive(node: Node): boolean {
    return isQuantizationBoundary(node) || this.isRandom(node);
  }

  /** A node that passes `test` in the function that `node` calls, or in those that it calls in turn. */
  findCalled(node: Node, test: NodeTest): Node | undefined {
    const fn = this.model.functionCalledBy(node);
    if (!fn) return undefined;
    const witnesses = this.witnesses.get(test) ?? witnessesByFunction(this.model, (each) => test(each, this));
    this.witnesses.set(test, witnesses);
    return witnesses.get(fn);
  }

  /** Whether another scope has a value of this name, so that it may not mean the same everywhere. */
  hasNamesake(value: Value): boolean {
    return this.namesakes.get(value.graph.root)?.has(value.name) ?? false;
  }

  isKeptName(value: Value): boolean {
    return this.kept.has(value.name);
  }
}

/** The names that several scopes of one main graph or function define. */
export function namesakesIn(scopes: readonly Graph[]): Set<string> {
  return repeatedNamesAmong(scopes.flatMap(valuesDefinedIn));
}
