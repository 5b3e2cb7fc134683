import type { Graph } from "../../ir/graph";
import { GraphBuilder, MAX_NESTING } from "../../ir/graph-builder";
import type { SparseTensor, Tensor } from "../../ir/tensor";
import type { ValueType } from "../../ir/type";
import type { Declaration } from "../../ir/value";
import type { NodeSyntax } from "./node-syntax";
import { atWhere, parseBody } from "./parse-body";
import type { Reuse } from "./parse-cache";
import type { ParseContext } from "./parse-context";
import { parseNode } from "./parse-node";
import { atSparseTensor, parseSparseTensor, parseTensorData } from "./parse-tensor";
import { atType, parseType } from "./parse-type";
import type { ItemSyntax, ListSyntax, Span } from "./source-map";

/** Parses one graph, or the signature and body of a function, into its builder. */
export class GraphParser {
  constructor(
    private readonly context: ParseContext,
    readonly builder = new GraphBuilder(),
    private readonly isFunction = false,
    private readonly reuse?: Reuse,
  ) {}

  /** `name (inputs) => (outputs) <locals> { nodes }`, or in a view `… { nodes } where <locals>` */
  graph(): Graph {
    const { scanner } = this.context;
    const { span } = scanner;
    this.builder.graph.name = scanner.name("the graph's name");
    this.builder.graph.extras = this.context.extras("graph");
    return this.afterName(span);
  }

  afterName(name: Span): Graph {
    const { scanner, sourceMap } = this.context;
    try {
      const inputs = scanner.at("(") ? this.items("input", "(", ")") : undefined;
      if (!scanner.accept("=") || !scanner.accept(">")) scanner.expected("`=>` and the graph's outputs");
      const outputs = this.items("output", "(", ")");
      let locals = scanner.at("<") ? this.items("info", "<", ">") : undefined;
      const body = parseBody(this.context, () => this.reuse?.node(this.node) ?? this.node());
      if (!locals && atWhere(this.context)) {
        scanner.advance();
        locals = this.items("info", "<", ">");
      }
      sourceMap.graphs.set(this.builder.graph, {
        ...scanner.spanFrom(name.start),
        name,
        inputs,
        outputs,
        locals,
        body,
      });
    } finally {
      this.builder.finish();
    }
    return this.builder.graph;
  }

  readonly subgraph = (): Graph => {
    if (this.builder.depth >= MAX_NESTING) this.context.scanner.fail(`Graphs nest more than ${MAX_NESTING} deep here.`);
    return new GraphParser(this.context, new GraphBuilder(this.builder)).graph();
  };

  private readonly node = (): NodeSyntax => parseNode(this.context, this.builder, this.subgraph);

  private items(role: Declaration["role"], open: string, close: string): ListSyntax<ItemSyntax> {
    const { context } = this;
    const { scanner } = context;
    const listStart = scanner.start;
    const items: ItemSyntax[] = [];
    scanner.expect(open);
    for (let needsItem = false; needsItem || !scanner.at(close);) {
      const { start } = scanner;
      try {
        const item = this.reuse?.item(role, () => this.item(role)) ?? this.item(role);
        items.push(item);
        if (scanner.at(",")) item.comma = scanner.start;
        needsItem = scanner.accept(",");
        if (!needsItem && !scanner.at(close)) scanner.expected(`\`,\` or \`${close}\``);
      } catch (error) {
        context.recover(error, start, `,${close}`, "{}[]()");
        scanner.accept(",");
        needsItem = false;
        // The list lacks its closing bracket, and the next part of the graph has begun.
        if (scanner.is("end") || scanner.at("{") || scanner.at("=") || scanner.at("<")) break;
      }
    }
    scanner.accept(close);
    return { ...scanner.spanFrom(listStart), items };
  }

  private item(role: Declaration["role"]): ItemSyntax {
    const { context, builder } = this;
    const { scanner, sourceMap } = context;
    const { start } = scanner;
    const type = this.atTypedItem() ? parseType(context) : undefined;
    const typeSpan = type && scanner.spanFrom(start);
    const nameSpan = scanner.span;
    const name = context.valueName(type ? "a name" : "a type and a name");
    if (!type && scanner.at("[")) scanner.fail("This is not a type. Types are `float`, `int64` and so on.", nameSpan);
    const extras = context.extras("declaration");

    const hasData = role !== "output" && !this.isFunction && scanner.accept("=");
    const declaration = hasData && role === "info" ? undefined : builder.declare(role, name, type, extras);
    const initializer = hasData ? builder.addInitializer(name, this.data(type, typeSpan ?? nameSpan)) : undefined;
    return sourceMap.addItem({
      start,
      end: scanner.previousEnd,
      name: nameSpan,
      type: typeSpan,
      declaration,
      initializer,
    });
  }

  /** ONNX's printer does not quote an untyped value that is called `float` or `map`. */
  private atTypedItem(): boolean {
    const { scanner } = this.context;
    return (
      atType(scanner) &&
      scanner.lookAhead(() => {
        scanner.advance();
        return !scanner.at(",") && !scanner.at(")");
      })
    );
  }

  private data(type: ValueType | undefined, typeSpan: Span): Tensor | SparseTensor {
    if (atSparseTensor(this.context)) return parseSparseTensor(this.context);
    return parseTensorData(this.context, type ?? { kind: "unspecified" }, typeSpan);
  }
}
