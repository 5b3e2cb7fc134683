import { storedTensor } from "../analysis/literals";
import type { Gain, Removed } from "../ir/finding";
import { flatMap } from "../ir/flat-map";
import type { Node } from "../ir/node";
import { Tensor } from "../ir/tensor";
import { Value } from "../ir/value";
import { graphsUnder } from "../ir/walk";
import type { Context } from "./context";
import { type Facts, isReserved, type NodeTest } from "./facts";
import type { Offer } from "./rule";
import { isNewOutput, type Parts, partsOf, type Term } from "./term";

/** All that an offer would do to the graph, worked out without touching it. */
export interface RewritePlan {
  readonly root: Node;
  readonly offer: Offer;
  readonly replacements: ReadonlyMap<Value, Term>;
  readonly parts: Parts;
  /** The root, and the other nodes whose outputs are replaced. */
  readonly replaced: ReadonlySet<Node>;
  /** The replaced nodes, followed by the nodes that only they need. */
  readonly removed: ReadonlySet<Node>;
  /** The initializers that only the removed nodes need. */
  readonly freed: readonly Value[];
  /** A node that would be left without a reader, and that is not ours to remove. */
  readonly stranded: Node | undefined;
}

/** The search for nodes that become dead stops at `mostRemoved`, which keeps listing all offers linear. */
export function planOf(root: Node, offer: Offer, context: Context, mostRemoved = Infinity): RewritePlan {
  const replacements = new Map<Value, Term>();
  const replaced = new Set<Node>().add(root);
  (offer.replaces ?? root.outputs).forEach((value, index) => {
    const term = offer.results[index];
    if (value?.producer) replaced.add(value.producer);
    if (value && term && (isNewOutput(term) || context.isNeeded(value))) replacements.set(value, term);
  });
  const parts = partsOf([...replacements.values()]);

  const removed = new Set(replaced);
  const freed: Value[] = [];
  const lostUses = new Map<Value, number>();
  let stranded: Node | undefined;
  const isLeftOver = (value: Value | undefined): boolean =>
    !value ||
    (value.uses.length === (lostUses.get(value) ?? 0) && !parts.values.has(value) && !context.facts.pins.of(value));
  const release = (node: Node, value: Value | undefined): void => {
    if (!value || !value.graph.encloses(node.graph)) return;
    lostUses.set(value, (lostUses.get(value) ?? 0) + 1);
    if (!isLeftOver(value)) return;
    const { producer } = value;
    if (value.initializer) freed.push(value);
    else if (!producer || !everyOutput(producer, isLeftOver)) return;
    else if (isReserved(producer) || (mayHaveEffects(producer, context) && !offer.absorbs?.includes(producer)))
      stranded = producer;
    else removed.add(producer);
  };
  removed.forEach(
    (node) => removed.size > mostRemoved || readsOf(node, offer).forEach((value) => release(node, value)),
  );
  return { root, offer, replacements, parts, replaced, removed, freed, stranded };
}

/** For a node with several outputs, the index of the one that last failed `everyOutput`. */
const lastFailures = new WeakMap<Node, number>();

/**
 * Whether every output passes `test`. It starts at the output that failed last, because otherwise a wide `Split` whose
 * readers go one by one would be scanned for each of them.
 */
function everyOutput(node: Node, test: (output: Value | undefined) => boolean): boolean {
  const { outputs } = node;
  if (outputs.length === 1) return test(outputs[0]);
  const start = lastFailures.get(node) ?? 0;
  for (let offset = 0; offset < outputs.length; offset++) {
    const index = (start + offset) % outputs.length;
    if (test(outputs[index])) continue;
    lastFailures.set(node, index);
    return false;
  }
  return true;
}

/**
 * Whether the node runs an operator that we do not know. That may have side effects, so it must stay even if nothing
 * reads it.
 */
export function mayHaveEffects(node: Node, { facts }: Context): boolean {
  return findRunBy(node, isForeign, facts) !== undefined;
}

const isForeign = (node: Node, facts: Facts): boolean =>
  !facts.schemaOf(node) && !facts.model.functionCalledBy(node) && node.domain !== "com.microsoft";

/** The node itself if it passes `test`, or else one that does among those that go with it and those that they call. */
export function findRunBy(node: Node, test: NodeTest, facts: Facts, offer?: Offer): Node | undefined {
  let found = test(node, facts) ? node : facts.findCalled(node, test);
  if (node.subgraphs.length === 0) return found;
  for (const inner of nodesInside(node, offer)) found ??= test(inner, facts) ? inner : facts.findCalled(inner, test);
  return found;
}

/** The nodes of the subgraphs that go with `node`. */
export function nodesInside(node: Node, offer?: Offer): Node[] {
  if (node.subgraphs.length === 0) return [];
  const dropped = node.subgraphs.filter((subgraph) => subgraph !== offer?.hoists);
  return dropped.flatMap((subgraph) => graphsUnder(subgraph)).flatMap((graph) => graph.nodes);
}

/** The values that `node` and its dropped subgraphs read, with one entry for each use that ends when it is removed. */
function readsOf(node: Node, offer: Offer): readonly (Value | undefined)[] {
  if (node.subgraphs.length === 0) return node.inputs;
  return [node, ...nodesInside(node, offer)].flatMap(({ inputs }) => inputs);
}

/** Counts the initializers and the `Constant` nodes that go, less the new constants. */
export function bytesSaved({ freed, removed, parts }: RewritePlan): number {
  const bytesOf = (value: Value | undefined): number => (value && storedTensor(value)?.byteLength) ?? 0;
  let bytes = 0;
  freed.forEach((value) => (bytes += bytesOf(value)));
  removed.forEach((node) => (bytes += bytesOf(node.outputs[0])));
  parts.tensors.forEach(({ byteLength }) => (bytes -= byteLength));
  return bytes;
}

/** Whether a new constant that stands for `value`, or for an argument, has to be a `Constant` node. */
export function needsConstantNode(value: Value | undefined, context: Context): boolean {
  return !context.holdsInitializers || (value?.isOutput ?? false);
}

/**
 * How `to` comes to stand for `from`. Its readers read `to`, if they can see that name and nothing relies on the old
 * one. Failing that, the producer of `to` takes the old name. The last resort is an `Identity`.
 */
export function forwarding(from: Value, to: Value, { facts, graph }: Context): "readers" | "rename" | "copy" {
  const isHidden = facts.hasNamesake(to) && from.uses.some(({ node }) => node.graph !== to.graph);
  if (!from.isOutput && !isHidden) return "readers";
  const { producer } = to;
  const canRename = producer?.graph === graph && !facts.isReserved(producer) && !facts.pins.of(to);
  return canRename && !facts.hasNamesake(from) ? "rename" : "copy";
}

export function removedBy({ removed, freed, offer }: RewritePlan): Removed {
  const nodes = flatMap(removed, (node) => [node, ...nodesInside(node, offer)]);
  const values = [...freed, ...flatMap(removed, ({ outputs: [first] }) => (first ? [first] : []))];
  // Each offer keeps these, and a copy has no room to spare.
  return { nodes: nodes.slice(), tensors: values.filter((value) => storedTensor(value)).slice() };
}

export function gainOf(plan: RewritePlan, context: Context): Gain {
  const { removed, parts, replacements, offer } = plan;
  let nodes = -parts.nodes.length - (context.holdsInitializers ? 0 : parts.tensors.size);
  for (const node of removed) nodes += 1 + nodesInside(node, offer).length;
  for (const [value, term] of replacements) {
    const isCopied = term instanceof Value && !offer.hoists && forwarding(value, term, context) === "copy";
    if (isCopied || (term instanceof Tensor && context.holdsInitializers && value.isOutput)) nodes--;
  }
  return { nodes, bytes: bytesSaved(plan) };
}
