import type { Attribute } from "../../ir/attribute";
import { GraphBuilder } from "../../ir/graph-builder";
import { LocalFunction, Model, type OpsetImport } from "../../ir/model";
import { listed, quoted } from "../../ir/wording";
import type { ProtoForm } from "../format";
import { TOO_MANY_NODES } from "../limits";
import { type Exporter, exporters, VIEW_VERSION } from "./exporters";
import { ModuleScope } from "./module-scope";
import { hasTooManyNodes } from "./node-limit";
import { parseAttribute } from "./parse-attribute";
import type { ParseCache, Reuse } from "./parse-cache";
import { ParseContext, type ParseOptions } from "./parse-context";
import { GraphParser } from "./parse-graph";
import { parseEntries, parseInteger, parseSafeInteger } from "./parse-literals";
import type { TextProblem } from "./problems";
import type { Scanner } from "./scanner";
import type { HeaderSyntax, SourceMap, Span } from "./source-map";

/** What a JSON or textproto file has beyond a model in ONNX's text syntax. */
export interface ProtoSource {
  readonly form: ProtoForm;
  /** The same fields as a binary model. */
  readonly bytes: Uint8Array;
  readonly hasComments: boolean;
}

export interface ParsedText {
  readonly text: string;
  /** With problems, as much of the model as could be read. */
  readonly model: Model;
  readonly sourceMap: SourceMap;
  readonly problems: readonly TextProblem[];
  /** Present in a view that has modules and short names. */
  readonly exporter?: Exporter | undefined;
  /** Present if the text is JSON or textproto, and not ONNX's own syntax. */
  readonly proto?: ProtoSource;
}

/** Never throws on bad text. */
export function parseModel(source: string, options: ParseOptions, cache?: ParseCache): ParsedText {
  const context = new ParseContext(withLineFeeds(source), options);
  return cache ? cache.parse(context, (reuse) => readModel(context, reuse)) : readModel(context);
}

function readModel(context: ParseContext, reuse?: Reuse): ParsedText {
  const { scanner, sourceMap, problems } = context;
  const { text } = scanner;
  const main = new GraphParser(context, reuse?.builder, false, reuse);
  const model = new Model(main.builder.graph);
  try {
    if (scanner.is("end")) scanner.fail("The text is empty, and a model needs a graph.");
    if (hasTooManyNodes(text)) scanner.fail(`The model ${TOO_MANY_NODES}`);
    if (atDirective(scanner, "base")) parseBase(context);
    if (scanner.at("@")) parseViewLine(context);
    const { span } = scanner;
    sourceMap.header = parseModelHeader(context, model);
    main.graph();
    if (problems.length === 0 && (model.irVersion === 0 || (model.irVersion >= 3 && model.opsets.length === 0))) {
      const example = '<ir_version: 10, opset_import: ["" : 21]>';
      context.report(
        "syntax-error",
        `A model starts with its IR version and operator sets, as in \`${example}\`.`,
        span,
      );
    }
    while (!scanner.is("end")) parseFunction(context, model);
  } catch (error) {
    context.recordError(error);
  }
  return { text, model, sourceMap, problems, exporter: context.scope.exporter };
}

/** Where lines end in LF or CRLF, a lone CR is a character of some string. Replacing it keeps the offsets. */
export function withLineFeeds(source: string): string {
  return /^[^\r\n]*\r(?!\n)/.test(source) ? source.replace(/\r(?!\n)/g, "\n") : source;
}

function atDirective(scanner: Scanner, word: string): boolean {
  return scanner.at("@") && scanner.lookAhead(() => scanner.accept("@") && scanner.atWord(word));
}

function takeDirective(scanner: Scanner, word: string): void {
  if (!atDirective(scanner, word)) scanner.expected(`\`@${word}\``);
  scanner.advance();
  scanner.advance();
}

/** `@view 2  @exporter torchscript`. A view of version 1 has no such line. */
function parseViewLine(context: ParseContext): void {
  const { scanner } = context;
  const { start } = scanner;
  takeDirective(scanner, "view");
  if (parseSafeInteger(scanner, "the view's version") !== VIEW_VERSION)
    scanner.fail("This text was made by another version of Graphwright.", scanner.spanFrom(start));
  takeDirective(scanner, "exporter");
  const exporter = exporters.find(({ name }) => scanner.atWord(name));
  if (!exporter) scanner.expected(`one of ${exporters.map(({ name }) => name).join(", ")}`);
  scanner.advance();
  context.scope = new ModuleScope(exporter);
}

function parseBase(context: ParseContext): void {
  const { scanner } = context;
  takeDirective(scanner, "base");
  if (!scanner.is("string")) scanner.expected("the name of the base, in quotes");
  context.resolve((ids, rest) => ids.useBase(rest.slice(0, -1)));
}

type HeaderFields = Record<string, () => unknown>;

/** `<key: value, ...>`, where `fields` reads the value of each key that is allowed. */
export function parseHeader(context: ParseContext, fields: HeaderFields): HeaderSyntax | undefined {
  const { scanner } = context;
  const headerStart = scanner.start;
  if (!scanner.accept("<")) return undefined;
  const values = new Map<string, Span>();
  context.separated(">", () => {
    const keySpan = scanner.span;
    try {
      const key = scanner.name("a key such as `opset_import`");
      if (!Object.hasOwn(fields, key)) {
        scanner.fail(`${quoted(key)} is no key here. The keys are ${listed(Object.keys(fields), 8)}.`, keySpan);
      }
      scanner.expect(":", "after the key");
      const { start } = scanner;
      fields[key]?.();
      values.set(key, scanner.spanFrom(start));
    } catch (error) {
      context.recover(error, keySpan.start, ",>", "[]");
    }
  });
  return { ...scanner.spanFrom(headerStart), values };
}

function parseModelHeader(context: ParseContext, model: Model): HeaderSyntax | undefined {
  const { scanner } = context;
  const text = (): string => scanner.string("a string in quotes");
  const header = parseHeader(context, {
    ir_version: () => (model.irVersion = parseSafeInteger(scanner, "a version number")),
    opset_import: () => (model.opsets = parseOpsets(context)),
    producer_name: () => (model.producerName = text()),
    producer_version: () => (model.producerVersion = text()),
    domain: () => (model.domain = text()),
    model_version: () => (model.modelVersion = parseInteger(scanner, "a version number")),
    doc_string: () => (model.docString = text()),
    metadata_props: () => (model.metadata = parseEntries(context)),
  });
  model.extras = context.extras("model");
  return header;
}

export function parseOpsets(context: ParseContext): OpsetImport[] {
  const { scanner } = context;
  scanner.expect("[");
  return context.separated("]", () => {
    const domain = scanner.string('a domain in quotes, such as ""');
    scanner.expect(":", "after the domain");
    return { domain, version: parseSafeInteger(scanner, "a version number"), extras: context.extras("opset") };
  });
}

/** `furtherKeys` are those that its header may have besides ONNX's. */
export function parseFunction(
  context: ParseContext,
  model: Model,
  furtherKeys?: (fn: LocalFunction) => HeaderFields,
): void {
  const { scanner } = context;
  const { start } = scanner;
  const body = new GraphParser(context, new GraphBuilder(), true);
  const fn = new LocalFunction(body.builder.graph);
  const text = (): string => scanner.string("a string in quotes");
  const header = parseHeader(context, {
    domain: () => (fn.domain = text()),
    overload: () => (fn.overload = text()),
    opset_import: () => (fn.opsets = parseOpsets(context)),
    doc_string: () => (fn.docString = text()),
    ...furtherKeys?.(fn),
  });
  fn.extras = context.extras("function");
  const name = scanner.span;
  fn.opType = scanner.name("a function, or the end of the text");
  model.linkFunction(fn);

  const names: string[] = [];
  const defaults: Attribute[] = [];
  if (scanner.accept("<")) {
    context.separated(">", () => {
      const attribute = scanner.name("an attribute's name");
      if (scanner.at(":") || scanner.at("=")) defaults.push(parseAttribute(context, attribute, body.subgraph));
      else names.push(attribute);
    });
  }
  fn.attributeNames = names;
  fn.attributeDefaults = defaults;
  body.afterName(name);
  context.sourceMap.functions.set(fn, { ...scanner.spanFrom(start), name, header });
}
