// The few changes that a script can make. Each goes through the IR's editor, and leaves no dangling edge.
import { currentShapes } from "../analysis/current-shapes";
import { isFeedable } from "../analysis/literals";
import { Pins } from "../analysis/pins";
import type { Shapes } from "../analysis/shapes";
import { SMALL_TENSOR_BYTES } from "../formats/binary/read-tensor";
import { attribute, type Attribute, type AttributeKind } from "../ir/attribute";
import type { Editor } from "../ir/editor";
import { UserError } from "../ir/errors";
import type { Graph } from "../ir/graph";
import { canonicalDomain, type Node } from "../ir/node";
import type { Value } from "../ir/value";
import { dependenciesOf } from "../ir/walk";
import { quoted } from "../ir/wording";
import { schemaAt } from "../ops/schemas";
import { sortNodes } from "../rewrite/arrange";
import { importForNewNode } from "../rewrite/imports";
import { fromPlainAttribute, fromPlainTensor, isPlainTensor } from "./data";
import type * as Api from "./graphwright";
import type { Views, ViewTable } from "./views";

/** No operator has this many optional inputs in a row, so a larger index is a slip. */
const MAX_OMITTED_INPUTS = 32;

const kindOf = (source: Attribute | undefined): AttributeKind | undefined =>
  source?.kind === "reference" ? source.expected : source?.kind === "opaque" ? undefined : source?.kind;

export class ScriptEditor {
  private readonly shapes: Shapes;
  /** The values that have lost a reader. Those that are unused at the end go, so a script may use one again meanwhile. */
  private readonly released = new Set<Value>();
  private isOpen = true;

  constructor(
    private readonly editor: Editor,
    private readonly views: Views,
  ) {
    this.shapes = views.shapesWhileEdited = currentShapes(editor.model);
  }

  /** Only these members reach the script. */
  get members(): Api.Editor {
    const whileOpen =
      <Given extends unknown[], Result>(method: (...given: Given) => Result) =>
      (...given: Given): Result => {
        if (this.isOpen) return method.apply(this, given);
        throw new UserError("An editor works only until `edit` returns, so its function cannot be async.");
      };
    return {
      model: this.views.modelView,
      addNode: whileOpen((spec) => this.addNode(spec)),
      replace: whileOpen((value, by) => this.replace(this.own(this.views.values, value, "value"), by)),
      setInput: whileOpen((node, index, input) =>
        this.setInput(this.own(this.views.nodes, node, "node"), index, input),
      ),
      setAttribute: whileOpen((node, name, value) =>
        this.setAttribute(this.own(this.views.nodes, node, "node"), name, value),
      ),
    };
  }

  close(): void {
    const { editor, released } = this;
    [this.isOpen, this.views.shapesWhileEdited] = [false, undefined];
    const pins = new Pins(editor.model, []);
    const isNeeded = (value: Value | undefined): boolean => !!value && (value.isUsed || pins.of(value) !== undefined);
    for (const value of released) {
      released.delete(value);
      const { producer } = value;
      if (isNeeded(value) || isFeedable(editor.model, value) || producer?.outputs.some(isNeeded)) continue;
      if (value.initializer) editor.removeInitializer(value);
      editor.discard(value);
      if (!producer) continue;
      for (const source of dependenciesOf(producer)) released.add(source);
      editor.eraseNode(producer);
    }
    sortNodes(editor);
  }

  private own<Item extends object>(table: ViewTable<Item, object>, view: object, noun: string): Item {
    const item = table.itemOf(view);
    if (item) return item;
    throw new UserError(`Give a ${noun} of \`editor.model\`, which is a copy of the model that \`edit\` was given.`);
  }

  private addNode(spec: Api.NewNode): [Api.Value, ...Api.Value[]] {
    const { editor, views } = this;
    const { opType, outputs: count = 1 } = spec;
    if (typeof opType !== "string" || !Array.isArray(spec.inputs) || !(Number.isInteger(count) && count > 0)) {
      throw new UserError("A new node needs an `opType`, a list of `inputs`, and at least one output.");
    }
    const given: readonly Api.NewInput[] = spec.inputs;
    const graphs = given.flatMap((input) =>
      input && !isPlainTensor(input) ? this.own(views.values, input, "value").graph : [],
    );
    const graph = graphs.reduce(
      (outer, each) => (outer.encloses(each) ? each : outer),
      graphs[0] ?? editor.model.graph,
    );
    const domain = canonicalDomain(spec.domain ?? "");
    const version = importForNewNode(editor, graph, domain, spec.opset);
    const name = editor.freshNodeName(spec.name ?? opType);
    const inputs = given.map((input, index) => this.inputFor(input, graph, `${name}_input_${index}`));
    const output = (index: number): Value => editor.newValue(graph, `${name}_output_${index}`);
    const [first, others] = [output(0), Array.from({ length: count - 1 }, (_, index) => output(index + 1))];
    const formals = schemaAt(opType, domain, version)?.attributes;
    const attributes = Object.entries(spec.attributes ?? {}).map(([key, value]) =>
      fromPlainAttribute(key, value, formals?.get(key)?.kind),
    );
    this.shapes.update(
      editor.addNode({ opType, domain, name, inputs, outputs: [first, ...others], attributes }, { endOf: graph }),
    );
    return [views.values.viewOf(first), ...others.map(views.values.viewOf)];
  }

  private replace(value: Value, by: Api.Value | Api.Tensor): void {
    const { editor } = this;
    const heir = this.valueFor(by, value.graph, value.name, value);
    if (heir === value) return;
    const added = new Set([heir.producer]);
    for (const node of added) {
      if (!node || !editor.log.nodes.added.has(node)) added.delete(node);
      else for (const input of node.inputs) if (input && input !== value) added.add(input.producer);
    }
    for (const { node, index } of [...value.uses]) if (!added.has(node)) editor.setInput(node, index, heir);
    this.released.add(value).add(heir);
    const outputs = value.declarations.filter(({ role }) => role === "output");
    if (outputs.length === 0) {
      this.handOver(value, heir);
      return;
    }
    if (value.isInput)
      throw new UserError(`${quoted(value.name)} is both an input and an output, so it cannot be replaced.`);
    const { name, graph } = value;
    const canTakeName = heir.producer?.graph === graph && !heir.isOutput;
    const output = canTakeName ? heir : editor.newValue(graph, name);
    if (!canTakeName)
      this.shapes.update(editor.addNode({ opType: "Identity", inputs: [heir], outputs: [output] }, { endOf: graph }));
    editor.rename(value, editor.freshName(name));
    editor.rename(output, name);
    for (const declaration of outputs) editor.setDeclaredValue(declaration, output);
  }

  /** A new value takes the name of one that goes, so that `verify` can compare the two. */
  private handOver(value: Value, heir: Value): void {
    const { editor } = this;
    const { name } = value;
    const isNew = heir.producer ? editor.log.nodes.added.has(heir.producer) : editor.log.initializers.added.has(heir);
    if (
      !isNew ||
      value.isUsed ||
      value.isInput ||
      heir.isOutput ||
      heir.graph !== value.graph ||
      editor.log.namesBefore.has(heir)
    )
      return;
    editor.rename(value, editor.freshName(name));
    editor.rename(heir, name);
  }

  private setInput(node: Node, index: number, input: Api.NewInput): void {
    if (!Number.isInteger(index) || index < 0 || index > node.inputs.length + MAX_OMITTED_INPUTS) {
      throw new UserError(`${quoted(node.label)} can have no input at the index ${index}.`);
    }
    const old = node.inputs[index];
    if (old) this.released.add(old);
    this.editor.setInput(node, index, this.inputFor(input, node.graph, `${node.label}_input_${index}`, old));
    this.shapes.update(node);
  }

  private setAttribute(node: Node, name: string, value: Api.NewAttribute | undefined): void {
    const { editor } = this;
    const formal = schemaAt(node.opType, node.domain, editor.model.opset(node.domain, node.graph) ?? 0)?.attributes.get(
      name,
    );
    if (value === undefined) editor.removeAttribute(node, name);
    else editor.setAttribute(node, fromPlainAttribute(name, value, formal?.kind ?? kindOf(node.attribute(name))));
    this.shapes.update(node);
  }

  private inputFor(input: Api.NewInput, graph: Graph, name: string, old?: Value): Value | undefined {
    return input === undefined ? undefined : this.valueFor(input, graph, name, old);
  }

  /** A weight that takes the place of an external one, `old`, is external too. */
  private valueFor(given: Api.Value | Api.Tensor, graph: Graph, name: string, old?: Value): Value {
    if (!isPlainTensor(given)) return this.own(this.views.values, given, "value");
    const { editor } = this;
    const plain = fromPlainTensor(given);
    const location =
      plain.byteLength > SMALL_TENSOR_BYTES && !plain.strings ? old?.tensor?.external?.location : undefined;
    const tensor = plain.with({ external: location === undefined ? undefined : { location } });
    const value = editor.newValue(graph, name);
    if (graph === editor.model.graph) editor.setInitializer(value, tensor);
    else {
      const attributes = [attribute.tensor("value", tensor)];
      this.shapes.update(
        editor.addNode({ opType: "Constant", inputs: [], outputs: [value], attributes }, { endOf: graph }),
      );
    }
    return value;
  }
}
