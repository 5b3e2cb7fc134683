import { type Range, SymbolKind } from "vscode-languageserver-types";
import type { Span } from "../../formats/text/source-map";
import { operatorName } from "../../ir/node";
import { printable } from "../../ir/wording";
import type { Snapshot } from "../snapshot";

const MAX_MATCHES = 500;

export interface SymbolMatch {
  readonly name: string;
  readonly containerName: string;
  readonly kind: SymbolKind;
  readonly range: Range;
}

/**
 * The nodes, values and weights whose full names hold `query`, and the nodes of that operator, exact matches first.
 * Unlike the outline, it reaches every node of a model of any size.
 */
export function symbolsMatching(snapshot: Snapshot, query: string): SymbolMatch[] {
  // A runtime's log has names in quotes.
  const wanted = query
    .trim()
    .replace(/^(['"])(.*)\1$/, "$2")
    .toLowerCase();
  const [exact, partial]: [SymbolMatch[], SymbolMatch[]] = [[], []];
  const add = (name: string, containerName: string, kind: SymbolKind, span: Span): boolean => {
    const folded = name.toLowerCase();
    if (name === "" || !folded.includes(wanted)) return false;
    const list = folded === wanted ? exact : partial;
    if (list.length < MAX_MATCHES) {
      list.push({
        name: printable(name),
        containerName: printable(containerName),
        kind,
        range: snapshot.rangeOf(span),
      });
    }
    return true;
  };
  const { allNodes, initializers, declarations } = snapshot.sourceMap;
  for (const syntax of allNodes) {
    const { node } = syntax;
    const operator = operatorName(node);
    // The editor filters by the name once more, so a symbol has the name that matched.
    const names = [node.name, ...node.outputs.map((output) => output?.name ?? ""), `${operator} ${node.label}`];
    names.some((name) => add(name, operator, SymbolKind.Field, syntax.operator));
  }
  for (const [{ role, value }, { name }] of declarations) {
    if (role === "input" && !value.initializer) add(value.name, "input", SymbolKind.Variable, name);
  }
  for (const [value, { name }] of initializers) add(value.name, "initializer", SymbolKind.Constant, name);
  return [...exact, ...partial].slice(0, MAX_MATCHES);
}
