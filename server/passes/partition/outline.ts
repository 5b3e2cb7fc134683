import { OWN_DOMAIN, withNestedNodes } from "../../analysis/calls";
import type { Pins } from "../../analysis/pins";
import { Cloner } from "../../ir/clone";
import { Editor } from "../../ir/editor";
import { required } from "../../ir/errors";
import { flatMap } from "../../ir/flat-map";
import { declare } from "../../ir/graph";
import { LocalFunction, Model } from "../../ir/model";
import { canonicalDomain, type Node } from "../../ir/node";
import type { Value } from "../../ir/value";
import { dependenciesOf } from "../../ir/walk";

/**
 * Replaces nodes of the main graph, given in dependency order, by one call of a new function. Nodes and values keep
 * their names in it. A pinned value is returned even if nothing reads it, so that its name stays in the main graph.
 */
export function outline(editor: Editor, nodes: readonly Node[], name: string, pins: Pins): void {
  const { model } = editor;
  const inside = new Set<Node | undefined>(nodes);
  const isNeededOutside = (value: Value): boolean =>
    pins.of(value) !== undefined || value.uses.some(({ node }) => !inside.has(model.graph.holderOf(node)));
  const inputs = [...new Set(flatMap(nodes, dependenciesOf))].filter(({ producer }) => !inside.has(producer));
  const results = flatMap(nodes, ({ outputs }) => outputs).filter((output) => output !== undefined);
  const outputs = new Set(results.filter(isNeededOutside));
  const internal = results.filter((value) => !outputs.has(value));

  const fn = new LocalFunction();
  fn.domain = OWN_DOMAIN;
  fn.opType = name;
  for (let suffix = 2; model.functionCalledBy(fn); suffix++) fn.opType = `${name}_${suffix}`;
  const domains = new Set(["", ...withNestedNodes(nodes).map(({ domain }) => canonicalDomain(domain))]);
  fn.opsets = model.opsets.filter(({ domain }) => domains.has(canonicalDomain(domain)));

  const [cloner, draft] = [new Cloner(), new Editor(new Model())];
  const { body } = fn;
  body.inputs = inputs.map((value) => declare("input", body, cloner.newCopy(value, body), undefined));
  cloner.nodes(draft, nodes, { endOf: body });
  body.outputs = [...outputs].map((value) =>
    declare("output", body, required(cloner.copyOf(value), value.name), undefined),
  );
  for (const info of internal.flatMap(({ declarations }) => declarations)) {
    if (info.graph === model.graph) cloner.declaration(draft, info, body);
  }
  editor.addFunction(fn);

  const spec = { opType: fn.opType, domain: OWN_DOMAIN, name: editor.freshNodeName(fn.opType), inputs, outputs: [] };
  const call = editor.addNode(spec, { after: required(nodes.at(-1), "a partition's last node") });
  for (const node of nodes) editor.removeNode(node);
  for (const value of internal) editor.discard(value);
  editor.setOutputs(call, [...outputs]);
}
