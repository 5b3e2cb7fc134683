import type { Attribute } from "../ir/attribute";
import type { Graph } from "../ir/graph";
import { Node } from "../ir/node";
import { Tensor } from "../ir/tensor";
import { Value } from "../ir/value";

export interface DraftSpec {
  readonly opType: string;
  readonly domain?: string;
  /** Values of the model, outputs of other drafts, and constants. */
  readonly inputs: readonly (Value | Tensor | undefined)[];
  readonly attributes?: readonly Attribute[];
  /** 1 by default. */
  readonly outputCount?: number;
}

/** A node as it would be in `graph`. The model is untouched: the values that the node reads do not know of it. */
export function draftNode(
  graph: Graph,
  { opType, domain = "", inputs, attributes = [], outputCount }: DraftSpec,
): Node {
  const node = new Node(graph);
  node.opType = opType;
  node.domain = domain;
  node.attributes = attributes;
  // So that a fault in it is never reported as one of the model's.
  node.removed = true;
  node.inputs = inputs.map((input) => {
    if (!(input instanceof Tensor)) return input;
    const constant = new Value("constant", graph);
    constant.initializer = input;
    return constant;
  });
  node.outputs = Array.from({ length: outputCount ?? 1 }, () => {
    const output = new Value(`${opType} result`, graph);
    output.producer = node;
    return output;
  });
  return node;
}
