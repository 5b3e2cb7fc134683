import { storedTensor } from "../analysis/literals";
import { declarableType } from "../analysis/shapes";
import { SMALL_TENSOR_BYTES } from "../formats/binary/read-tensor";
import { attribute } from "../ir/attribute";
import type { Editor, InsertionPoint } from "../ir/editor";
import { required } from "../ir/errors";
import type { Node } from "../ir/node";
import { Tensor } from "../ir/tensor";
import { isCompleteType } from "../ir/type";
import { Value } from "../ir/value";
import { parameterAt, schemaAt } from "../ops/schemas";
import type { Context } from "./context";
import { importForNewNode } from "./imports";
import { inlineSubgraph } from "./inline-subgraph";
import { nameForOperator } from "./node-names";
import { forwarding, needsConstantNode, type RewritePlan } from "./plan";
import { isNewOutput, type NewNode, type Term } from "./term";

/**
 * Carries out a plan. A replaced value keeps its name, and with it its declarations and all that is known of it. So a
 * name stands for the same numbers before and after, and two versions of a model can be compared value by value.
 */
export function commit(editor: Editor, plan: RewritePlan, context: Context): void {
  new Commit(editor, plan, context).run();
}

function dataFileReadBy(nodes: ReadonlySet<Node>): string | undefined {
  const sources = [...nodes].flatMap(({ inputs }) => inputs);
  return sources.map((value) => value && storedTensor(value)?.external?.location).find(Boolean);
}

class Commit {
  private readonly built = new Map<NewNode, Node>();
  private readonly constants = new Map<Tensor, Value>();
  /** The removed nodes whose names and metadata no new node has taken yet. */
  private readonly donors: Set<Node>;
  private readonly dataFile: string | undefined;
  private readonly stem: string;
  private replacedNames: ReadonlySet<string> | undefined;
  private place: InsertionPoint;

  constructor(
    private readonly editor: Editor,
    private readonly plan: RewritePlan,
    private readonly context: Context,
  ) {
    const { root, removed, parts, offer } = plan;
    this.place = { before: root };
    this.stem = root.outputs.find((output) => output !== undefined)?.name ?? root.opType;
    this.donors = new Set<Node>().add(root);
    offer.absorbs?.forEach((node) => this.donors.add(node));
    const isLarge = [...parts.tensors].some(({ byteLength }) => byteLength > SMALL_TENSOR_BYTES);
    this.dataFile = isLarge ? dataFileReadBy(removed) : undefined;
  }

  run(): void {
    const { editor } = this;
    const { root, offer, removed, freed } = this.plan;
    removed.forEach((node) => node === root || editor.removeNode(node));
    if (offer.hoists) for (const node of inlineSubgraph(editor, offer.hoists)) editor.observer?.node(node);
    else this.replaceRoot();
    for (const value of freed) {
      editor.removeInitializer(value);
      editor.discard(value);
    }
    removed.forEach(({ outputs }) => outputs.forEach((value) => value && !value.producer && editor.discard(value)));
  }

  private replaceRoot(): void {
    const { root, parts, replacements } = this.plan;
    this.place = root.next ? { before: root.next } : { endOf: this.context.graph };
    if (this.plan.offer.declaresResults) for (const value of replacements.keys()) this.declare(value);
    this.editor.removeNode(root);

    if (parts.nodes.length > 0) this.buildAll();
    const renamed = new Map<Value, Value>();
    replacements.forEach((term, value) => {
      if (term instanceof Tensor) this.defineConstant(value, this.placed(term));
      else if (!value.isDefined) this.forward(value, this.valueOf(term, this.stem), renamed);
    });
  }

  private buildAll(): void {
    const { parts, replacements } = this.plan;
    const heirs = new Map<NewNode, Value[]>(parts.nodes.map((node) => [node, []]));
    replacements.forEach((term, value) => {
      if (isNewOutput(term)) required(heirs.get(term.node), "A new node")[term.index] ??= value;
    });
    heirs.forEach((outputs, node) => this.build(node, outputs));
  }

  private declare(value: Value): void {
    const type = declarableType(this.context.shapes.typeOf(value));
    if (!value.declaredType && isCompleteType(type)) this.editor.addDeclaration("info", value.graph, value, type);
  }

  private build(spec: NewNode, heirs: readonly (Value | undefined)[]): void {
    const { editor, context } = this;
    const { opType, domain, attributes, outputCount } = spec;
    const identity = this.identity(opType, heirs);
    // The exporter's `_output_0` could repeat the name of a value that an earlier run has removed.
    const [stem, suffix] = identity.name && this.nameAfter(opType) ? [identity.name, "out"] : [this.stem, opType];
    const formals =
      schemaAt(
        opType,
        domain,
        domain === "" ? context.opset : importForNewNode(editor, context.graph, domain, spec.opset),
      )?.inputs ?? [];
    const given = spec.inputs.slice(0, spec.inputs.findLastIndex(Boolean) + 1);
    const inputs = given.map(
      (input, index) => input && this.valueOf(input, `${stem}_${parameterAt(formals, index)?.name ?? index}`),
    );
    const outputs = Array.from({ length: outputCount }, (_, index) =>
      spec.omitted?.includes(index) ? undefined : (heirs[index] ?? this.newValue(`${stem}_${suffix}`)),
    );
    const node = editor.addNode({ opType, domain, inputs, outputs, attributes, ...identity }, this.place);
    this.built.set(spec, node);
    if (outputs.some((output, index) => output !== heirs[index])) context.shapes.update(node);
  }

  /**
   * The name and metadata for a new node. It inherits them from a removed node of the same operator, or else from the
   * root if it computes the root's result. A name that speaks of the root's operator is changed to the new one.
   */
  private identity(opType: string, heirs: readonly unknown[]): { name: string; extras?: Uint8Array | undefined } {
    const { root } = this.plan;
    const namesake = [...this.donors].find((node) => node.opType === opType);
    const donor = namesake ?? (heirs.length > 0 && this.donors.has(root) ? root : undefined);
    if (donor) this.donors.delete(donor);
    const renamed = namesake ? undefined : this.nameAfter(opType);
    if (donor && (renamed ?? donor.name) === donor.name) return { name: donor.name, extras: donor.extras };
    return { name: root.name && this.freshNodeName(renamed ?? `${root.name}_${opType}`), extras: donor?.extras };
  }

  private nameAfter(opType: string): string | undefined {
    const { root } = this.plan;
    return nameForOperator(root.name, root.opType, opType);
  }

  /** The editor may no longer know the names of the removed nodes, which other new nodes inherit. */
  private freshNodeName(wanted: string): string {
    const { root, offer } = this.plan;
    const name = this.editor.freshNodeName(wanted);
    return [root, ...(offer.absorbs ?? [])].some((node) => node.name === name) ? this.freshNodeName(wanted) : name;
  }

  /** Likewise, it may not know the replaced values, which have no producer for the moment. */
  private newValue(wanted: string): Value {
    const value = this.editor.newValue(this.context.graph, wanted);
    this.replacedNames ??= new Set(Array.from(this.plan.replacements.keys(), ({ name }) => name));
    return this.replacedNames.has(value.name) ? this.newValue(wanted) : value;
  }

  private valueOf(term: Term, wantedName: string): Value {
    if (term instanceof Value) return term;
    if (isNewOutput(term)) return required(this.built.get(term.node)?.outputs[term.index], "A new output");
    let value = this.constants.get(term);
    if (!value) {
      this.constants.set(term, (value = this.newValue(wantedName)));
      this.defineConstant(value, this.placed(term));
    }
    return value;
  }

  /** What is made from an external weight is external too, unless it is so small that shape inference may read it. */
  private placed(tensor: Tensor): Tensor {
    if (this.plan.root.is("Constant")) return tensor;
    const isSmall = tensor.byteLength <= SMALL_TENSOR_BYTES;
    if (isSmall && tensor.name === "" && !tensor.external) return tensor;
    const location = isSmall || tensor.strings ? undefined : this.dataFile;
    return tensor.with({ name: "", external: location === undefined ? undefined : { location } });
  }

  private defineConstant(value: Value, tensor: Tensor): void {
    const { editor, context, place } = this;
    if (needsConstantNode(value, context)) {
      const attributes = [attribute.tensor("value", tensor)];
      context.shapes.update(editor.addNode({ opType: "Constant", inputs: [], outputs: [value], attributes }, place));
      return;
    }
    // An initializer is in scope from the start, so it would clash with a name that an earlier subgraph defines.
    if (context.facts.hasNamesake(value)) editor.rename(value, editor.freshName(value.name));
    editor.setInitializer(value, tensor, context.graph);
  }

  private forward(from: Value, source: Value, renamed: Map<Value, Value>): void {
    const { editor } = this;
    const to = renamed.get(source) ?? source;
    const { producer } = to;
    const way = forwarding(from, to, this.context);
    if (way === "readers") editor.replaceUses(from, to);
    else if (way === "rename" && producer) {
      editor.replaceOutput(producer, to, from);
      editor.replaceUses(to, from);
      editor.discard(to);
      renamed.set(source, from);
    } else {
      const identity = this.identity("Identity", [from]);
      editor.addNode({ opType: "Identity", inputs: [to], outputs: [from], ...identity }, this.place);
    }
  }
}
