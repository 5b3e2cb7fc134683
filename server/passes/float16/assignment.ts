// Decides which nodes, ports and values get the new type. Nothing is edited here.
import { literalOf } from "../../analysis/literals";
import type { Graph } from "../../ir/graph";
import type { Node } from "../../ir/node";
import type { Declaration, Value } from "../../ir/value";
import { allGraphs, allNodes, valuesDefinedIn } from "../../ir/walk";
import { minimumCut } from "./min-cut";
import type { Signatures, Slot } from "./signatures";

/**
 * What becomes of a node. With `store` it is kept, but its weights may be stored in the new type. With `either` it gets
 * the type that needs the fewest casts, and never rounds a value on its way between two kept nodes.
 */
export type Treatment = "convert" | "keep" | "store" | "either";

/** Slots that have one type. Sequences join several, since no cast can stand between them. */
class Group {
  private parent: Group | undefined;

  constructor(public isConverted?: boolean) {}

  get root(): Group {
    let root: Group = this.parent ?? this;
    while (root.parent) root = root.parent;
    if (root !== this) this.parent = root;
    return root;
  }

  /** Keeping wins, because whatever demands it cannot be converted. */
  join(other: Group): void {
    const [first, second] = [this.root, other.root];
    if (first === second) return;
    first.parent = second;
    second.isConverted = first.isConverted === false ? false : (second.isConverted ?? first.isConverted);
  }
}

const groupFor = (treatment: Treatment): Group =>
  new Group(treatment === "either" ? undefined : treatment === "convert");

export class Assignment {
  private readonly ofNode = new Map<Node, Group>();
  /** A constant has no entry, since it can be stored in whichever type its readers want. */
  private readonly ofValue = new Map<Value, Group>();
  /** An input that takes any type has no entry. */
  private readonly ofInputs = new Map<Node, (Group | undefined)[]>();
  private readonly ofOutput = new Map<Declaration, Group>();

  /** `ports` are the inputs and outputs of the main graph that get the new type. */
  constructor(
    private readonly signatures: Signatures,
    private readonly treatmentOf: (node: Node) => Treatment,
    ports: ReadonlySet<Value>,
  ) {
    const { model, concerns } = signatures;
    for (const { value } of model.graph.inputs)
      if (!literalOf(model, value)) this.ofValue.set(value, new Group(ports.has(value)));
    for (const output of model.graph.outputs) this.ofOutput.set(output, new Group(ports.has(output.value)));
    for (const node of allNodes(model)) this.groupSlots(node);
    // All that is left belongs to something that is not understood, such as a sparse tensor or a foreign subgraph.
    const graphs = allGraphs(model);
    const values = graphs.flatMap(valuesDefinedIn).filter(concerns);
    for (const value of values)
      if (!this.ofValue.has(value) && !literalOf(model, value)) this.ofValue.set(value, new Group(false));
    for (const output of graphs.flatMap(({ outputs }) => outputs))
      if (!this.ofOutput.has(output)) this.ofOutput.set(output, new Group(false));

    for (const value of values)
      if (!signatures.canCast(value)) for (const reader of this.readersOf(value)) this.ofValue.get(value)?.join(reader);
    if (signatures.to === "float16") this.keepPathsBetweenKept(values);
    this.cut(values);
  }

  convertsNode(node: Node): boolean {
    return isConverted(this.ofNode.get(node)) ?? false;
  }

  /** Whether the value is computed or given in the new type. It is `undefined` for a constant. */
  convertsValue(value: Value): boolean | undefined {
    return isConverted(this.ofValue.get(value));
  }

  /** It is `undefined` if the input takes both types. */
  convertsInput(node: Node, index: number): boolean | undefined {
    return isConverted(this.ofInputs.get(node)?.[index]);
  }

  convertsOutput(output: Declaration): boolean {
    return isConverted(this.ofOutput.get(output)) ?? false;
  }

  private groupSlots(node: Node): void {
    const { model, concerns } = this.signatures;
    if (node.outputs[0] && literalOf(model, node.outputs[0])) return;
    if (!node.inputs.some(concerns) && !node.outputs.some(concerns) && !model.functionCalledBy(node)) return;
    const callee = model.functionCalledBy(node)?.body;
    if (callee) this.groupCall(node, callee);
    else if (node.subgraphs.length > 0) this.groupControlFlow(node);
    else {
      const { inputs, outputs, obstacle } = this.signatures.of(node);
      const own = groupFor(obstacle === undefined ? this.treatmentOf(node) : "keep");
      const groupOf = (slot: Slot): Group | undefined =>
        slot === "follows" ? own : slot === "fixed" ? new Group(false) : undefined;
      this.ofNode.set(node, own);
      this.ofInputs.set(node, inputs.map(groupOf));
      node.outputs.forEach((output, index) => this.define(output, groupOf(outputs[index])));
    }
  }

  /** All calls share the function's ports. A port whose type differs between calls stays. */
  private groupCall(node: Node, body: Graph): void {
    const portOf = <Port>(groups: Map<Port, Group>, port: Port, value: Value): Group => {
      const group = groupFor(this.signatures.concerns(value) ? this.treatmentOf(node) : "keep");
      groups.get(port)?.join(group);
      groups.set(port, group);
      return group;
    };
    this.ofInputs.set(
      node,
      body.inputs.map(({ value }) => portOf(this.ofValue, value, value)),
    );
    body.outputs.forEach((port, index) => this.define(node.outputs[index], portOf(this.ofOutput, port, port.value)));
  }

  /** Both branches, and all four places of a carried value, must agree in type. */
  private groupControlFlow(node: Node): void {
    const isUsual = (node.is("If") || node.is("Loop") || node.is("Scan")) && !node.hasUnknownAttribute;
    const [body] = node.subgraphs;
    // Scan's first version has an input more than its body.
    if (!isUsual || !body || (node.is("Scan") && body.inputs.length !== node.inputs.length)) {
      this.ofInputs.set(
        node,
        node.inputs.map(() => new Group(false)),
      );
      return;
    }
    const groupOf = (values: readonly (Value | undefined)[]): Group =>
      groupFor(values.every((value) => !value || this.signatures.concerns(value)) ? this.treatmentOf(node) : "keep");
    const inputs = node.inputs.map((input, index) => groupOf([input, body.inputs[index]?.value]));
    this.ofInputs.set(node, inputs);
    body.inputs.forEach(({ value }, index) => this.define(value, inputs[index]));
    const [firstInput, firstOutput] = node.is("Loop") ? [2, 1] : [0, 0];
    const carried = node.is("If") ? 0 : node.inputs.length - firstInput - (node.int("num_scan_inputs") ?? 0);
    for (let index = 0; index < body.outputs.length - firstOutput; index++) {
      const results = node.subgraphs.flatMap(({ outputs }) => outputs[firstOutput + index] ?? []);
      const group = groupOf([node.outputs[index], ...results.map(({ value }) => value)]);
      if (index < carried) inputs[firstInput + index]?.join(group);
      for (const result of results) this.ofOutput.set(result, group);
      this.define(node.outputs[index], group);
    }
  }

  private define(value: Value | undefined, group: Group | undefined): void {
    if (value && group) this.ofValue.set(value, group);
  }

  private readersOf({ uses, declarations }: Value): Group[] {
    const inputs = uses.flatMap(({ node, index }) => this.ofInputs.get(node)?.[index] ?? []);
    return [...inputs, ...declarations.flatMap((each) => this.ofOutput.get(each) ?? [])].map(({ root }) => root);
  }

  /** Keeps each undecided group that hands on unrounded numbers to a kept reader, or to a comparison. */
  private keepPathsBetweenKept(values: readonly Value[]): void {
    const [successors, predecessors] = [new Map<Group, Group[]>(), new Map<Group, Group[]>()];
    const link = (links: Map<Group, Group[]>, from: Group, to: Group): void => {
      if (!links.get(from)?.push(to)) links.set(from, [to]);
    };
    const [unrounded, awaited] = [new Set<Group>(), new Set<Group>()];
    const { concerns } = this.signatures;
    for (const value of values) {
      const source = this.ofValue.get(value)?.root;
      const casts = value.uses.flatMap(({ node }) => (node.is("Cast") && this.ofNode.get(node)?.root) || []);
      for (const reader of [...this.readersOf(value), ...casts]) {
        if (source?.isConverted === undefined && source) {
          if (reader.isConverted === false) awaited.add(source);
          else if (reader.isConverted === undefined) {
            link(successors, source, reader);
            link(predecessors, reader, source);
          }
        } else if (source?.isConverted === false && reader.isConverted === undefined) unrounded.add(reader);
      }
    }
    for (const [node, { root }] of this.ofNode) {
      if (root.isConverted !== undefined) continue;
      if (!node.inputs.some((input) => input && this.ofValue.has(input) && concerns(input))) unrounded.add(root);
      const isShape = node.is("Shape") || node.is("Size");
      if (!node.outputs.every((output) => !output || concerns(output)) && !isShape) awaited.add(root);
    }
    for (const group of unrounded) for (const next of successors.get(group) ?? []) unrounded.add(next);
    for (const group of awaited) for (const previous of predecessors.get(group) ?? []) awaited.add(previous);
    for (const group of unrounded) if (awaited.has(group)) group.isConverted = false;
  }

  /** A value costs one cast if its source and its readers do not all have one type. */
  private cut(values: readonly Value[]): void {
    const [kept, converted] = [new Group(false), new Group(true)];
    const sideOf = (group: Group): Group =>
      group.isConverted === undefined ? group : group.isConverted ? converted : kept;
    const nets = values.flatMap((value) => {
      const source = this.ofValue.get(value)?.root;
      const net = new Set(source ? [source, ...this.readersOf(value)].map(sideOf) : []);
      return net.size > 1 && !(net.has(kept) && net.has(converted)) ? [[...net]] : [];
    });
    for (const group of minimumCut(nets, kept, converted)) group.isConverted = false;
  }
}

/** A group that nothing has decided is converted. */
const isConverted = (group: Group | undefined): boolean | undefined => group && (group.root.isConverted ?? true);
