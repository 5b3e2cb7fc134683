import type { Subject } from "../../ir/finding";
import type { Value } from "../../ir/value";
import type { NodeSyntax } from "./node-syntax";
import type { SourceMap, Span } from "./source-map";

/** Where a subject stands in the text. */
export interface Location {
  /** The token to underline. */
  readonly token: Span;
  /** Where hovers and code actions find it: its whole item, or of a node with subgraphs the part before those. */
  readonly item: Span;
}

const textStart: Span = { start: 0, end: 0 };

function at({ start, end }: Span, item: Span = { start, end }): Location {
  return { token: { start, end }, item: { start: item.start, end: item.end } };
}

function inNode(syntax: NodeSyntax, token: Span | undefined): Location {
  const end = syntax.node.subgraphs.length > 0 ? (syntax.attribute(0)?.name.end ?? syntax.end) : syntax.end;
  return at(token ?? syntax.operator, { start: syntax.start, end });
}

export function locate(sourceMap: SourceMap, subject: Subject): Location | undefined {
  switch (subject.kind) {
    case "model":
      return at(sourceMap.header?.values.get("opset_import") ?? sourceMap.header ?? textStart);
    case "function": {
      const syntax = sourceMap.functions.get(subject.fn);
      return syntax && at(syntax.name);
    }
    case "declaration": {
      const syntax = sourceMap.declarations.get(subject.declaration);
      return syntax && at({ start: (syntax.type ?? syntax.name).start, end: syntax.name.end }, syntax);
    }
    case "value":
      return locateDefinition(sourceMap, subject.value);
    default: {
      const syntax = sourceMap.nodes.get(subject.node);
      if (!syntax || subject.kind === "node") return syntax && inNode(syntax, syntax.operator);
      if (subject.kind !== "attribute") return inNode(syntax, syntax[subject.kind](subject.index));
      const index = subject.node.attributes.findLastIndex(({ name }) => name === subject.name);
      return inNode(syntax, syntax.attribute(index)?.name);
    }
  }
}

export function locateDefinition(sourceMap: SourceMap, value: Value): Location | undefined {
  const producer = value.producer && sourceMap.nodes.get(value.producer);
  if (producer) return inNode(producer, producer.output(producer.node.outputs.indexOf(value)));
  const declaration = value.declarations.find(({ role }) => role === "input") ?? value.declarations[0];
  const item = sourceMap.initializers.get(value) ?? (declaration && sourceMap.declarations.get(declaration));
  return item && at(item.name, item);
}
