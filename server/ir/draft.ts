// A draft is a node that a question is asked about: would a target take it, or would a runtime get it wrong? It reads
// the model's own values, so that analyses see all that lies upstream, but it is in no graph's list and is not among
// the readers of its inputs, which rules and guards count. To run or rewrite a candidate, use `cloneModel` instead.
import type { Attribute } from "./attribute";
import type { Graph } from "./graph";
import { Node } from "./node";
import { Tensor } from "./tensor";
import { Value } from "./value";

export interface DraftSpec {
  readonly opType: string;
  readonly domain?: string;
  /** Values of the model, outputs of other drafts, and constants. */
  readonly inputs: readonly (Value | Tensor | undefined)[];
  readonly attributes?: readonly Attribute[];
  /** 1 by default. */
  readonly outputCount?: number;
  /** The positions of the optional outputs that are left out. */
  readonly omitted?: readonly number[];
  /** What messages call the draft, its constants and its outputs. */
  readonly label?: string | undefined;
}

function emptyDraft(graph: Graph, opType: string, domain: string): Node {
  const draft = new Node(graph);
  draft.isDraft = true;
  draft.opType = opType;
  draft.domain = domain;
  return draft;
}

/** An initializer for drafts to read, which `graph` does not list. */
export function draftConstant(graph: Graph, tensor: Tensor, name = "constant"): Value {
  const value = new Value(name, graph);
  value.initializer = tensor;
  return value;
}

/** A new node as it would be in `graph`. Further drafts can read its outputs. */
export function draftNode(graph: Graph, spec: DraftSpec): Node {
  const { opType, domain = "", inputs, attributes = [], outputCount = 1, omitted, label } = spec;
  const draft = emptyDraft(graph, opType, domain);
  draft.attributes = attributes;
  draft.inputs = inputs.map((input) => (input instanceof Tensor ? draftConstant(graph, input, label) : input));
  draft.outputs = Array.from({ length: outputCount }, (_, index) => {
    if (omitted?.includes(index)) return undefined;
    const output = new Value(label ?? `${opType} result`, graph);
    output.producer = draft;
    return output;
  });
  return draft;
}

/** `node` as it would be with other inputs, outputs or attributes. The outputs keep their producer. */
export function draftLike(node: Node, changes: Partial<Pick<Node, "inputs" | "outputs" | "attributes">> = {}): Node {
  const draft = emptyDraft(node.graph, node.opType, node.domain);
  draft.name = node.name;
  draft.overload = node.overload;
  draft.inputs = changes.inputs ?? node.inputs;
  draft.outputs = changes.outputs ?? node.outputs;
  draft.attributes = changes.attributes ?? node.attributes;
  return draft;
}
