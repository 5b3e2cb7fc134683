// Moves nodes between float32 and float16, in either direction, and casts each value that crosses once.
import { currentShapes } from "../../analysis/current-shapes";
import { storedTensor } from "../../analysis/literals";
import { Pins } from "../../analysis/pins";
import { attribute } from "../../ir/attribute";
import type { Editor, InsertionPoint } from "../../ir/editor";
import { elementInfo, type ElementType } from "../../ir/element-type";
import type { Graph } from "../../ir/graph";
import type { Node } from "../../ir/node";
import type { Tensor } from "../../ir/tensor";
import type { Value } from "../../ir/value";
import { allGraphs, allNodes, valuesDefinedIn } from "../../ir/walk";
import { Assignment, type Treatment } from "./assignment";
import { Signatures, withElementType } from "./signatures";
import { inOtherPrecision, isWeight, type Precision } from "./tensors";

export interface Conversion {
  readonly to: Precision;
  /** Asked about nodes that read or compute the other type. For a call or control flow, it speaks of the ports. */
  readonly treatmentOf: (node: Node) => Treatment;
  /** The inputs and outputs of the model that get the new type. The others keep theirs, behind casts. */
  readonly ports?: ReadonlySet<Value>;
  /** Names that must stay. */
  readonly keep?: readonly string[];
  /** Leaves the model's own casts in place, even those that no longer change the type. */
  readonly keepsCasts?: boolean;
}

export interface Converted {
  /** The nodes that now have the new type. */
  readonly nodes: ReadonlySet<Node>;
  /** The nodes that could have had either type, and have kept theirs. */
  readonly spared: readonly Node[];
  /** How many casts were added. */
  readonly casts: number;
}

export function convert(editor: Editor, conversion: Conversion): Converted {
  return new Converter(editor, conversion).run();
}

/** A function that only calls others may not import ONNX's own operators yet. */
export function importStandardDomain(editor: Editor, graph: Graph): void {
  const { model } = editor;
  if (model.opset("", graph) === undefined) editor.setOpset(model.functionOf(graph) ?? model, "", model.opset());
}

function addCast(editor: Editor, input: Value, output: Value, to: ElementType, place: InsertionPoint): Node {
  const attributes = [attribute.int("to", elementInfo(to).code)];
  const name = input.producer?.name || input.readers[0]?.name ? editor.freshNodeName(`${output.name}_Cast`) : "";
  importStandardDomain(editor, output.graph);
  return editor.addNode({ opType: "Cast", name, inputs: [input], outputs: [output], attributes }, place);
}

/** Gives the producer of `value` a new result, and returns that. The caller defines `value` again. */
export function detach(editor: Editor, producer: Node, value: Value, suffix: string): Value {
  const result = editor.newValue(producer.graph, `${value.name}_${suffix}`);
  editor.setOutputs(producer, producer.outputs.with(producer.outputs.indexOf(value), result));
  return result;
}

const suffixOf = (type: Precision): string => (type === "float" ? "float32" : type);

/** An input of a node or an output of a graph, with the type that it wants. */
interface Reader {
  readonly type: Precision | undefined;
  readonly node?: Node;
  read(value: Value): void;
}

class Converter {
  private readonly signatures: Signatures;
  private readonly assignment: Assignment;
  private readonly pins: Pins;
  private readonly nodes: readonly Node[];
  private readonly positions: ReadonlyMap<Node | undefined, number>;
  /** The types that values have now, where those may differ from what the shapes say. */
  private readonly types = new Map<Value, Precision>();
  private casts = 0;

  constructor(
    private readonly editor: Editor,
    private readonly conversion: Conversion,
  ) {
    const { model } = editor;
    this.signatures = new Signatures(model, currentShapes(model), conversion.to);
    this.assignment = new Assignment(this.signatures, conversion.treatmentOf, conversion.ports ?? new Set());
    this.pins = new Pins(model, conversion.keep ?? []);
    this.nodes = allNodes(model);
    this.positions = new Map(this.nodes.map((node, position) => [node, position]));
  }

  run(): Converted {
    const { editor, signatures, assignment, conversion } = this;
    const { concerns } = signatures;
    const values = allGraphs(editor.model).flatMap(valuesDefinedIn).filter(concerns);
    const readers = values.map((value) => this.readersOf(value));
    const touched = this.nodes.filter(({ inputs, outputs }) => inputs.some(concerns) || outputs.some(concerns));
    const converted = new Set(touched.filter((node) => assignment.convertsNode(node)));
    const spared = touched.filter((node) => !converted.has(node) && conversion.treatmentOf(node) === "either");
    const ownCasts = touched.filter((node) => node.is("Cast"));
    const attributes = Array.from(converted, (node) => [node, signatures.typeAttributeOf(node)] as const);
    for (const node of ownCasts) {
      for (const value of [...node.inputs, ...node.outputs])
        if (value && signatures.shapes.elementTypeOf(value) === conversion.to) this.types.set(value, conversion.to);
    }

    for (const [node, given] of attributes) if (given) editor.setAttribute(node, given);
    values.forEach((value, index) => this.retype(value, readers[index] ?? []));
    if (!conversion.keepsCasts) for (const cast of ownCasts) this.dropIfIdle(cast);
    return { nodes: converted, spared, casts: this.casts };
  }

  private typeFor(isConverted: boolean): Precision {
    return isConverted ? this.signatures.to : this.signatures.from;
  }

  /** The model's own outputs are not among them, since they must go on reading the same name. */
  private readersOf(value: Value): Reader[] {
    const { editor, assignment } = this;
    const inputs = value.uses.map(({ node, index }): Reader => {
      const isConverted = assignment.convertsInput(node, index);
      const type = isConverted === undefined ? undefined : this.typeFor(isConverted);
      return { type, node, read: (other) => other !== node.inputs[index] && editor.setInput(node, index, other) };
    });
    const results = value.declarations.filter(({ role, graph }) => role === "output" && graph !== editor.model.graph);
    const outputs = results.map((output): Reader => {
      const type = this.typeFor(assignment.convertsOutput(output));
      const read = (other: Value): void => {
        if (other !== output.value) editor.setDeclaredValue(output, other);
        if (output.type && type === this.signatures.to)
          editor.setDeclaredType(output, withElementType(output.type, type));
      };
      return { type, read };
    });
    return [...inputs, ...outputs];
  }

  /** Gives the value its type, and each reader a value of the type that it wants. */
  private retype(value: Value, readers: readonly Reader[]): void {
    const { editor, assignment, signatures } = this;
    const { model } = editor;
    const output = value.declarations.find(({ role, graph }) => role === "output" && graph === model.graph);
    const promised = output && this.typeFor(assignment.convertsOutput(output));
    const isConverted = assignment.convertsValue(value);
    const constant = isConverted === undefined ? storedTensor(value) : undefined;
    const made = constant ? (promised ?? this.storageOf(value, constant, readers)) : this.typeFor(isConverted ?? false);
    // An input that is converted may have a default.
    const stored = constant ?? value.tensor;
    if (stored && made === signatures.to) this.store(value, inOtherPrecision(stored));

    const versions = new Map([[made, value]]);
    const named = value.producer ? (promised ?? made) : made;
    if (value.producer && named !== made) {
      const { producer } = value;
      const result = detach(editor, producer, value, suffixOf(made));
      this.cast(result, value, named, { after: producer });
      versions.set(made, result).set(named, value);
      this.types.set(result, made);
    }
    this.types.set(value, named);
    for (const declaration of named === signatures.to ? value.declarations : []) {
      const isResult = declaration.role === "output" && declaration.graph !== model.graph;
      if (declaration.type && !isResult) editor.setDeclaredType(declaration, withElementType(declaration.type, named));
    }
    for (const reader of readers) {
      const type = reader.type ?? made;
      const version = versions.get(type) ?? this.copyAs(type, value, constant, readers, !reader.node);
      versions.set(type, version);
      reader.read(version);
    }
  }

  /** A weight is stored once. It is stored in the new type if none of its readers needs the old numbers. */
  private storageOf(value: Value, constant: Tensor, readers: readonly Reader[]): Precision {
    const { from, to } = this.signatures;
    const allows = ({ type, node }: Reader): boolean => {
      const treatment = node && this.conversion.treatmentOf(node);
      if (type === to || (type === undefined && node && !node.is("Cast") && !node.is("CastLike"))) return true;
      if (type === undefined && node && this.assignment.convertsNode(node)) return true;
      return (
        isWeight(constant) &&
        (treatment === "store" || (treatment === "either" && to === "float16" && type !== undefined))
      );
    };
    const isPinned = this.pins.of(value) === "kept";
    return !isPinned && readers.every(allows) ? to : from;
  }

  private store(value: Value, tensor: Tensor): void {
    if (value.producer) this.editor.setAttributes(value.producer, [attribute.tensor("value", tensor)]);
    else this.editor.setInitializer(value, tensor);
  }

  /** The value in its other type: a small constant of its own, the source of the cast that made it, or else a cast. */
  private copyAs(
    type: Precision,
    value: Value,
    constant: Tensor | undefined,
    readers: readonly Reader[],
    isResult: boolean,
  ): Value {
    const { editor } = this;
    const source = value.producer?.is("Cast") && !this.conversion.keepsCasts ? value.producer.inputs[0] : undefined;
    if (source && !isResult && !value.isOutput && this.types.get(source) === type) return source;
    const copy = editor.newValue(value.graph, `${value.name}_${suffixOf(type)}`);
    this.types.set(copy, type);
    const place = this.placeFor(
      value,
      readers.flatMap(({ node, type: wanted }) => (node && wanted === type ? node : [])),
    );
    if (!constant || isWeight(constant)) this.cast(value, copy, type, place);
    else {
      const tensor = type === constant.elementType ? constant : inOtherPrecision(constant);
      if (value.initializer) editor.setInitializer(copy, tensor);
      else
        editor.addNode(
          { opType: "Constant", inputs: [], outputs: [copy], attributes: [attribute.tensor("value", tensor)] },
          place,
        );
    }
    return copy;
  }

  /** After the value's producer, or else before the first node that needs it. */
  private placeFor({ producer, graph }: Value, readers: readonly Node[]): InsertionPoint {
    if (producer) return { after: producer };
    const positionOf = (node: Node | undefined): number => this.positions.get(node) ?? Infinity;
    const first = readers
      .map((node) => graph.holderOf(node))
      .reduce((a, b) => (positionOf(b) < positionOf(a) ? b : a), undefined);
    return first ? { before: first } : startOf(graph);
  }

  private cast(input: Value, output: Value, to: Precision, place: InsertionPoint): void {
    addCast(this.editor, input, output, to, place);
    this.casts++;
  }

  /** Removes one of the model's own casts, if it no longer changes the type or has lost its readers. */
  private dropIfIdle(cast: Node): void {
    const { editor, pins, types } = this;
    const [[source], [result]] = [cast.inputs, cast.outputs];
    if (!source || !result) return;
    const [pin, { producer }] = [pins.of(result), source];
    const isIdle = types.has(source) && types.get(source) === types.get(result);
    if (pin === undefined && (isIdle || result.uses.length === 0)) {
      editor.replaceUses(result, source);
      editor.eraseNode(cast);
    } else if (isIdle && producer?.graph === cast.graph && pins.of(source) === undefined) {
      editor.removeNode(cast);
      editor.setOutputs(producer, producer.outputs.with(producer.outputs.indexOf(source), result));
      editor.replaceUses(source, result);
      editor.discard(source);
    }
  }
}

const startOf = (graph: Graph): InsertionPoint => (graph.first ? { before: graph.first } : { endOf: graph });
