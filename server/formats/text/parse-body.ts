import { MAX_NESTING } from "../../ir/graph-builder";
import { grouped } from "../../ir/wording";
import { LONGEST_MODULE_PATH, ModuleScope } from "./module-scope";
import type { NodeSyntax } from "./node-syntax";
import type { ParseContext } from "./parse-context";
import type { BodySyntax, ModuleSyntax } from "./source-map";

/** A graph's nodes between their braces. In a view, `module "path" { … }` blocks may group them. */
export function parseBody(context: ParseContext, nextNode: () => NodeSyntax): BodySyntax {
  const { scanner, scope } = context;
  const { start } = scanner;
  const items: NodeSyntax[] = [];
  const modules: ModuleSyntax[] = [];
  const open: Omit<ModuleSyntax, "end">[] = [];
  scanner.expect("{", "and the graph's nodes");
  while (!scanner.is("end") && !atWhere(context)) {
    if (scanner.at("}")) {
      const module = open.pop();
      if (!module) break;
      scanner.advance();
      modules.push({ ...module, end: scanner.previousEnd });
      context.scope = module.outer;
    } else if (atModule(context)) open.push(...openModule(context, open.length));
    else items.push(nextNode());
  }
  context.scope = scope;
  try {
    scanner.expect("}", modules.length + open.length > 0 ? "to close a module or the graph" : "to close the graph");
  } catch (error) {
    context.recordError(error);
  }
  return { ...scanner.spanFrom(start), items, modules, scope };
}

/** Neither word is reserved: a value may have either name, and is then followed by `=` or a comma. */
function atKeyword({ scanner, scope }: ParseContext, word: string, isNext: () => boolean): boolean {
  if (!scope.exporter || !scanner.atWord(word)) return false;
  return scanner.lookAhead(() => {
    scanner.advance();
    return isNext();
  });
}

export function atWhere(context: ParseContext): boolean {
  return atKeyword(context, "where", () => context.scanner.at("<"));
}

function atModule(context: ParseContext): boolean {
  return atKeyword(context, "module", () => !context.scanner.at("=") && !context.scanner.at(","));
}

/** After an error in its first line, the module still opens if that line has a brace, so that the others match up. */
function openModule(context: ParseContext, depth: number): Omit<ModuleSyntax, "end">[] {
  const { scanner, scope: outer } = context;
  const { start } = scanner;
  scanner.advance();
  const name = scanner.span;
  try {
    // The formatter indents each level, so the text would grow with the square of the depth.
    if (depth === MAX_NESTING) scanner.fail(`Modules nest more than ${MAX_NESTING} deep here.`);
    const path = scanner.string("the module's path in quotes");
    if (path.length >= LONGEST_MODULE_PATH)
      scanner.fail(`A module's path may have ${grouped(LONGEST_MODULE_PATH - 1)} characters.`, name);
    scanner.expect("{", "and the module's nodes");
    context.scope = new ModuleScope(outer.exporter, path);
  } catch (error) {
    context.recordError(error);
    const lineEnd = scanner.text.indexOf("\n", start);
    const line = scanner.text.slice(start, lineEnd < 0 ? undefined : lineEnd);
    scanner.seek(start + line.length);
    if (!line.includes("{")) return [];
  }
  return [{ start, name, bodyStart: scanner.previousEnd, scope: context.scope, outer }];
}
