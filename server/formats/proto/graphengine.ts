// GraphEngine, the graph compiler of Huawei's Ascend chips, dumps its graphs as ONNX textproto: `ge_onnx_*.pbtxt`.
// An edge is named `node:index`, or `node:-1` for control. The graph's inputs and outputs name nodes, and not edges.
// Types are attributes. Each subgraph is the attribute of a loose node, whose operator is `subgraph`.
import type { Attribute } from "../../ir/attribute";
import { type ElementType, isElementType } from "../../ir/element-type";
import { declare, type Graph, undeclare } from "../../ir/graph";
import { DUMP_MARK } from "../../ir/graphengine-dump";
import type { Model } from "../../ir/model";
import type { Node } from "../../ir/node";
import { tensorType, type ValueType } from "../../ir/type";
import { Value } from "../../ir/value";
import { allGraphs } from "../../ir/walk";

const DOMAIN = "ge";
const PREFIX = `${DOMAIN}:`;
const UNKNOWN_RANK = -2n;

export function looksLikeDump({ graph, opsets }: Model): boolean {
  return opsets.length === 0 && graph.nodes.some(({ opType }) => opType.startsWith(PREFIX));
}

/** Puts a dump that was just read into ONNX's terms, so that it prints and draws as a model does. */
export function adoptDump(model: Model): void {
  model.opsets = [{ domain: DOMAIN, version: 1 }];
  model.metadata = [...model.metadata, DUMP_MARK];
  for (const graph of allGraphs(model)) {
    for (const node of graph.nodes) {
      node.domain = DOMAIN;
      if (node.opType.startsWith(PREFIX)) node.opType = node.opType.slice(PREFIX.length);
      declareResults(node);
    }
    connectInputs(graph);
    connectOutputs(graph);
  }
}

function declareResults(node: Node): void {
  const attributes = new Map(node.attributes.map((attribute) => [attribute.name, attribute]));
  for (const value of node.outputs) {
    const type = value && typeOfResult(attributes, value.name.slice(value.name.lastIndexOf(":") + 1));
    if (type) node.graph.valueInfos.add(declare("info", node.graph, value, type));
  }
}

function typeOfResult(attributes: ReadonlyMap<string, Attribute>, index: string): ValueType | undefined {
  const [dtype, shape] = ["dtype", "shape"].map((name) => attributes.get(`output_desc_${name}:${index}`));
  const elementType = dtype?.kind === "string" ? elementTypeOf(Buffer.from(dtype.value).toString()) : undefined;
  if (!elementType) return undefined;
  if (shape?.kind !== "ints" || shape.value.includes(UNKNOWN_RANK)) return tensorType(elementType, undefined);
  return tensorType(
    elementType,
    shape.value.map((size) => (size < 0n || size > Number.MAX_SAFE_INTEGER ? undefined : Number(size))),
  );
}

function elementTypeOf(dtype: string): ElementType | undefined {
  const name = dtype === "DT_BF16" ? "bfloat16" : dtype.replace(/^DT_/, "").toLowerCase();
  return isElementType(name) && name !== "undefined" ? name : undefined;
}

/** Each `Data` node reads an input of its own name. The dump lists these for subgraphs alone. */
function connectInputs(graph: Graph): void {
  const inputs = [...graph.inputs];
  const byName = new Map(inputs.map(({ value }) => [value.name, value]));
  for (const node of graph.nodes) {
    if (node.opType !== "Data" || node.name === "" || node.inputs[0]) continue;
    let value = byName.get(node.name);
    if (!value) {
      byName.set(node.name, (value = new Value(node.name, graph)));
      inputs.push(declare("input", graph, value, node.outputs[0]?.declaredType));
    }
    node.connect([value, ...node.inputs.slice(1)]);
  }
  graph.inputs = inputs;
}

/** An output becomes a result of the node that it names. Its type in the dump runs all of that node's shapes together. */
function connectOutputs(graph: Graph): void {
  const byName = new Map(graph.nodes.map((node) => [node.name, node]));
  for (const declaration of graph.outputs) {
    const node = byName.get(declaration.value.name);
    if (!node || (declaration.value.graph === graph && declaration.value.isDefined)) continue;
    undeclare(declaration);
    const value = new Value(node.name, graph);
    value.producer = node;
    value.declarations = [declaration];
    node.outputs = [...node.outputs, value];
    const results = node.inputs.filter((input) => input && !input.name.endsWith(":-1"));
    declaration.value = value;
    declaration.type = node.opType === "NetOutput" && results.length === 1 ? results[0]?.declaredType : undefined;
  }
}
