// Formatting changes only the white space between tokens, so ids, literals and comments stay as they are written.
// What the printer writes is formatted already.
import { sharedEnds } from "../../formats/shared-ends";
import { INDENT } from "../../formats/text/layout";
import { isTypeWord } from "../../formats/text/type-words";
import type { SourceMap, Span } from "../../formats/text/source-map";
import type { TextEdit } from "../../protocol";
import type { Snapshot } from "../snapshot";
import { isClosing, isOpening, type Token, tokensIn } from "./tokens";

interface Bracket {
  /** The indentation of the line on which the bracket stands. */
  readonly indent: string;
  readonly holds: "dimensions" | "opsets" | "nodes" | "other";
}

/** The offsets at which the grammar, and not the pair of tokens, decides what goes before a token. */
interface Landmarks {
  readonly lineStarts: Set<number>;
  /** These have an empty line before them, or before their comments. */
  readonly functionStarts: Set<number>;
  /** Maps the start of each operator to its end. No spaces may go inside `domain.Operator:overload`. */
  readonly operatorEnds: Map<number, number>;
}

function landmarksOf(text: string, { graphs, functions, allNodes }: SourceMap): Landmarks {
  const lineStarts = new Set<number>();
  for (const [graph, { name, inputs, outputs, locals, body }] of graphs) {
    if (!graph.parent) lineStarts.add(name.start);
    for (const list of [inputs, outputs, locals, body]) {
      if (!list?.items[0]) continue;
      // A list of declarations stays on one line if it has been written so.
      if (list !== body && !text.slice(list.start, list.end).includes("\n")) continue;
      for (const { start } of list.items) lineStarts.add(start);
      lineStarts.add(list.end - 1);
    }
    for (const { start, end } of body.modules) lineStarts.add(start).add(end - 1);
  }
  return {
    lineStarts,
    functionStarts: new Set(Array.from(functions.values(), ({ start }) => start)),
    operatorEnds: new Map(allNodes.map(({ operator }) => [operator.start, operator.end])),
  };
}

class Formatter {
  private readonly landmarks: Landmarks;
  private readonly lineEnd: string;
  private readonly open: Bracket[] = [];
  private indent = "";
  private operatorEnd = 0;
  private opsetsAreNext = false;

  constructor(
    private readonly text: string,
    sourceMap: SourceMap,
  ) {
    this.landmarks = landmarksOf(text, sourceMap);
    this.lineEnd = /\r?\n/.exec(text)?.[0] ?? "\n";
  }

  /** Each stretch between two tokens, and what it should be. */
  *gaps(): Iterable<Span & { readonly wanted: string }> {
    const { text } = this;
    let previous: Token | undefined;
    let start = text.startsWith("\ufeff") ? 1 : 0;
    for (const token of tokensIn(text, { start, end: text.length })) {
      yield { start, end: token.start, wanted: this.before(token, previous, text.slice(start, token.start)) };
      // The two halves of an arrow may have been written apart.
      if (token.text === "=>" && !text.slice(token.start, token.end).includes("#")) yield { ...token, wanted: "=>" };
      this.pass(token, previous);
      [previous, start] = [token, token.end];
    }
    const tail = this.lines(text.slice(start), "", { isFirst: false, blankLine: false });
    yield { start, end: text.length, wanted: tail.trimEnd() + this.lineEnd };
  }

  private before(token: Token, previous: Token | undefined, gap: string): string {
    const { lineStarts, functionStarts } = this.landmarks;
    const blankLine = functionStarts.has(token.start);
    if (previous && !blankLine && !lineStarts.has(token.start) && !gap.includes("\n")) {
      return this.isInsideSymbol(previous, token) ? gap : this.space(previous, token);
    }
    const bracket = this.open.at(-1);
    const inner = bracket ? bracket.indent + INDENT : "";
    // A node's inputs, name or id on a line of their own continue the line above.
    const continues = bracket?.holds === "nodes" && (token.text === "(" || token.text.startsWith("@"));
    this.indent = isClosing(token) ? (bracket?.indent ?? "") : inner + (continues ? INDENT : "");
    return this.lines(gap, inner, { isFirst: !previous, blankLine }) + this.indent;
  }

  /** The comments in `gap` and its line breaks, with no more than one empty line in a row. */
  private lines(gap: string, indent: string, { isFirst, blankLine }: { isFirst: boolean; blankLine: boolean }): string {
    const written = gap.split("\n");
    const lines = isFirst ? [] : [written.shift()?.trimEnd() ?? ""];
    if (blankLine) lines.push("");
    written.forEach((line, index) => {
      const comment = line.trim();
      const followsText = lines.length === 1 || Boolean(lines.at(-1));
      if (comment.includes("#")) lines.push(indent + comment);
      else if (index < written.length - 1 && followsText) lines.push("");
    });
    return lines.map((line) => line + this.lineEnd).join("");
  }

  /** A symbol that is not in quotes, such as `max(2*n, 1)`, has its spaces as part of its name. */
  private isInsideSymbol(previous: Token, token: Token): boolean {
    const depth = this.open.findLastIndex(({ holds }) => holds === "dimensions");
    if (depth < 0) return false;
    return depth < this.open.length - 1 || ![previous, token].some(({ text }) => ",[]".includes(text));
  }

  private space(previous: Token, token: Token): string {
    const holds = this.open.at(-1)?.holds;
    if (token.start < this.operatorEnd || isOpening(previous) || isClosing(token) || previous.text === "@") return "";
    if (previous.text === ",") return holds === "dimensions" ? "" : " ";
    if (previous.text === "=") return " ";
    if (previous.text === ".") return "";
    switch (token.text) {
      case ",":
      case ";":
      case ".":
        return "";
      case ":":
        return holds === "opsets" ? " " : "";
      case "(":
      case "[":
        return isTypeWord(previous.text) ? "" : " ";
      case "@":
        // A node's name stands a little apart from its call.
        return "  ";
      default:
        return " ";
    }
  }

  private pass(token: Token, previous: Token | undefined): void {
    this.operatorEnd = this.landmarks.operatorEnds.get(token.start) ?? this.operatorEnd;
    if (isClosing(token)) this.open.pop();
    else if (isOpening(token)) {
      const word = previous?.text ?? "";
      const isShape = token.text === "[" && (isTypeWord(word) || word === "sparse");
      const holds = isShape ? "dimensions" : this.opsetsAreNext ? "opsets" : token.text === "{" ? "nodes" : "other";
      this.open.push({ indent: this.indent, holds });
    }
    this.opsetsAreNext = token.text === ":" && previous?.text === "opset_import";
  }
}

/** Text with syntax errors is left alone, since its brackets cannot be trusted. */
export function formattingEdits(snapshot: Snapshot, within: Span): TextEdit[] {
  if (snapshot.hasSyntaxErrors) return [];
  const { text } = snapshot.parsed;
  const edits: TextEdit[] = [];
  for (const gap of new Formatter(text, snapshot.sourceMap).gaps()) {
    if (text.slice(gap.start, gap.end) === gap.wanted) continue;
    const change = narrowed(text, gap, gap.wanted);
    if (change.start < within.start || change.end > within.end) continue;
    edits.push({ range: snapshot.rangeOf(change), newText: change.newText });
  }
  return edits;
}

/** Leaves out what both have at either end, but never splits a CRLF. */
function narrowed(text: string, { start, end }: Span, wanted: string): Span & { newText: string } {
  let { head, tail } = sharedEnds(text.slice(start, end), wanted);
  if (head > 0 && wanted[head - 1] === "\r") head--;
  if (tail > 0 && text[end - tail] === "\n") tail--;
  return { start: start + head, end: end - tail, newText: wanted.slice(head, wanted.length - tail) };
}
