// Incremental parsing. The parser still reads the whole text, but steps over the main graph's nodes and list items
// whose lines are unchanged, and takes them from the last parse. The result equals that of a full parse.
import { GraphBuilder } from "../../ir/graph-builder";
import type { SparseTensor, Tensor } from "../../ir/tensor";
import type { Declaration } from "../../ir/value";
import { sharedEnds } from "../shared-ends";
import type { ModuleScope } from "./module-scope";
import type { NodeSyntax } from "./node-syntax";
import type { ParseContext } from "./parse-context";
import { hasViewLine, type Scanner } from "./scanner";
import type { ItemSyntax, Span } from "./source-map";

interface Item extends Span {
  readonly syntax: ItemSyntax;
  readonly role: Declaration["role"];
  readonly name: string;
  readonly data: Tensor | SparseTensor | undefined;
  readonly scope: ModuleScope;
}

/** One parse. It lists only the nodes and items that follow from their own text and scope, and had no problem. */
interface Parse {
  readonly text: string;
  readonly builder: GraphBuilder;
  readonly nodes: NodeSyntax[];
  readonly items: Item[];
}

/** What one document's last parse leaves for its next. That takes the last model apart, so do not use it afterwards. */
export class ParseCache {
  private last: Parse | undefined;

  /** `read` parses the context's text, with the help of `reuse` for the main graph. */
  parse<Result>(context: ParseContext, read: (reuse: Reuse) => Result): Result {
    const reuse = new Reuse(context, this.take(context.scanner.text));
    const result = read(reuse);
    this.last = reuse.finish();
    return result;
  }

  /** Nothing if most of the text is new, since holding on to the last parse would then only cost memory. */
  private take(text: string): Previous | undefined {
    const { last } = this;
    this.last = undefined;
    if (!last || hasViewLine(last.text) !== hasViewLine(text)) return undefined;
    const { head, tail } = sharedEnds(last.text, text);
    if (2 * (head + tail) < text.length) return undefined;
    // A token may depend on its neighbours in its line.
    const lineEnd = text.indexOf("\n", text.length - tail);
    const edit = {
      start: head === 0 ? 0 : text.lastIndexOf("\n", head - 1),
      end: lineEnd < 0 ? text.length : lineEnd,
      growth: text.length - last.text.length,
    };
    return { ...last, nodeAt: unchanged(last.nodes, edit), itemAt: unchanged(last.items, edit) };
  }
}

interface Previous extends Parse {
  readonly nodeAt: (offset: number) => NodeSyntax | undefined;
  readonly itemAt: (offset: number) => Item | undefined;
}

/** Finds the part that now starts at an offset, unless the edit has touched it. Offsets must be asked for in order. */
function unchanged<Part extends Span>(
  parts: readonly Part[],
  edit: Span & { readonly growth: number },
): (offset: number) => Part | undefined {
  let index = 0;
  return (offset) => {
    const isBefore = offset < edit.start;
    if (!isBefore && offset <= edit.end) return undefined;
    const start = isBefore ? offset : offset - edit.growth;
    let part = parts[index];
    while (part && part.start < start) part = parts[++index];
    if (part?.start !== start) return undefined;
    index++;
    return isBefore && part.end > edit.start ? undefined : part;
  };
}

/** Supplies the main graph's nodes and items from the previous parse where it can, and lists them for the next. */
export class Reuse {
  readonly builder: GraphBuilder;
  private readonly nodes: NodeSyntax[] = [];
  private readonly items: Item[] = [];

  constructor(
    private readonly context: ParseContext,
    private readonly previous: Previous | undefined,
  ) {
    this.builder = previous?.builder.reopen() ?? new GraphBuilder();
    // Or else each edited line would keep the whole text of its version in memory.
    context.scanner.copiesWords = previous !== undefined;
  }

  /** The node at the present token. */
  node(parse: () => NodeSyntax): NodeSyntax {
    const before = this.context.dependencies;
    const syntax = this.keptNode() ?? parse();
    const { subgraphs, extras } = syntax.node;
    // The id that ends a node is looked up again, since some exporters give every node one.
    const isPlain = this.context.dependencies - before === (extras ? 1 : 0);
    if (isPlain && !syntax.broken && subgraphs.length === 0) this.nodes.push(syntax);
    return syntax;
  }

  /** The item at the present token. */
  item(role: Declaration["role"], parse: () => ItemSyntax): ItemSyntax {
    const before = this.context.dependencies;
    const syntax = this.keptItem(role) ?? parse();
    const { start, end, declaration, initializer } = syntax;
    const name = (declaration?.value ?? initializer)?.name;
    if (this.context.dependencies === before && name !== undefined)
      this.items.push({ start, end, syntax, role, name, data: initializer?.initializer, scope: this.context.scope });
    return syntax;
  }

  finish(): Parse {
    const { builder, nodes, items, context } = this;
    return { text: context.scanner.text, builder, nodes, items };
  }

  private keptNode(): NodeSyntax | undefined {
    const { context, builder } = this;
    const { scanner, scope } = context;
    const { start } = scanner;
    const syntax = this.previous?.nodeAt(start);
    if (!syntax?.scope.equals(scope) || !builder.canKeep(syntax.node)) return undefined;
    const { node } = syntax;
    const end = start + syntax.end - syntax.start;
    if (node.extras) {
      scanner.seek(scanner.text.lastIndexOf("@", end - 1));
      node.extras = context.extras("node");
    } else if (!skipWholeNode(scanner, end)) return undefined;
    builder.keep(node);
    syntax.moveTo(start, scope);
    return context.sourceMap.keepNode(syntax);
  }

  private keptItem(role: Declaration["role"]): ItemSyntax | undefined {
    const { context, builder } = this;
    const { scanner, scope } = context;
    const { start } = scanner;
    const item = this.previous?.itemAt(start);
    if (item?.role !== role || !item.scope.equals(scope)) return undefined;
    const { syntax, name, data } = item;
    const shift = start - item.start;
    const end = item.end + shift;
    // Without its comma, the item might go on in a later line.
    if (scanner.text[end] !== ",") return undefined;
    scanner.seek(end);
    const moved = (span: Span): Span => ({ start: span.start + shift, end: span.end + shift });
    return context.sourceMap.addItem({
      start,
      end,
      name: moved(syntax.name),
      type: syntax.type && moved(syntax.type),
      declaration: syntax.declaration && builder.declare(role, name, syntax.declaration.type),
      initializer: data && builder.addInitializer(name, data),
    });
  }
}

/** Moves on to `end`, unless the token there could continue the node, as its attributes, its name or its id. */
function skipWholeNode(scanner: Scanner, end: number): boolean {
  const { start, previousEnd } = scanner;
  scanner.seek(end);
  if (!scanner.at("<") && !scanner.at("@") && !scanner.is("id")) return true;
  scanner.seek(start);
  scanner.previousEnd = previousEnd;
  return false;
}
