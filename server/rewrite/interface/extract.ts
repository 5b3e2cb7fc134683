import { functionsReachedFrom, withNestedNodes } from "../../analysis/calls";
import { isFeedable } from "../../analysis/literals";
import { cloneFunction, Cloner } from "../../ir/clone";
import { Editor } from "../../ir/editor";
import { UserError } from "../../ir/errors";
import type { Graph } from "../../ir/graph";
import { Model } from "../../ir/model";
import type { Node } from "../../ir/node";
import { dependencyOrder } from "../../ir/order";
import type { Value } from "../../ir/value";
import { dependenciesOf } from "../../ir/walk";
import { counted, listed, quoted } from "../../ir/wording";
import { portTypeOf } from "./port-type";

export interface ExtractOptions {
  /** The first inputs, in this order, even if they are constants. No selected node may compute one. */
  readonly inputs?: readonly Value[];
  /** In this order. By default, what the rest of the model reads, and the results of nodes that nothing reads. */
  readonly outputs?: readonly Value[];
  /** The name of the new graph. */
  readonly name?: string;
}

export function extractTitle(nodes: readonly Node[]): string {
  return `Extract ${counted(nodes.length, "node")} as a model (with inputs and outputs of its own)`;
}

/**
 * A new model that computes what the selected nodes do. The initializers, `Constant` nodes and functions that they need
 * come along, and whatever else they read is an input. `source` is not changed, and no tensor is read or copied.
 */
export function extractModel(source: Model, selection: readonly Node[], options: ExtractOptions = {}): Model {
  const { graph, selected } = outermost(selection);
  const sorted = inDependencyOrder(source, graph, selected);
  const cuts = new Set(options.inputs);
  const needed = [...new Set([...cuts, ...sorted.flatMap(dependenciesOf)])].filter(
    ({ producer }) => !producer || !selected.has(producer),
  );
  const constants = needed
    .filter((value) => !cuts.has(value))
    .flatMap(({ producer }) => (producer?.is("Constant") && !producer.hasUnknownAttribute ? producer : []));
  const nodes = [...constants, ...sorted];
  refuseReferences(nodes);

  const model = emptyModelFor(source, graph, options.name ?? `${source.graph.name || "model"}_part`);
  const editor = new Editor(model);
  const cloner = new Cloner();
  const copied = new Set(nodes);
  for (const value of needed) {
    if (value.producer && copied.has(value.producer)) continue;
    const copy = cloner.newCopy(value, model.graph);
    // An initializer of a subgraph's input is never read: the operator always feeds it.
    const isFed = cuts.has(value) ? !isFeedable(source, value) : value.isInput && value.graph !== source.graph;
    const initializer = isFed ? undefined : value.initializer;
    if (!initializer || isFeedable(source, value)) {
      editor.addDeclaration("input", model.graph, copy, portTypeOf(value, source));
    }
    if (initializer) editor.setInitializer(copy, initializer);
  }
  cloner.nodes(editor, nodes, { endOf: model.graph });

  const outputs = new Set(options.outputs ?? resultsOf(sorted, graph));
  if (outputs.size === 0) throw new UserError("The selected nodes have no output.");
  for (const value of outputs) {
    const copy = cloner.copyOf(value);
    if (copy?.graph !== model.graph) throw new UserError(`No selected node computes ${quoted(value.name)}.`);
    editor.addDeclaration("output", model.graph, copy, portTypeOf(value, source));
  }
  for (const value of nodes.flatMap((node) => node.outputs)) {
    const infos = value && !outputs.has(value) ? value.declarations.filter((info) => graph.valueInfos.has(info)) : [];
    for (const info of infos) cloner.declaration(editor, info, model.graph);
  }

  const called = functionsReachedFrom(source, nodes);
  for (const fn of source.functions) if (called.has(fn)) editor.addFunction(cloneFunction(fn));
  return model;
}

/** The nodes that compute `outputs`, back to `inputs` or else to the inputs of their graph. */
export function nodesBetween(inputs: readonly Value[], outputs: readonly Value[]): Node[] {
  const cuts = new Set(inputs);
  const reached = new Set(outputs);
  const graphs = new Set(outputs.map(({ graph }) => graph));
  const nodes = new Set<Node>();
  for (const value of reached) {
    const { producer } = value;
    if (!producer || cuts.has(value) || nodes.has(producer) || !graphs.has(producer.graph)) continue;
    const cut = producer.outputs.find((output) => output && cuts.has(output));
    if (cut) {
      const [input, other] = [quoted(cut.name), quoted(value.name)];
      throw new UserError(
        `${input} cannot be an input without ${other}, which is needed and comes from the same node.`,
      );
    }
    nodes.add(producer);
    for (const dependency of dependenciesOf(producer)) reached.add(dependency);
  }
  if (nodes.size > 0) return [...nodes];
  throw new UserError(`No node is needed to compute ${listed(outputs.map(({ name }) => quoted(name)))}.`);
}

/** An export extracts thousands of parts from one graph, which must not be sorted for each. */
const knownOrders = new WeakMap<Graph, { revision: number; positions: ReadonlyMap<Node, number> }>();

function inDependencyOrder({ revision }: Model, graph: Graph, nodes: Iterable<Node>): Node[] {
  let known = knownOrders.get(graph);
  if (known?.revision !== revision) {
    known = { revision, positions: new Map(dependencyOrder(graph).nodes.map((node, index) => [node, index])) };
    knownOrders.set(graph, known);
  }
  const { positions } = known;
  return [...nodes].sort((a, b) => (positions.get(a) ?? 0) - (positions.get(b) ?? 0));
}

/** A selected node brings its subgraphs, so selected nodes inside those do not count. */
function outermost(selection: readonly Node[]): { graph: Graph; selected: ReadonlySet<Node> } {
  const all = new Set(selection);
  const isCovered = ({ graph: { owner } }: Node): boolean => !!owner && (all.has(owner) || isCovered(owner));
  const nodes = selection.filter((node) => !isCovered(node));
  const [first] = nodes;
  if (!first) throw new UserError("Select the nodes to extract.");
  const stray = nodes.find(({ graph }) => graph !== first.graph);
  if (!stray) return { graph: first.graph, selected: new Set(nodes) };
  throw new UserError(
    `${quoted(first.label)} and ${quoted(stray.label)} lie in different graphs. Select nodes of one graph.`,
  );
}

export function refuseReferences(nodes: readonly Node[]): void {
  for (const { attributes, label } of withNestedNodes(nodes)) {
    const reference = attributes.find((attribute) => attribute.kind === "reference");
    if (!reference) continue;
    throw new UserError(
      `${quoted(label)} takes ${quoted(reference.name)} from its function's caller. Specialize or inline the call first.`,
    );
  }
}

function emptyModelFor(source: Model, graph: Graph, name: string): Model {
  const model = new Model();
  model.irVersion = source.irVersion;
  model.producerName = "graphwright";
  model.graph.name = name;
  model.opsets = source.opsets;
  const editor = new Editor(model);
  for (const { domain, version } of source.functionOf(graph)?.opsets ?? []) editor.setOpset(model, domain, version);
  return model;
}

function resultsOf(nodes: readonly Node[], graph: Graph): Value[] {
  const selected = new Set<Node | undefined>(nodes);
  const isNeededOutside = (value: Value): boolean =>
    value.uses.some(({ node }) => !selected.has(graph.holderOf(node))) ||
    value.declarations.some(({ role, graph: { owner } }) => {
      return role === "output" && !selected.has(owner && graph.holderOf(owner));
    });
  return nodes.flatMap((node) => {
    const outputs = node.outputs.filter((output) => output !== undefined);
    return outputs.some(({ isUsed }) => isUsed) ? outputs.filter(isNeededOutside) : outputs;
  });
}
