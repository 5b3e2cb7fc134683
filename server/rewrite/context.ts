import { literalOf } from "../analysis/literals";
import { opsetForNewNode } from "../analysis/opsets";
import type { Shape, Shapes } from "../analysis/shapes";
import { DenseMap } from "../ir/dense-map";
import type { ElementType } from "../ir/element-type";
import type { Graph } from "../ir/graph";
import type { Model } from "../ir/model";
import type { Node } from "../ir/node";

import type { Tensor } from "../ir/tensor";
import type { Value } from "../ir/value";
import { type NumberArray, numbersOf } from "../ops/evaluate";
import { type OperatorSchema, parameterAt } from "../ops/schemas";
import { ifReadable } from "../ops/shapes/constants";
import { type Facts, isReserved } from "./facts";
import { onceIfWide } from "./wide-nodes";

type Maybe = Value | undefined;

/** Matching reads no constant with more elements than this. */
const MAX_ELEMENTS_READ = 1 << 14;
/** Axes, sizes and factors are this short, and many rules ask for each. */
const MAX_ELEMENTS_KEPT = 8;

/** What a rule may ask about the graph that its root is in. An omitted input gives `undefined` everywhere. */
export class Context {
  readonly model: Model;
  readonly shapes: Shapes;
  /** The version of the standard domain in this graph. */
  readonly opset: number;
  /** The nodes as they were when the round began, each after those that it reads. */
  readonly order: readonly Node[];
  private readonly positions = new DenseMap<Node, number>();
  private readonly schemas = new Map<string, OperatorSchema | undefined>();
  private readonly smallElements = new Map<Tensor, NumberArray | undefined>();
  private readonly memos = new Map<unknown, unknown>();
  private lastPlain: Node | undefined;
  private lastPlainRevision = 0;

  constructor(
    readonly facts: Facts,
    readonly graph: Graph,
  ) {
    ({ model: this.model, shapes: this.shapes } = facts);
    this.opset = this.model.opset("", graph) ?? 0;
    this.order = facts.orderOf(graph);
    this.order.forEach((node, position) => this.positions.set(node, position));
  }

  /** A function has no initializers, and before IR 4 a subgraph would have to list them as inputs. */
  get holdsInitializers(): boolean {
    const { model, graph } = this;
    return graph === model.graph || (graph.root === model.graph && model.irVersion >= 4);
  }

  /** The version of a domain that a new node in this graph gets, whether or not it is imported yet. */
  opsetOf(domain: string): number {
    return domain === "" ? this.opset : opsetForNewNode(this.model, domain, this.graph);
  }

  /** Whether the node is a well-formed call of an operator that we know, with all its attributes in sight. */
  isPlain(node: Node): boolean {
    // The rules that are tried at a node ask one after the other.
    const { revision } = this.model;
    if (node !== this.lastPlain || revision !== this.lastPlainRevision) {
      if (!this.isWellFormed(node)) return false;
      this.lastPlain = node;
      this.lastPlainRevision = revision;
    }
    return true;
  }

  private readonly isWellFormed = onceIfWide((node) => {
    const schema = this.schemaOf(node);
    if (!schema || node.hasUnknownAttribute || isReserved(node) || this.facts.isFaulty(node)) return false;
    const { inputs, outputs } = node;
    return (
      inputs.length >= schema.minInputs &&
      inputs.length <= schema.maxInputs &&
      outputs.length <= schema.maxOutputs &&
      (outputs[0] !== undefined || schema.outputs[0]?.option === "optional") &&
      (!inputs.includes(undefined) ||
        inputs.every((input, index) => input !== undefined || parameterAt(schema.inputs, index)?.option === "optional"))
    );
  });

  /** The plain node of this graph that computes `value`, if it calls one of these standard operators. */
  producer(value: Maybe, ...opTypes: readonly string[]): Node | undefined {
    const node = value?.producer;
    return node && this.isOneOf(node, opTypes) ? node : undefined;
  }

  /** The plain node of this graph that alone needs `value`, if it calls one of these standard operators. */
  soleReader(value: Maybe, ...opTypes: readonly string[]): Node | undefined {
    const node = value && this.isPrivate(value) ? value.uses[0]?.node : undefined;
    return node && this.isOneOf(node, opTypes) ? node : undefined;
  }

  /** Whether one input of one node is all that needs the value. */
  isPrivate(value: Value): boolean {
    return value.uses.length === 1 && this.facts.pins.of(value) === undefined;
  }

  /** Whether anything reads the value, or relies on its name. */
  isNeeded(value: Maybe): boolean {
    return value !== undefined && (value.uses.length > 0 || this.facts.pins.of(value) !== undefined);
  }

  shape(value: Maybe): Shape | undefined {
    return value && this.shapes.shapeOf(value);
  }

  rank(value: Maybe): number | undefined {
    return this.shape(value)?.length;
  }

  elementType(value: Maybe): ElementType | undefined {
    return value && this.shapes.elementTypeOf(value);
  }

  /** The tensor that the value holds on every run, and that no caller can override. This does not read it. */
  constant(value: Maybe): Tensor | undefined {
    return value && (literalOf(this.model, value) ?? (value.producer && this.shapes.constantOf(value)));
  }

  /** The elements of a constant that is no weight. Integers beyond 2^53 are rounded. */
  elements(value: Maybe): NumberArray | undefined {
    const tensor = this.constant(value);
    if (!tensor || tensor.elementCount > MAX_ELEMENTS_READ) return undefined;
    const known = this.smallElements.get(tensor);
    const elements = known ?? ifReadable(() => numbersOf(tensor));
    if (!known && tensor.elementCount <= MAX_ELEMENTS_KEPT) this.smallElements.set(tensor, elements);
    return elements;
  }

  /** `elements`, as a plain array. */
  numbers(value: Maybe): number[] | undefined {
    const elements = this.elements(value);
    if (!elements) return undefined;
    const numbers: number[] = [];
    elements.forEach((element) => numbers.push(element));
    return numbers;
  }

  /** The element of a constant that has just one, whatever its rank. */
  scalar(value: Maybe): number | undefined {
    return this.constant(value)?.elementCount === 1 ? this.elements(value)?.[0] : undefined;
  }

  /**
   * A list that is the attribute `name` in older opsets and the input at `index` in newer ones. It is empty when the
   * node has neither, and `undefined` when it is computed.
   */
  list(node: Node, name: string, index: number): number[] | undefined {
    if (!node.inputs[index]) return node.ints(name) ?? [];
    // An invalid model may have floats here.
    const numbers = this.numbers(node.inputs[index]);
    return numbers?.every(Number.isInteger) ? numbers : undefined;
  }

  /** Whether `first` precedes `second` in dependency order. If so, it does not depend on `second`. */
  isBefore(first: Node, second: Node): boolean {
    return this.positionOf(first) < this.positionOf(second);
  }

  /** A new node shares the position of the root that it came from. */
  positionOf(node: Node): number {
    return this.positions.get(node) ?? NaN;
  }

  setPosition(node: Node, position: number): void {
    this.positions.set(node, position);
  }

  /** One instance of a rule's own table for this graph and round. The driver visits producers before their readers. */
  memo<Table>(Table: new (context: Context) => Table): Table {
    const known = this.memos.get(Table);
    if (known instanceof Table) return known;
    const table = new Table(this);
    this.memos.set(Table, table);
    return table;
  }

  private isOneOf(node: Node, opTypes: readonly string[]): boolean {
    return opTypes.includes(node.opType) && node.graph === this.graph && node.is(node.opType) && this.isPlain(node);
  }

  private schemaOf(node: Node): OperatorSchema | undefined {
    if (node.domain !== "" || node.overload !== "") return this.facts.schemaOf(node);
    let schema = this.schemas.get(node.opType);
    if (!schema) this.schemas.set(node.opType, (schema = this.facts.schemaOf(node)));
    return schema;
  }
}
