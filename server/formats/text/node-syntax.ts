import type { Node } from "../../ir/node";
import type { ModuleScope } from "./module-scope";
import type { Span } from "./span";

export interface AttributeSyntax extends Span {
  readonly name: Span;
}

/** Where a node and its parts stand in the text. */
export interface NodeSpans extends Span {
  /** With its domain and overload. */
  readonly operator: Span;
  /** The inputs with their parentheses. */
  readonly call: Span;
  readonly label: Span | undefined;
  /** One span for each of the node's inputs, outputs and attributes, in their order. */
  readonly inputs: readonly Span[];
  readonly outputs: readonly Span[];
  readonly attributes: readonly AttributeSyntax[];
}

const PAGE_BITS = 10;
const PAGE_ROWS = 1 << PAGE_BITS;

/** The spans of all nodes of a text, each from its node's start. As objects, they would be a third of a snapshot's memory. */
export class SpanTable {
  length = 0;
  /** One array that doubles would leave as much behind as it holds. */
  private readonly pages: Int32Array[] = [];

  add({ start, end }: Span, origin: number): void {
    const page = (this.pages[this.length >> PAGE_BITS] ??= new Int32Array(2 * PAGE_ROWS));
    const at = 2 * (this.length++ % PAGE_ROWS);
    page[at] = start - origin;
    page[at + 1] = end - origin;
  }

  at(row: number, origin: number): Span {
    const [page, at] = [this.pages[row >> PAGE_BITS], 2 * (row % PAGE_ROWS)];
    return { start: origin + (page?.[at] ?? 0), end: origin + (page?.[at + 1] ?? 0) };
  }
}

/** A node's rows in the table: these three, its inputs, its outputs, and then each attribute and its name. */
const [OPERATOR, CALL, LABEL, INPUTS] = [0, 1, 2, 3];
/** It ends before it starts, which stays so when the node moves. */
const noLabel: Span = { start: 0, end: -1 };

/** A node's spans, made anew each time that they are asked for. For one of a list, `input` and its like are cheaper. */
export class NodeSyntax implements NodeSpans {
  start: number;
  end: number;
  private readonly firstRow: number;
  private readonly inputCount: number;
  private readonly outputCount: number;
  private readonly attributeCount: number;

  constructor(
    private readonly table: SpanTable,
    readonly node: Node,
    spans: NodeSpans,
    /** The node has a syntax error, and holds only what came before that. */
    readonly broken: boolean,
    public scope: ModuleScope,
  ) {
    const { start } = spans;
    this.start = start;
    this.end = spans.end;
    this.firstRow = table.length;
    this.inputCount = spans.inputs.length;
    this.outputCount = spans.outputs.length;
    this.attributeCount = spans.attributes.length;
    table.add(spans.operator, start);
    table.add(spans.call, start);
    table.add(spans.label ?? noLabel, start);
    for (const input of spans.inputs) table.add(input, start);
    for (const output of spans.outputs) table.add(output, start);
    for (const attribute of spans.attributes) {
      table.add(attribute, start);
      table.add(attribute.name, start);
    }
  }

  /** For the parse of a later version of the text, in which the node's own text is unchanged. */
  moveTo(start: number, scope: ModuleScope): void {
    this.end += start - this.start;
    this.start = start;
    this.scope = scope;
  }

  get operator(): Span {
    return this.spanAt(OPERATOR);
  }

  get call(): Span {
    return this.spanAt(CALL);
  }

  get label(): Span | undefined {
    const span = this.spanAt(LABEL);
    return span.end < span.start ? undefined : span;
  }

  get inputs(): Span[] {
    return listOf(this.inputCount, (index) => this.input(index));
  }

  get outputs(): Span[] {
    return listOf(this.outputCount, (index) => this.output(index));
  }

  get attributes(): AttributeSyntax[] {
    return listOf(this.attributeCount, (index) => this.attribute(index));
  }

  input(index: number): Span | undefined {
    return isWithin(index, this.inputCount) ? this.spanAt(INPUTS + index) : undefined;
  }

  output(index: number): Span | undefined {
    return isWithin(index, this.outputCount) ? this.spanAt(INPUTS + this.inputCount + index) : undefined;
  }

  attribute(index: number): AttributeSyntax | undefined {
    if (!isWithin(index, this.attributeCount)) return undefined;
    const row = INPUTS + this.inputCount + this.outputCount + 2 * index;
    const { start, end } = this.spanAt(row);
    return { start, end, name: this.spanAt(row + 1) };
  }

  private spanAt(row: number): Span {
    return this.table.at(this.firstRow + row, this.start);
  }
}

const isWithin = (index: number, count: number): boolean => index >= 0 && index < count;

function listOf<Item>(count: number, at: (index: number) => Item | undefined): Item[] {
  const items: Item[] = [];
  for (let index = 0; index < count; index++) {
    const item = at(index);
    if (item) items.push(item);
  }
  return items;
}
