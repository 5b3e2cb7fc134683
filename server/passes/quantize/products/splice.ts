// Puts terms into the graph. Unlike a rule's commit, it shares nodes and tensors between replacements, also across graphs.
import type { Pins } from "../../../analysis/pins";
import { SMALL_TENSOR_BYTES } from "../../../formats/binary/read-tensor";
import type { Editor } from "../../../ir/editor";
import { required } from "../../../ir/errors";
import type { Node } from "../../../ir/node";
import { Tensor } from "../../../ir/tensor";
import { Value } from "../../../ir/value";
import { isReserved } from "../../../rewrite/facts";
import { nameForOperator } from "../../../rewrite/node-names";
import { type NewNode, type NewOutput, partsOf, type Term } from "../../../rewrite/term";

/** The operators that lie between a stored weight and its reader. */
export const CARRIERS = ["Constant", "Identity", "Transpose", "Cast"];

export class Splicer {
  private readonly built = new Map<NewNode, Node>();
  private readonly constants = new Map<Tensor, Value>();
  private readonly released = new Set<Value>();

  /** `names` says what to call each tensor. */
  constructor(
    private readonly editor: Editor,
    private readonly pins: Pins,
    private readonly names: ReadonlyMap<Tensor, string>,
  ) {}

  /** Computes the node's result by `term`, and gives the new nodes. `source` says which data file large tensors go to. */
  replace(node: Node, term: NewOutput, source: Tensor): Node[] {
    const { editor } = this;
    const result = required(node.outputs[0], "a replaced node's result");
    const place = node.next ? { before: node.next } : { endOf: node.graph };
    editor.removeNode(node);
    for (const input of node.inputs) if (input) this.released.add(input);
    const missing = partsOf([term]).nodes.filter((spec) => !this.built.has(spec));
    return missing.map((spec) => {
      const { opType, domain, attributes, outputCount } = spec;
      const isLast = spec === term.node;
      if (editor.model.opset(domain) === undefined) editor.setOpset(editor.model, domain, 1);
      const given = spec.inputs.slice(0, spec.inputs.findLastIndex(Boolean) + 1);
      const inputs = given.map((input) => input && this.valueOf(input, source));
      const wanted = nameForOperator(node.name, node.opType, opType) ?? `${node.name}_${opType}`;
      const name = node.name && editor.freshNodeName(wanted);
      const outputs = Array.from({ length: outputCount }, () =>
        isLast ? result : editor.newValue(node.graph, `${result.name}_${opType}`),
      );
      const added = editor.addNode({ opType, domain, name, inputs, outputs, attributes, extras: node.extras }, place);
      this.built.set(spec, added);
      return added;
    });
  }

  /** Removes a node whose result nothing reads any more. */
  erase(node: Node): void {
    this.editor.eraseNode(node);
    for (const input of node.inputs) if (input) this.released.add(input);
  }

  /** Gives the node another constant. Its other readers keep the old one. */
  setConstant(node: Node, index: number, tensor: Tensor, suffix: string): void {
    const old = required(node.inputs[index], "a replaced constant");
    this.editor.setInput(node, index, this.initializer(`${old.name}_${suffix}`, tensor));
    this.released.add(old);
  }

  /** Removes the weights that nothing reads any more, and the nodes that only carried them. */
  sweep(): void {
    const { editor, released } = this;
    for (const value of released) {
      released.delete(value);
      const { producer } = value;
      if (value.isUsed || this.pins.of(value)) continue;
      if (value.initializer) {
        editor.removeInitializer(value);
        editor.discard(value);
      } else if (producer && CARRIERS.some((opType) => producer.is(opType)) && !isReserved(producer)) {
        this.erase(producer);
      }
    }
  }

  private valueOf(term: Term, source: Tensor): Value {
    if (term instanceof Value) return term;
    if (!(term instanceof Tensor)) return required(this.built.get(term.node)?.outputs[term.index], "a new result");
    const location = term.byteLength > SMALL_TENSOR_BYTES ? source.external?.location : undefined;
    const value =
      this.constants.get(term) ??
      this.initializer(
        required(this.names.get(term), "a new tensor's name"),
        term.with({ external: location === undefined ? undefined : { location } }),
      );
    this.constants.set(term, value);
    return value;
  }

  /** The main graph holds it, so that every subgraph can read it. */
  private initializer(name: string, tensor: Tensor): Value {
    const value = this.editor.newValue(this.editor.model.graph, name);
    this.editor.setInitializer(value, tensor);
    return value;
  }
}
