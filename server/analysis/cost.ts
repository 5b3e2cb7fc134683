import { elementInfo } from "../ir/element-type";
import type { Graph } from "../ir/graph";
import type { Model } from "../ir/model";
import type { Node } from "../ir/node";
import type { Value } from "../ir/value";
import { allGraphs, capturesOf, countNodes, valuesDefinedIn } from "../ir/walk";
import { counted, formatBytes } from "../ir/wording";
import { Amount, formatAmount, formatCount, formatSizes } from "../ops/amount";
import { multiplyAddsOf } from "../ops/cost";
import { add, multiply, product } from "../ops/symbolic/arithmetic";
import { type Dim, isNamed, UNKNOWN } from "../ops/symbolic/dim";
import { ceilDivide } from "../ops/symbolic/division";
import { max } from "../ops/symbolic/extremes";
import { constantAttribute, storedTensor } from "./literals";
import type { ShapeView } from "./shapes";

export { Amount, formatAmount, formatCount, formatSizes };

interface Weights {
  /** The elements of stored tensors, except int64, bool and string ones, which hold shapes, indices and masks. */
  readonly parameters: number;
  /** The size of all stored tensors: initializers and `Constant` values. */
  readonly bytes: number;
}

interface Work {
  readonly multiplyAdds: Amount;
  /** The sizes of the computed values, added up. They are not all held at once. */
  readonly activationBytes: Amount;
}

export type Cost = Weights & Work;

/** A weight that several nodes read counts once. */
export function modelCost(model: Model, shapes: ShapeView): Cost {
  const weights = weightsOf(allGraphs(model).flatMap(valuesDefinedIn));
  return { ...weights, ...nodesWork(model, shapes, model.graph.nodes) };
}

/**
 * The cost of one node or of several, such as a partition, with all that they run in subgraphs and functions.
 * Their weights are those that they read directly, each once.
 */
export function nodesCost(model: Model, shapes: ShapeView, nodes: readonly Node[]): Cost {
  const graphs = new Set<Graph>();
  const enter = (node: Node): void => {
    for (const graph of [...node.subgraphs, model.functionCalledBy(node)?.body]) if (graph) graphs.add(graph);
  };
  nodes.forEach(enter);
  for (const graph of graphs) graph.nodes.forEach(enter);
  const values = [
    ...nodes.flatMap((node) => [...node.inputs, ...node.outputs, ...capturesOf(node)]),
    ...[...graphs].flatMap(valuesDefinedIn),
  ];
  return { ...weightsOf(values), ...nodesWork(model, shapes, nodes) };
}

export function nodesWork(model: Model, shapes: ShapeView, nodes: readonly Node[]): Work {
  return new WorkCounter(model).ofNodes(nodes, shapes, 0);
}

/** One phrase for each figure that is not zero, such as "9,408 parameters (37.6 kB)". Plain text. */
export function describeCost({ parameters, bytes, multiplyAdds, activationBytes }: Cost): string[] {
  const count = parameters < 10_000 ? counted(parameters, "parameter") : `${formatCount(parameters)} parameters`;
  return [
    bytes > 0 && (parameters > 0 ? `${count} (${formatBytes(bytes)})` : `${formatBytes(bytes)} of constants`),
    multiplyAdds.exact !== 0 && `multiply-adds: ${formatAmount(multiplyAdds, "count")}`,
    activationBytes.exact !== 0 && `activations: ${formatAmount(activationBytes, "bytes")}`,
  ].filter((phrase) => phrase !== false);
}

/** What the multiply-adds come to, if they depend on sizes from data that all have a value to suppose. */
export function describeSupposedCost({ multiplyAdds }: Cost): string | undefined {
  const [sizes, supposed] = [multiplyAdds.dataSizes(), multiplyAdds.withSupposedData()];
  if (sizes.size === 0 || supposed.dataSizes().size > 0) return undefined;
  return `${formatAmount(supposed, "count")} multiply-adds, supposing ${formatSizes(sizes)}`;
}

/** A matrix that is packed into bytes has as many parameters as it had before. */
function unpackedCount({ uses: [use] }: Value): number | undefined {
  if (use?.index !== 1 || use.node.domain !== "com.microsoft") return undefined;
  const [rows, columns] = [use.node.int("K"), use.node.int("N")];
  return rows === undefined || columns === undefined ? undefined : rows * columns;
}

export function weightsOf(values: readonly (Value | undefined)[]): Weights {
  let [parameters, bytes] = [0, 0];
  for (const value of new Set(values)) {
    if (!value) continue;
    const attribute = constantAttribute(value);
    const stored = storedTensor(value) ?? (attribute?.kind === "sparse_tensor" ? attribute.value : value.initializer);
    if (!stored) continue;
    const tensor = "values" in stored ? stored.values : stored;
    bytes += tensor.byteLength + ("indices" in stored ? stored.indices.byteLength : 0);
    if (["int64", "bool", "string"].includes(tensor.elementType)) continue;
    parameters += unpackedCount(value) ?? Math.max(tensor.elementCount, 0);
  }
  return { parameters, bytes };
}

export function byteSizeOf(value: Value, shapes: ShapeView): Dim {
  const [shape, { bits }] = [shapes.shapeOf(value), elementInfo(shapes.elementTypeOf(value) ?? "undefined")];
  return shape && bits > 0 ? ceilDivide(multiply(product(shape), bits), 8) : UNKNOWN;
}

function soleElement(value: Value | undefined, shapes: ShapeView): Dim {
  const contents = value && shapes.contentsOf(value);
  return (contents?.length === 1 ? contents[0] : undefined) ?? UNKNOWN;
}

/** How often `node` runs its subgraph `graph`. */
function runsOf(node: Node, graph: Graph, shapes: ShapeView): Dim {
  const [first, second] = node.inputs;
  if (node.is("If")) {
    const condition = soleElement(first, shapes);
    if (typeof condition !== "number") return UNKNOWN;
    return Number((condition !== 0) === (graph === node.subgraph("then_branch")));
  }
  if (node.is("Loop")) {
    const goesOn = graph.outputs[0]?.value;
    const passedOn = goesOn?.producer?.is("Identity") ? goesOn.producer.inputs[0] : goesOn;
    const neverBreaks = passedOn === graph.inputs[1]?.value || soleElement(goesOn, shapes) === 1;
    const starts = !second || soleElement(second, shapes) === 1;
    return starts && neverBreaks ? max(soleElement(first, shapes), 0) : UNKNOWN;
  }
  // Opset 8 has a batch axis too, and one more input than its body.
  if (!node.is("Scan") || node.hasUnknownAttribute || node.inputs.length !== graph.inputs.length) return UNKNOWN;
  const scanned = node.inputs.at(-(node.int("num_scan_inputs") ?? 1));
  return (scanned && shapes.shapeOf(scanned)?.at(node.ints("scan_input_axes")?.[0] ?? 0)) ?? UNKNOWN;
}

const DEEPEST = 200;
/** A tree of calls can stand for any number of nodes. Past a limit, the remaining calls count as unknown. */
const FREE_VISITS = 1_000_000;

class WorkCounter {
  private visits = 0;
  private mostVisits: number | undefined;

  constructor(private readonly model: Model) {}

  ofNodes(nodes: readonly Node[], shapes: ShapeView, depth: number): Work {
    const work = { multiplyAdds: new Amount(), activationBytes: new Amount() };
    this.visits += nodes.length;
    for (const node of nodes) {
      const fn = this.model.functionCalledBy(node);
      const inside = fn && this.mayEnter(depth) ? shapes.insideCall(node) : undefined;
      if (fn && inside) {
        const inner = this.ofNodes(fn.body.nodes, inside, depth + 1);
        work.multiplyAdds.addAll(inner.multiplyAdds);
        work.activationBytes.addAll(inner.activationBytes);
      } else if (!node.is("Constant")) {
        const sizes = node.outputs.map((output) => (output ? byteSizeOf(output, shapes) : 0));
        work.activationBytes.add(sizes.reduce(add, 0));
        if (fn) work.multiplyAdds.add(UNKNOWN);
        else this.addMultiplyAdds(work.multiplyAdds, node, shapes, depth);
      }
    }
    return work;
  }

  private mayEnter(depth: number): boolean {
    if (depth > DEEPEST) return false;
    return this.visits < FREE_VISITS || this.visits < (this.mostVisits ??= FREE_VISITS + countNodes(this.model));
  }

  private addMultiplyAdds(total: Amount, node: Node, shapes: ShapeView, depth: number): void {
    const shapeOf = (value: Value | undefined): readonly Dim[] | undefined => value && shapes.shapeOf(value);
    total.add(multiplyAddsOf(node, node.inputs.map(shapeOf), shapeOf(node.outputs[0])));
    // A graph that comes as a function's argument is not looked into.
    let isUnknown = node.attributes.some((each) => each.kind === "reference" && each.expected === "graph");
    for (const graph of node.subgraphs) {
      const { multiplyAdds } = this.ofNodes(graph.nodes, shapes, depth + 1);
      if (multiplyAdds.exact === 0) continue;
      const runs = runsOf(node, graph, shapes);
      if (!isNamed(runs)) isUnknown = true;
      else total.addAll(multiplyAdds, runs);
    }
    if (isUnknown) total.add(UNKNOWN);
  }
}
