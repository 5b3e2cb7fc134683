import { quoted } from "../../ir/wording";
import { Abandoned, type TextProblem } from "./problems";
import type { Span } from "./span";

export type TokenKind = "identifier" | "string" | "number" | "path" | "id" | "symbol" | "end";

const NUMBER = /-?(\d+\.?\d*([eE][+-]?\d+)?|[a-zA-Z]+)/y;
const ID = /@[a-z0-9]+\.[a-z0-9]+/y;
/**
 * `/a/b`, `../a`, `a.0/b` and `.weight`. A path may end in a slash while it is being typed. None starts after a dot, so
 * a long dotted name is searched for a slash only once.
 */
const PATH = /(?:\.\.?|(?<!\.)[A-Za-z_][\w.]*)?(?:\/[\w.]*)+|(?<![\w".])\.\w[\w.]*/y;
/** From its second version on, a view says so at its start. Only comments and `@base` can come before. */
const VIEW_LINE = /(?:\s|#.*\n|#.*\r\n|@base +"\w*")*@view\b/y;
const ESCAPE = /\\u\{([0-9a-fA-F]{1,4})\}|\\([^])|\r\n/g;

const isDigit = (code: number): boolean => code >= 48 && code <= 57;
const isLetter = (code: number): boolean => ((code | 32) >= 97 && (code | 32) <= 122) || code === 95;

export function isPath(word: string): boolean {
  PATH.lastIndex = 0;
  return PATH.test(word) && PATH.lastIndex === word.length;
}

/** Whether the text is a view that has modules and short names. */
export function hasViewLine(text: string): boolean {
  VIEW_LINE.lastIndex = 0;
  return VIEW_LINE.test(text);
}

/** Reads one token ahead. It makes no object for a token, because a large model has millions. */
export class Scanner {
  kind: TokenKind = "end";
  start = 0;
  end = 0;
  /** Where the token before this one ended. */
  previousEnd = 0;
  /** V8 makes a slice a view of the whole text, which it keeps alive. With this, the words that are taken are copies. */
  copiesWords = false;
  private closed = true;
  private readonly readsPaths: boolean;
  private readonly words = new Map<string, string>();

  constructor(readonly text: string) {
    this.readsPaths = hasViewLine(text);
    this.advance();
  }

  get span(): Span {
    return { start: this.start, end: this.end };
  }

  get source(): string {
    return this.slice(this.start, this.end);
  }

  slice(start: number, end: number): string {
    const word = this.text.slice(start, end);
    return this.copiesWords ? ` ${word}`.slice(1) : word;
  }

  /** From `start` to the end of the last token taken. */
  spanFrom(start: number): Span {
    return { start, end: Math.max(start, this.previousEnd) };
  }

  is(kind: TokenKind): boolean {
    return this.kind === kind;
  }

  at(symbol: string): boolean {
    return this.kind === "symbol" && this.text[this.start] === symbol;
  }

  atWord(word: string): boolean {
    return (
      this.kind === "identifier" && this.end - this.start === word.length && this.text.startsWith(word, this.start)
    );
  }

  get atName(): boolean {
    return this.kind === "identifier" || this.kind === "string" || this.kind === "path";
  }

  /** Whether a line ends between the previous token and this one. */
  get startsLine(): boolean {
    return this.text.slice(this.previousEnd, this.start).includes("\n");
  }

  accept(symbol: string): boolean {
    if (!this.at(symbol)) return false;
    this.advance();
    return true;
  }

  expect(symbol: string, purpose = ""): void {
    if (!this.accept(symbol)) this.expected(`\`${symbol}\`${purpose && ` ${purpose}`}`);
  }

  /** Takes the token and gives its text. */
  take(): string {
    const { source } = this;
    this.advance();
    return source;
  }

  /** One copy of a word that recurs, such as an operator, which makes looking it up and comparing it quicker. */
  shared(word: string): string {
    const known = this.words.get(word);
    if (known === undefined) this.words.set(word, word);
    return known ?? word;
  }

  /** An identifier, or any text in quotes. */
  name(what: string): string {
    return this.kind === "identifier" ? this.take() : this.string(what);
  }

  string(what: string): string {
    if (this.kind !== "string") this.expected(what);
    if (!this.closed) this.fail("This string has no closing quote.", { start: this.start, end: this.start + 1 });
    const inner = this.slice(this.start + 1, this.end - 1);
    this.advance();
    if (!inner.includes("\\") && !inner.includes("\r")) return inner;
    // A line break inside a string means the same whichever line ending the file was saved with.
    return inner.replace(ESCAPE, (_, hex?: string, plain?: string) =>
      hex === undefined ? (plain ?? "\n") : String.fromCharCode(parseInt(hex, 16)),
    );
  }

  expected(what: string): never {
    const found = this.kind === "end" ? "the text ends" : `found ${quoted(this.source.slice(0, 40))}`;
    // What is missing at the end of a line is that line's fault, and not the next one's.
    const missing = this.previousEnd > 0 && (this.kind === "end" || this.startsLine);
    const span = missing ? { start: this.previousEnd - 1, end: this.previousEnd } : this.span;
    return this.fail(`Expected ${what}, but ${found}.`, span);
  }

  fail(message: string, span = this.span, code: TextProblem["code"] = "syntax-error"): never {
    // eslint-disable-next-line @typescript-eslint/only-throw-error
    throw new Abandoned({ code, message, start: span.start, end: span.end });
  }

  /** Runs `look` and then returns to the present token. */
  lookAhead<T>(look: () => T): T {
    const { start, previousEnd } = this;
    const result = look();
    this.seek(start);
    this.previousEnd = previousEnd;
    return result;
  }

  seek(offset: number): void {
    this.end = offset;
    this.advance();
  }

  advance(): void {
    const { text } = this;
    let position = (this.previousEnd = this.end);
    let code = text.charCodeAt(position);
    while (code <= 32 || code === 35 || code === 0xfeff) {
      const lineEnd = code === 35 ? text.indexOf("\n", position) : position + 1;
      position = lineEnd < 0 ? text.length : lineEnd;
      code = text.charCodeAt(position);
    }
    this.start = position;
    if (position >= text.length) this.found("end", text.length);
    else if (isLetter(code)) {
      do code = text.charCodeAt(++position);
      while (isLetter(code) || isDigit(code));
      if (this.atPath(code)) this.found("path", PATH.lastIndex);
      else this.found("identifier", position);
    } else if (code === 34) this.scanString();
    else if (this.atPath(code)) this.found("path", PATH.lastIndex);
    else if ((isDigit(code) || code === 45) && this.matches(NUMBER)) this.found("number", NUMBER.lastIndex);
    else if (code === 64 && this.matches(ID)) this.found("id", ID.lastIndex);
    else this.found("symbol", position + ((text.codePointAt(position) ?? 0) > 0xffff ? 2 : 1));
  }

  /** `code` is the token's first character that no identifier has. */
  private atPath(code: number): boolean {
    return (code === 46 || code === 47) && this.readsPaths && this.matches(PATH);
  }

  private scanString(): void {
    const { text } = this;
    let quote = text.indexOf('"', this.start + 1);
    while (quote >= 0 && isEscaped(text, quote)) quote = text.indexOf('"', quote + 1);
    this.closed = quote >= 0;
    this.found("string", this.closed ? quote + 1 : text.length);
  }

  private matches(pattern: RegExp): boolean {
    pattern.lastIndex = this.start;
    return pattern.test(this.text);
  }

  private found(kind: TokenKind, end: number): void {
    this.kind = kind;
    this.end = end;
  }
}

function isEscaped(text: string, position: number): boolean {
  let backslashes = 0;
  while (text.charCodeAt(position - 1 - backslashes) === 92) backslashes++;
  return backslashes % 2 === 1;
}
