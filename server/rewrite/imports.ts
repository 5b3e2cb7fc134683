import { nodesOfFunction, OWN_DOMAIN, withNestedNodes } from "../analysis/calls";
import { opsetForNewNode } from "../analysis/opsets";
import { trainingGraphs } from "../formats/binary/kept-fields";
import type { Editor } from "../ir/editor";
import type { Graph } from "../ir/graph";
import type { Model } from "../ir/model";
import { canonicalDomain, type Node, type Operator } from "../ir/node";
import { allNodes } from "../ir/walk";
import { newestOpset, schemaAt } from "../ops/schemas";

export interface OpsetConflict {
  readonly node: Node;
  readonly from: number;
  readonly to: number;
}

/** The first of the nodes that may mean something else under the imports of `target` than it does where it is. */
export function opsetConflict(model: Model, nodes: readonly Node[], target: Graph): OpsetConflict | undefined {
  for (const node of nodes) {
    const { opType, domain } = node;
    const [from, to] = [model.opset(domain, node.graph) ?? model.opset(domain), model.opset(domain, target)];
    if (from === undefined || to === undefined || from === to || model.functionCalledBy(node)) continue;
    const schema = Math.max(from, to) <= (newestOpset(domain) ?? 0) ? schemaAt(opType, domain, from) : undefined;
    if (!schema || schema !== schemaAt(opType, domain, to)) return { node, from, to };
  }
  return undefined;
}

/** Lets `target` use the domains of nodes that came from `source`, where it does not import them yet. */
export function importDomains(editor: Editor, target: Graph, nodes: readonly Node[], source: Graph): void {
  const { model } = editor;
  for (const domain of new Set(withNestedNodes(nodes).map((node) => node.domain))) {
    if (model.opset(domain, target) !== undefined) continue;
    editor.setOpset(model.functionOf(target) ?? model, domain, model.opset(domain, source) ?? model.opset(domain));
  }
}

/** Returns the version in force. A runtime inlines functions, so the model needs the imports of their nodes too. */
export function importForNewNode(editor: Editor, graph: Graph, domain: string, wanted?: number): number {
  const { model } = editor;
  const version = opsetForNewNode(model, domain, graph, wanted);
  editor.setOpset(model.functionOf(graph) ?? model, domain, version);
  if (model.opset(domain) === undefined) editor.setOpset(model, domain, version);
  return version;
}

const FUNCTIONS_SINCE_IR = 8;

/** Readies the model for partitions and holders, which are functions in our own domain. */
export function allowOwnFunctions(editor: Editor): void {
  editor.raiseIrVersion(FUNCTIONS_SINCE_IR);
  if (editor.model.opset(OWN_DOMAIN) === undefined) editor.setOpset(editor.model, OWN_DOMAIN, 1);
}

export function trainingNodes(model: Model): Node[] {
  return trainingGraphs(model).flatMap((graph) => withNestedNodes(graph.nodes));
}

/** Drops each of these domains from the imports of the model and of its functions, wherever nothing uses it. */
export function dropUnusedImports(editor: Editor, domains: ReadonlySet<string>): void {
  const { model } = editor;
  const unusedBy = (operators: readonly Operator[]): string[] => {
    const used = new Set(operators.map(({ domain }) => canonicalDomain(domain)));
    return [...domains].filter((domain) => canonicalDomain(domain) !== "" && !used.has(domain));
  };
  for (const fn of model.functions) {
    for (const domain of unusedBy(nodesOfFunction(fn))) editor.setOpset(fn, domain, undefined);
  }
  const operators = [...allNodes(model), ...trainingNodes(model), ...model.functions];
  for (const domain of unusedBy(operators)) editor.setOpset(model, domain, undefined);
}
