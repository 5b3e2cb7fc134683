import { required } from "../../ir/errors";
import type { Graph } from "../../ir/graph";
import { LocalFunction, type Model, type OpsetImport } from "../../ir/model";
import type { Node } from "../../ir/node";
import { Tensor } from "../../ir/tensor";
import type { Declaration, Value } from "../../ir/value";
import { quoted } from "../../ir/wording";
import { type Dialect, StandardDialect } from "./dialect";
import { AttributePrinter } from "./print-attribute";
import { isBareName, printName } from "./print-names";
import { isDottedName, isStandardType } from "./print-type";

export const INDENT = "  ";

/** By default in the standard syntax, with every tensor written out. */
export function printModel(model: Model, dialect: Dialect = new StandardDialect()): string {
  const printer = new Printer(dialect);
  const parts = [
    `${printer.header(model)}${dialect.suffix(model.extras, "model")}\n${printer.graph(model.graph, "")}`,
    ...model.functions.map((fn) => printer.function(fn)),
  ];
  return `${parts.join("\n\n")}\n`;
}

/** One item to a line. An item's first line is not indented, and `indent` is that of the line it will stand on. */
export class Printer {
  private readonly attributes: AttributePrinter;
  private readonly quote = (text: string): string => this.dialect.quote(text);

  constructor(private readonly dialect: Dialect) {
    this.attributes = new AttributePrinter(dialect);
  }

  name(value: Value | undefined): string {
    return printName(value?.name ?? "", this.quote);
  }

  names(values: readonly (Value | undefined)[]): string {
    return values.map((value) => this.name(value)).join(", ");
  }

  opsets(opsets: readonly OpsetImport[]): string {
    const entries = opsets.map(
      ({ domain, version, extras }) => `${this.quote(domain)} : ${version}${this.dialect.suffix(extras, "opset")}`,
    );
    return `[${entries.join(", ")}]`;
  }

  header(scope: Model | LocalFunction): string {
    const text = (key: string, value: string): string[] => (value ? [`${key}: ${this.quote(value)}`] : []);
    const opsets = `opset_import: ${this.opsets(scope.opsets)}`;
    if (scope instanceof LocalFunction) {
      const { domain, overload, docString } = scope;
      return `<${[`domain: ${this.quote(domain)}`, ...text("overload", overload), opsets, ...text("doc_string", docString)].join(", ")}>`;
    }
    const metadata = scope.metadata.map(([key, value]) => `${this.quote(key)}: ${this.quote(value)}`);
    const fields = [
      `ir_version: ${scope.irVersion}`,
      opsets,
      ...text("producer_name", scope.producerName),
      ...text("producer_version", scope.producerVersion),
      ...text("domain", scope.domain),
      ...(scope.modelVersion === 0n ? [] : [`model_version: ${scope.modelVersion}`]),
      ...text("doc_string", scope.docString),
      ...(metadata.length === 0 ? [] : [`metadata_props: ${block("[", metadata, "]", INDENT)}`]),
    ];
    return block("<", fields, ">", "");
  }

  function(fn: LocalFunction): string {
    const parameters = [
      ...fn.attributeNames.map((name) => printName(name, this.quote)),
      ...fn.attributeDefaults.map((attribute) =>
        this.attributes.attribute(attribute, (graph) => this.graph(graph, "")),
      ),
    ];
    const name = printName(fn.opType, this.quote) + (parameters.length > 0 ? ` <${parameters.join(", ")}>` : "");
    return `${this.header(fn)}${this.dialect.suffix(fn.extras, "function")}\n${name} ${this.afterName(fn.body, "")}`;
  }

  graph(graph: Graph, indent: string): string {
    return `${this.graphName(graph)}${this.dialect.suffix(graph.extras, "graph")} ${this.afterName(graph, indent)}`;
  }

  node(node: Node, indent: string): string {
    const hasGraphs = node.subgraphs.length > 0;
    const inner = indent + INDENT;
    const attributes = node.attributes.map((attribute) =>
      this.attributes.attribute(attribute, (graph) => this.graph(graph, inner)),
    );
    const before = attributes.length > 0 && !hasGraphs ? ` <${attributes.join(", ")}>` : "";
    const after = hasGraphs ? ` ${block("<", attributes, ">", indent)}` : "";
    const call = `${this.names(node.outputs)} = ${this.operator(node)}${before} (${this.names(node.inputs)})${after}`;
    const id = this.dialect.suffix(node.extras, "node");
    if (!node.name) return call + id;
    // Labels are long, so the view puts them last, where they do not push the operator out of sight.
    return this.dialect.isView
      ? `${call}  @${this.quote(node.name)}${id}`
      : `[${printName(node.name, this.quote)}] ${call}`;
  }

  declaration({ type, value, extras }: Declaration): string {
    const named = this.name(value) + this.dialect.suffix(extras, "declaration");
    if (type && (this.dialect.isView || isStandardType(type))) return `${this.attributes.type(type)} ${named}`;
    if (type && type.kind !== "unspecified") this.dialect.noteLoss("a declared type that is incomplete");
    return named;
  }

  initializer(value: Value): string {
    const data = required(value.initializer, `the initializer ${value.name}`);
    if (!(data instanceof Tensor)) return `${this.name(value)} = ${this.attributes.sparseTensor(data)}`;
    return `${this.attributes.type(data.type)} ${this.name(value)} = ${this.attributes.tensorData(data)}`;
  }

  operator({ domain, opType, overload }: Node): string {
    const { attributes } = this;
    const prefix = domain && `${isDottedName(domain) ? domain : attributes.word(domain, "domain")}.`;
    return `${prefix}${attributes.word(opType, "operator")}${overload && `:${attributes.word(overload, "overload")}`}`;
  }

  /** In an attribute, ONNX's parser takes a graph's name only as an identifier that no number starts like. */
  private graphName({ name, parent }: Graph): string {
    if (isBareName(name) && !/^(inf|infinity|nan)(_|$)/i.test(name)) return name;
    if (this.dialect.isView || !parent) return this.quote(name);
    const standIn = `graph_${name.replace(/\W/g, "_")}`;
    this.dialect.noteLoss(`the subgraph name ${quoted(name)}, which is now ${quoted(standIn)}`);
    return standIn;
  }

  private afterName(graph: Graph, indent: string): string {
    const declared = (items: readonly Declaration[]): string =>
      block(
        "(",
        items.map((item) => this.declaration(item)),
        ")",
        indent,
      );
    const locals = [
      ...Array.from(graph.initializers, (value) => this.initializer(value)),
      ...Array.from(graph.valueInfos, (info) => this.declaration(info)),
    ];
    const signature = `${declared(graph.inputs)} => ${declared(graph.outputs)}`;
    const nodes = graph.nodes.map((node) => this.node(node, indent + INDENT));
    return `${signature} ${locals.length > 0 ? `${block("<", locals, ">", indent)} ` : ""}${block("{", nodes, "}", indent, "")}`;
  }
}

export function block(open: string, items: readonly string[], close: string, indent: string, separator = ","): string {
  if (items.length === 0) return open + close;
  const lineStart = `\n${indent}${INDENT}`;
  return `${open}${lineStart}${items.join(separator + lineStart)}\n${indent}${close}`;
}
