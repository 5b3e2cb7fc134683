import type { Attribute } from "../../ir/attribute";
import { UserError } from "../../ir/errors";
import type { DataFolder } from "../files/data-folder";
import { fullNames, type ModuleScope } from "./module-scope";
import type { AttributeSyntax } from "./node-syntax";
import { Abandoned, MAX_SYNTAX_ERRORS, type TextProblem } from "./problems";
import type { ExtrasKind, IdResolver } from "./references";
import { Scanner } from "./scanner";
import { SourceMap, type Span } from "./source-map";

export interface ParseOptions {
  /** Absent in the view of a binary model, whose saves move data, so that a typed offset would go stale. */
  readonly folder: DataFolder | undefined;
  readonly ids?: IdResolver | undefined;
}

/** A node's attributes, and their spans from the list's `<`. */
export interface AttributeList {
  readonly attributes: readonly Attribute[];
  readonly spans: readonly AttributeSyntax[];
}

/** What all parts of the parser share: the tokens, the results so far, and the way to go on after an error. */
export class ParseContext {
  readonly scanner: Scanner;
  readonly sourceMap = new SourceMap();
  readonly problems: TextProblem[] = [];
  /** The short lists of attributes so far, by their text. Exports repeat a few of them thousands of times. */
  readonly attributeLists = new Map<string, AttributeList>();
  /** That of the innermost open module. A subgraph starts in the module of its node. */
  scope: ModuleScope = fullNames;
  /** How often the text has referred to something in a file, which may change while the text stays. */
  lookups = 0;
  private syntaxErrors = 0;
  private lastErrorAt = -1;

  constructor(
    text: string,
    readonly options: ParseOptions,
  ) {
    this.scanner = new Scanner(text);
  }

  /** Grows with each problem, and with each look at a file. What is parsed while it stays follows from its text. */
  get dependencies(): number {
    return this.lookups + this.problems.length;
  }

  report(code: TextProblem["code"], message: string, { start, end }: Span): void {
    this.problems.push({ code, message, start, end });
  }

  /** The full name of the value that the present token stands for. */
  valueName(what: string): string {
    return this.atWord ? this.scope.valueName(this.scanner.take()) : this.scanner.string(what);
  }

  nodeName(what: string): string {
    return this.atWord ? this.scope.nodeName(this.scanner.take()) : this.scanner.string(what);
  }

  private get atWord(): boolean {
    return this.scanner.is("identifier") || this.scanner.is("path");
  }

  /** Records what was caught, if it is a syntax error. */
  recordError(error: unknown): TextProblem {
    if (!(error instanceof Abandoned)) throw error;
    const { problem } = error;
    // The enclosing items fail at the same place, and have nothing to add.
    if (problem.start !== this.lastErrorAt && this.syntaxErrors++ < MAX_SYNTAX_ERRORS) this.problems.push(problem);
    this.lastErrorAt = problem.start;
    return problem;
  }

  /**
   * Records what was caught, and moves past the item that began at `start`: to the next line, or to one of `stops`,
   * outside the brackets that the item opened. Here a string ends with its line, so one stray quote spoils one item.
   */
  recover(error: unknown, start: number, stops: string, brackets = "{}"): void {
    const problem = this.recordError(error);
    const { scanner } = this;
    if (this.syntaxErrors >= MAX_SYNTAX_ERRORS) return scanner.seek(scanner.text.length);
    const tokens = /"(?:[^"\\\n]|\\.)*"?|#.*|[^]/g;
    tokens.lastIndex = start;
    const errorAt = scanner.text.slice(start, problem.start).includes("\n") ? start : problem.start;
    let depth = 0;
    for (let match = tokens.exec(scanner.text); match; match = tokens.exec(scanner.text)) {
      const [token] = match;
      const pastError = match.index >= errorAt;
      if (depth === 0 && pastError && (token === "\n" || stops.includes(token))) return scanner.seek(match.index);
      const bracket = token.length === 1 ? brackets.indexOf(token) : -1;
      if (bracket >= 0) depth = Math.max(0, depth + (bracket % 2 === 0 ? 1 : -1));
      // Only braces span lines, so a bracket that was left open does not swallow the items below.
      if (token === "\n" && brackets !== "{}" && pastError) return scanner.seek(match.index);
    }
    scanner.seek(scanner.text.length);
  }

  /** Looks up the present token. If that fails, it is reported, and parsing goes on. */
  resolve<T>(look: (ids: IdResolver, id: string) => T): T | undefined {
    const { span } = this.scanner;
    const token = this.scanner.take();
    this.lookups++;
    try {
      if (this.options.ids) return look(this.options.ids, token.slice(1));
      throw new UserError(
        "Ids belong to the view of a binary model, and mean nothing in a text file. " +
          'To get a model as text, use "graphwright convert model.onnx model.onnxtxt".',
      );
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      this.report("broken-reference", error.message, span);
      return undefined;
    }
  }

  /** The fields behind the id that follows an item, if one does. */
  extras(kind: ExtrasKind): Uint8Array | undefined {
    return this.scanner.is("id") ? this.resolve((ids, id) => ids.extras(id, kind)) : undefined;
  }

  /** Items with commas between them, up to and including `close`. */
  separated<T>(close: string, parseItem: () => T): T[] {
    const { scanner } = this;
    const items: T[] = [];
    if (scanner.accept(close)) return items;
    do items.push(parseItem());
    while (scanner.accept(","));
    if (!scanner.accept(close)) scanner.expected(`\`,\` or \`${close}\``);
    // An array that grew by pushing has room for 17 items or more, and most of these live as long as the snapshot.
    return items.slice();
  }
}
