import { type Attribute, canBeShared } from "../../ir/attribute";
import type { Graph } from "../../ir/graph";
import type { GraphBuilder } from "../../ir/graph-builder";
import { tuneIfLarge } from "../../ir/heap";
import { Node } from "../../ir/node";
import { impliedName } from "./exporters";
import { indentAt } from "./layout";
import type { AttributeSyntax, NodeSyntax } from "./node-syntax";
import { parseAttribute } from "./parse-attribute";
import type { ParseContext } from "./parse-context";
import { parseDottedName } from "./parse-type";
import type { Span } from "./source-map";

/** A list of attributes of at most this many characters is looked up among those that were parsed before. */
const MAX_SHARED_LENGTH = 128;
const MAX_SHARED_LISTS = 10_000;
const none: readonly never[] = [];

interface Names {
  readonly names: string[];
  readonly spans: Span[];
}

/**
 * Parses one node into `builder`. A node with a syntax error is added too, as far as it was read, so that its readers
 * are not flagged as well and completion knows its operator.
 */
export function parseNode(context: ParseContext, builder: GraphBuilder, parseSubgraph: () => Graph): NodeSyntax {
  const { scanner, scope } = context;
  const { start } = scanner;
  /** Recovery from an error starts at this offset, so that no subgraph is read twice. */
  let settled = start;
  const parser = new NodeParser(context, new Node(builder.graph), () => {
    const subgraph = parseSubgraph();
    settled = scanner.previousEnd;
    return subgraph;
  });
  let broken = false;
  try {
    parser.parse();
  } catch (error) {
    context.recover(error, settled, "}");
    if (scope.exporter) skipContinuation(context, start);
    broken = true;
  }
  const { node, inputs, outputs, label, attributeSpans } = parser;
  const { end } = scanner.spanFrom(start);
  if (parser.attributes.length > 0) node.attributes = parser.attributes;
  if (!label) node.name = impliedName(scope.exporter, node.opType, outputs.names[0]);
  builder.addNode(node, inputs.names, outputs.names);
  const spans = {
    start,
    end,
    operator: parser.operator ?? { start: end, end },
    call: parser.call ?? { start: end, end },
    label,
    inputs: inputs.spans,
    outputs: outputs.spans,
    attributes: attributeSpans,
  };
  const syntax = context.sourceMap.addNode(node, spans, broken, scope);
  tuneIfLarge(context.sourceMap.allNodes.length);
  return syntax;
}

/** A view breaks a long node over lines, and indents all but the first. They are no nodes of their own. */
function skipContinuation(context: ParseContext, nodeStart: number): void {
  const { scanner } = context;
  const depth = indentAt(scanner.text, nodeStart).length;
  while (!scanner.is("end") && indentAt(scanner.text, scanner.start).length > depth) {
    const lineEnd = scanner.text.indexOf("\n", scanner.start);
    if (lineEnd < 0 || /[{}]$/.test(scanner.text.slice(scanner.start, lineEnd).trimEnd())) return;
    scanner.seek(lineEnd);
  }
}

class NodeParser {
  readonly inputs: Names = { names: [], spans: [] };
  readonly outputs: Names = { names: [], spans: [] };
  attributes: readonly Attribute[] = none;
  attributeSpans: readonly AttributeSyntax[] = none;
  operator: Span | undefined;
  call: Span | undefined;
  label: Span | undefined;

  constructor(
    private readonly context: ParseContext,
    readonly node: Node,
    private readonly parseSubgraph: () => Graph,
  ) {}

  parse(): void {
    const { scanner } = this.context;
    if (scanner.accept("[")) {
      if (!scanner.at("]")) this.parseLabel();
      scanner.expect("]", "after the node's name");
    }
    this.parseNames(this.outputs, false);
    scanner.expect("=", "and an operator");
    this.parseOperator();
    this.parseAttributes();
    const { start } = scanner;
    scanner.expect("(", "and the node's inputs");
    this.parseNames(this.inputs, true);
    if (!scanner.accept(")")) scanner.expected("`,` or `)`");
    this.call = scanner.spanFrom(start);
    if (this.attributes.length === 0) this.parseAttributes();
    if (scanner.accept("@")) this.parseLabel();
    this.node.extras = this.context.extras("node");
  }

  private parseLabel(): void {
    this.label = this.context.scanner.span;
    this.node.name = this.context.nodeName("the node's name");
  }

  /**
   * Reads a list of names. An empty entry before a comma is an omitted name, and an empty entry after the last comma is
   * ignored.
   */
  private parseNames({ names, spans }: Names, areInputs: boolean): void {
    const { scanner } = this.context;
    do {
      if (scanner.atName) {
        if (areInputs) this.refuseNextNode("an input or `)`");
        const { span } = scanner;
        names.push(this.context.valueName("a name"));
        spans.push(span);
      } else if (scanner.at(",")) {
        names.push("");
        spans.push({ start: scanner.start, end: scanner.start });
      }
    } while (scanner.accept(","));
  }

  private parseOperator(): void {
    const { scanner } = this.context;
    const { start } = scanner;
    this.refuseNextNode("an operator");
    const parts = parseDottedName(scanner, "an operator");
    this.node.opType = scanner.shared(parts.pop() ?? "");
    this.node.domain = parts.join(".");
    if (scanner.accept(":")) this.node.overload = scanner.name("the name of an overload");
    this.operator = scanner.spanFrom(start);
  }

  /** While a line is being typed, the output of the node below must not be taken for its next word. */
  private refuseNextNode(expected: string): void {
    const { scanner } = this.context;
    if (!scanner.startsLine) return;
    const startsNode = scanner.lookAhead(() => {
      scanner.advance();
      return scanner.at("=");
    });
    if (startsNode) scanner.expected(expected);
  }

  private parseAttributes(): void {
    const { context } = this;
    const { scanner, attributeLists, dependencies } = context;
    if (!scanner.at("<")) return;
    const { start } = scanner;
    const ahead = scanner.text.slice(start, start + MAX_SHARED_LENGTH);
    const text = ahead.slice(0, ahead.indexOf(">") + 1);
    const known = attributeLists.get(text);
    if (known) {
      this.attributes = known.attributes;
      this.attributeSpans = movedBy(start, known.spans);
      return scanner.seek(start + text.length);
    }
    this.parseAttributeList();
    const { attributes, attributeSpans } = this;
    const followsFromText = scanner.previousEnd === start + text.length && context.dependencies === dependencies;
    if (followsFromText && attributeLists.size < MAX_SHARED_LISTS && attributes.every(canBeShared)) {
      attributeLists.set(text, { attributes, spans: movedBy(-start, attributeSpans) });
    }
  }

  /** After an error, the node has the attributes that came before it. */
  private parseAttributeList(): void {
    const { context } = this;
    const { scanner } = context;
    const [attributes, spans]: [Attribute[], AttributeSyntax[]] = [[], []];
    [this.attributes, this.attributeSpans] = [attributes, spans];
    scanner.advance();
    this.attributes = context.separated(">", () => {
      const { span } = scanner;
      const attribute = parseAttribute(context, scanner.name("an attribute's name"), this.parseSubgraph);
      attributes.push(attribute);
      spans.push({ start: span.start, end: scanner.previousEnd, name: span });
      return attribute;
    });
  }
}

function movedBy(shift: number, spans: readonly AttributeSyntax[]): AttributeSyntax[] {
  return spans.map(({ start, end, name }) => ({
    start: start + shift,
    end: end + shift,
    name: { start: name.start + shift, end: name.end + shift },
  }));
}
