import { type LocalFunction, Model } from "../../ir/model";
import { canonicalDomain } from "../../ir/node";
import { ParseContext } from "./parse-context";
import { parseSafeInteger } from "./parse-literals";
import { type ParsedText, parseFunction, parseHeader, parseOpsets, withLineFeeds } from "./parse-model";

export const RULES_VERSION = 1;
/** The functions are held by a model with an empty graph, so that analyses and the editor's features work on them. */
const HOLDER_IR_VERSION = 10;
const EXAMPLE_HEADER = `<rules_version: ${RULES_VERSION}, opset_import: ["" : 21]>`;

export interface ParsedRules extends ParsedText {
  /** For each function that declares itself an approximation, the least accuracy that it must keep, in dB. */
  readonly minSqnrs: ReadonlyMap<LocalFunction, number>;
}

/** A rules file is a header, and then functions in ONNX's syntax. This never throws on bad text. */
export function parseRules(source: string): ParsedRules {
  const text = withLineFeeds(source);
  const context = new ParseContext(text, { folder: undefined });
  const { scanner, sourceMap, problems } = context;
  const model = Object.assign(new Model(), { irVersion: HOLDER_IR_VERSION });
  model.graph.name = "rules";
  const minSqnrs = new Map<LocalFunction, number>();
  try {
    requireVersion(context);
    sourceMap.header = parseHeader(context, {
      rules_version: () => scanner.advance(),
      opset_import: () => (model.opsets = parseOpsets(context)),
    });
    while (!scanner.is("end")) {
      parseFunction(context, model, (fn) => ({
        min_sqnr: () => minSqnrs.set(fn, parseSafeInteger(scanner, "a whole number of dB")),
      }));
    }
  } catch (error) {
    context.recordError(error);
  }
  for (const fn of model.functions) {
    const own = new Set(fn.opsets.map(({ domain }) => canonicalDomain(domain)));
    fn.opsets = [...model.opsets.filter(({ domain }) => !own.has(canonicalDomain(domain))), ...fn.opsets];
  }
  return { text, model, sourceMap, problems, minSqnrs };
}

/** The version comes first, since the rest of a newer file may be anything. */
function requireVersion({ scanner }: ParseContext): void {
  const { start } = scanner;
  if (!(scanner.accept("<") && scanner.atWord("rules_version"))) {
    scanner.fail(`A rules file starts with its version and operator sets, as in \`${EXAMPLE_HEADER}\`.`);
  }
  scanner.advance();
  scanner.expect(":", "after the key");
  const { span } = scanner;
  if (parseSafeInteger(scanner, "a version number") !== RULES_VERSION) {
    scanner.fail(`This Graphwright reads rules of version ${RULES_VERSION}.`, span);
  }
  scanner.seek(start);
}
