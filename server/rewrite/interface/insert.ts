import type { Pins } from "../../analysis/pins";
import type { RunInsertionPoint } from "../../ir/clone";
import type { Editor } from "../../ir/editor";
import { required } from "../../ir/errors";
import type { Graph } from "../../ir/graph";
import type { Node } from "../../ir/node";
import { Tensor } from "../../ir/tensor";
import { Value } from "../../ir/value";
import { isNewOutput, type NewNode, type NewOutput, partsOf, type Term } from "../term";

const LONGEST_LIST_IN_NAME = 32;

export const startOf = (graph: Graph): RunInsertionPoint => (graph.first ? { before: graph.first } : { endOf: graph });

/**
 * Adds terms to the main graph or its subgraphs. Unlike `commit`, it needs no root node and supposes nothing about
 * shapes, which a change of interface makes stale.
 */
export class Inserter {
  private readonly built = new Map<NewNode, Node>();
  private readonly lists = new Map<string, Value>();

  constructor(readonly editor: Editor) {}

  /** The value of `term`. New names start with `stem`, and `heirs` are undefined values for its last node to define. */
  insert(term: Term, place: RunInsertionPoint, stem: string, heirs: readonly Value[] = []): Value {
    const { editor } = this;
    const graph = "before" in place ? place.before.graph : place.endOf;
    for (const spec of partsOf([term]).nodes) {
      if (this.built.has(spec)) continue;
      const { opType, domain, attributes, outputCount } = spec;
      const name = editor.freshNodeName(`${stem}_${opType}`);
      const given = isNewOutput(term) && term.node === spec ? heirs : [];
      const inputs = spec.inputs.map((input, index) => input && this.valueOf(input, `${name}_input_${index}`));
      const outputs = Array.from(
        { length: outputCount },
        (_, at) => given[at] ?? editor.newValue(graph, `${name}_out`),
      );
      this.built.set(spec, editor.addNode({ opType, domain, name, inputs, outputs, attributes }, place));
    }
    return this.valueOf(term, stem);
  }

  /** Makes the node read `term` at `index`. */
  feed(node: Node, index: number, term: Term): void {
    if (term === node.inputs[index]) return;
    this.editor.setInput(node, index, this.insert(term, { before: node }, `${node.label}_input_${index}`));
  }

  /** Computes the node's only result by `term` instead. */
  replace(node: Node, term: NewOutput): void {
    const heirs = node.outputs.filter((output) => output !== undefined);
    const { label } = node;
    this.editor.setOutputs(node, []);
    this.insert(term, { before: node }, label, heirs);
    this.editor.removeNode(node);
  }

  private valueOf(term: Term, wantedName: string): Value {
    if (term instanceof Value) return term;
    if (!(term instanceof Tensor)) return required(this.built.get(term.node)?.outputs[term.index], "A new output");
    const isList = term.elementType === "int64" && term.dims.length === 1;
    const key = isList ? term.integers()?.join() : undefined;
    const known = key === undefined ? undefined : this.lists.get(key);
    if (known) return known;
    // A list is shared by all that need it, so it is named after its contents.
    const name =
      key && key.length <= LONGEST_LIST_IN_NAME ? `ints_${key.replaceAll(",", "_").replaceAll("-", "m")}` : wantedName;
    const value = this.editor.newValue(this.editor.model.graph, name);
    this.editor.setInitializer(value, term);
    if (key !== undefined) this.lists.set(key, value);
    return value;
  }
}

/** Removes the nodes and initializers that only the former inputs of changed or removed nodes needed. */
export function removeOrphans(editor: Editor, pins: Pins): void {
  const { nodes, nodesBefore } = editor.log;
  const pending = [...nodesBefore.values(), ...nodes.removed].flatMap(({ inputs }) => inputs);
  const isNeeded = (value: Value | undefined): boolean => !!value && (value.isUsed || pins.of(value) !== undefined);
  while (pending.length > 0) {
    const value = pending.pop();
    if (!value || isNeeded(value)) continue;
    if (value.initializer) {
      editor.removeInitializer(value);
      editor.discard(value);
    } else if (value.producer && !value.producer.removed && !value.producer.outputs.some(isNeeded)) {
      pending.push(...value.producer.inputs);
      editor.eraseNode(value.producer);
    }
  }
}
