import { type Call, OWN_DOMAIN } from "../analysis/calls";
import { type CloneOptions, Cloner } from "../ir/clone";
import type { Editor } from "../ir/editor";
import type { Node } from "../ir/node";
import type { ValueType } from "../ir/type";
import type { Value } from "../ir/value";
import { hasSchema } from "../ops/schemas";
import { clonerForCall } from "./clone";
import { importDomains } from "./imports";
import { mapDims } from "./interface/dims";

/** Names would otherwise grow with each level of calls. */
const LONGEST_PREFIX = 100;

/**
 * Replaces a call with a copy of its function's body, and returns the new nodes, the copies first. Calls among them
 * stay calls, and the function stays in the model. `CallObstacles` says whether this keeps the model's meaning.
 */
export function inlineCall(editor: Editor, call: Call, onNode?: CloneOptions["onNode"]): Node[] {
  const { node, fn } = call;
  const { graph } = node;
  const isOwn = fn.domain === OWN_DOMAIN;
  const naming = { ...freshNames(editor, call), ...(onNode && { onNode }) };
  // A function's symbols are its own, and must not be taken for the caller's. Our partitions use the caller's.
  const forBody = isOwn ? naming : { ...naming, retype: withoutSymbols };
  const cloner = clonerForCall(fn, node.attributes, forBody, new Cloner(naming));

  const results = node.outputs;
  editor.setOutputs(node, []);
  fn.body.inputs.forEach(({ value }, index) => cloner.substitute(value, node.inputs[index]));
  const [named, forwarded]: [Set<Value>, [from: Value, to: Value][]] = [new Set(), []];
  fn.body.outputs.forEach(({ value }, index) => {
    const result = results[index];
    if (!result) return;
    if (!value.producer || named.has(value)) forwarded.push([value, result]);
    else cloner.substitute(value, result);
    named.add(value);
  });

  const nodes = cloner.nodes(editor, fn.body.nodes, { before: node });
  for (const [from, to] of forwarded) {
    nodes.push(editor.addNode({ opType: "Identity", inputs: [cloner.copyOf(from)], outputs: [to] }, { before: node }));
  }
  importDomains(editor, graph, nodes, fn.body);
  for (const info of fn.body.valueInfos) {
    // Runtimes ignore a function's declared types, which may fit only one call. Those that no rule can infer are kept.
    const { producer } = info.value;
    if (!producer || cloner.copyOf(info.value)?.declaredType) continue;
    if (isOwn || !hasSchema(producer.opType, producer.domain)) cloner.declaration(editor, info, graph);
  }
  editor.removeNode(node);
  return nodes;
}

function freshNames(editor: Editor, { node, fn }: Call): CloneOptions {
  const prefix = node.name ? `${node.name.slice(-LONGEST_PREFIX)}/` : `${fn.opType}_`;
  return {
    valueName: (name) => editor.freshName(prefix + name),
    nodeName: (name) => editor.freshNodeName(prefix + name),
  };
}

function withoutSymbols(type: ValueType): ValueType {
  return mapDims(type, (dim) => (typeof dim === "string" ? undefined : dim));
}
