import { namesInTraining } from "../formats/binary/kept-fields";
import type { Editor } from "../ir/editor";
import type { Graph } from "../ir/graph";
import type { Node } from "../ir/node";
import type { Value } from "../ir/value";
import { graphsUnder, valuesDefinedIn } from "../ir/walk";

/** Inlined nodes and values get fresh names. When a partition is undone, they should have their old ones back. */
export class OriginalNames {
  private readonly nodes = new Map<Node, string>();
  private readonly values = new Map<Value, string>();

  /** `copies` are what `inlineCall` gave, and `results` the call's outputs, whose names are the caller's. */
  note(body: Graph, copies: readonly Node[], results: readonly (Value | undefined)[]): void {
    for (const result of results) if (result && !this.values.has(result)) this.values.set(result, result.name);
    this.noteNodes(body.nodes, copies);
  }

  /** Gives back each name that nothing else in the main graph has. */
  restore(editor: Editor): void {
    if (this.nodes.size === 0) return;
    const { model } = editor;
    const graphs = graphsUnder(model.graph);
    const declared = graphs.flatMap((graph) => [...graph.valueInfos].map(({ value }) => value));
    const valueNames = new Set([...graphs.flatMap(valuesDefinedIn), ...declared].map(({ name }) => name));
    for (const name of namesInTraining(model)) valueNames.add(name);
    for (const [value, name] of this.values) {
      if (value.graph.root !== model.graph || valueNames.has(name)) continue;
      editor.rename(value, name);
      valueNames.add(name);
    }
    const nodeNames = new Set(graphs.flatMap(({ nodes }) => nodes).map(({ name }) => name));
    for (const [node, name] of this.nodes) {
      if (node.removed || node.name === name || node.graph.root !== model.graph || nodeNames.has(name)) continue;
      editor.setNodeName(node, name);
      nodeNames.add(name);
    }
  }

  private noteNodes(originals: readonly Node[], copies: readonly Node[]): void {
    originals.forEach((original, index) => {
      const copy = copies[index];
      if (!copy) return;
      this.nodes.set(copy, original.name);
      this.noteValues(original.outputs, copy.outputs);
      original.subgraphs.forEach((graph, position) => this.noteGraph(graph, copy.subgraphs[position]));
    });
  }

  private noteGraph(original: Graph, copy: Graph | undefined): void {
    if (!copy) return;
    this.noteValues(valuesDefinedIn(original), valuesDefinedIn(copy));
    this.noteNodes(original.nodes, copy.nodes);
  }

  private noteValues(originals: readonly (Value | undefined)[], copies: readonly (Value | undefined)[]): void {
    originals.forEach((original, index) => {
      const copy = copies[index];
      if (original && copy && !this.values.has(copy)) this.values.set(copy, original.name);
    });
  }
}
