import { CallGraph, callsAmong, withNestedNodes } from "../analysis/calls";
import { cloneModel } from "../ir/clone";
import { Editor } from "../ir/editor";
import { required } from "../ir/errors";
import type { Graph } from "../ir/graph";
import type { Model } from "../ir/model";
import type { Node } from "../ir/node";
import type { Value } from "../ir/value";
import { allNodes } from "../ir/walk";
import { CallObstacles } from "../rewrite/call-obstacles";
import { inlineCall } from "../rewrite/inline-call";
import type { InCall } from "./measurements";

/** Calls can nest so that inlining them doubles the model at each level. Past this many new nodes, they stay calls. */
const MAX_INLINED_NODES = 500_000;

/**
 * A copy of a model with its calls inlined, so that a run can reach each node and value of each call. A call that cannot
 * be inlined stays. The copy shares its tensors with the source, and keeps the names of all that lies outside functions.
 */
export class FlatModel {
  readonly model: Model;
  /** Edits the copy. */
  readonly editor: Editor;
  private readonly nodes = new Map<Node, InCall<Node>>();
  private readonly values = new Map<Value, InCall<Value>[]>();

  constructor(readonly source: Model) {
    const { model, nodeFor } = cloneModel(source);
    [this.model, this.editor] = [model, new Editor(model)];
    for (const node of allNodes(source)) this.nodes.set(nodeFor(node), { item: node, calls: [] });
    this.noteGraph(source.graph, model.graph, []);
    for (const node of withNestedNodes(model.graph.nodes)) this.noteNode(node);
    if (model.functionCount > 0) this.inlineCalls();
  }

  /** The user's node that a node of the copy stands for. An `Identity` that only forwards a result stands for its call. */
  originOf(node: Node): InCall<Node> {
    return required(this.nodes.get(node), `the origin of ${node.label}`);
  }

  /**
   * The user's values that a value of the copy stands for, outermost first. An argument is also its function's input,
   * and a result is also its function's output.
   */
  originsOf(value: Value): readonly InCall<Value>[] {
    return this.values.get(value) ?? [];
  }

  private inlineCalls(): void {
    const { model, editor } = this;
    const obstacles = new CallObstacles(model, new CallGraph(model), []);
    const limit = this.nodes.size + MAX_INLINED_NODES;
    const pending = callsAmong(model, withNestedNodes(model.graph.nodes));
    for (const call of pending) {
      if (this.nodes.size > limit) break;
      if (call.node.removed || call.node.graph.root !== model.graph || obstacles.toInlining(call)) continue;
      const origin = this.originOf(call.node);
      const calls = [...origin.calls, origin.item];
      const { inputs } = call.node;
      const copies: Node[] = [];
      const added = inlineCall(editor, call, (original, copy) => {
        const known = this.originOf(original);
        // The nodes in a graph that is passed as an attribute belong to the caller.
        this.nodes.set(copy, model.functionOf(original.graph) ? { item: known.item, calls } : known);
        copies.push(copy);
      });
      const { body } = required(this.source.functionCalledBy(origin.item), "the called function");
      body.inputs.forEach(({ value }, index) => this.noteValue(value, inputs[index], calls));
      for (const copy of copies) this.noteNode(copy);
      for (const node of added) if (!this.nodes.has(node)) this.nodes.set(node, origin);
      for (const inner of callsAmong(model, withNestedNodes(added))) pending.push(inner);
    }
  }

  private noteNode(node: Node): void {
    const { item, calls } = this.originOf(node);
    item.outputs.forEach((value, index) => this.noteValue(value, node.outputs[index], calls));
    for (const attribute of item.attributes) {
      const copy = node.subgraph(attribute.name);
      if (attribute.kind === "graph" && copy) this.noteGraph(attribute.value, copy, calls);
    }
  }

  private noteGraph(graph: Graph, copy: Graph, calls: readonly Node[]): void {
    const copies = portsAndWeights(copy);
    portsAndWeights(graph).forEach((value, index) => this.noteValue(value, copies[index], calls));
  }

  private noteValue(item: Value | undefined, copy: Value | undefined, calls: readonly Node[]): void {
    if (!item || !copy) return;
    const origins = this.values.get(copy);
    if (origins) origins.push({ item, calls });
    else this.values.set(copy, [{ item, calls }]);
  }
}

function portsAndWeights({ inputs, initializers }: Graph): Value[] {
  return [...new Set([...inputs.map(({ value }) => value), ...initializers])];
}
