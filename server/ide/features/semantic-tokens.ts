import type { SemanticTokens } from "vscode-languageserver-types";
import { constantAttribute, isFeedable } from "../../analysis/literals";
import type { Span } from "../../formats/text/source-map";
import { type Occurrence, occurrencesIn } from "../occurrences";
import type { Snapshot } from "../snapshot";
import { tokenModifiers, tokenTypes } from "./token-legend";

type Modifier = (typeof tokenModifiers)[number];
type Style = readonly [type: (typeof tokenTypes)[number], modifier?: Modifier];

function styleOf({ model }: Snapshot, name: Occurrence): Style {
  switch (name.kind) {
    case "value": {
      const { value } = name;
      if (isFeedable(model, value)) return ["parameter"];
      if (value.isOutput) return ["variable", "output"];
      return (value.initializer ?? constantAttribute(value)) ? ["variable", "readonly"] : ["variable"];
    }
    case "operator":
      return ["function", "defaultLibrary"];
    case "function":
      return ["function"];
    case "symbol":
      return ["typeParameter"];
    default:
      return ["property"];
  }
}

function bitOf(modifier: Modifier | undefined): number {
  return modifier ? 1 << tokenModifiers.indexOf(modifier) : 0;
}

/** In LSP's encoding: five numbers for each token, with its position relative to the one before. */
export function semanticTokensIn(snapshot: Snapshot, span: Span): SemanticTokens {
  const data: number[] = [];
  let previous = { line: 0, character: 0 };
  for (const name of occurrencesIn(snapshot, span)) {
    const { start, end } = snapshot.rangeOf(name.span);
    if (start.line !== end.line) continue;
    const [type, modifier] = styleOf(snapshot, name);
    const lines = start.line - previous.line;
    data.push(
      lines,
      start.character - (lines === 0 ? previous.character : 0),
      end.character - start.character,
      tokenTypes.indexOf(type),
      bitOf(modifier) | (name.isDefinition ? bitOf("declaration") : 0),
    );
    previous = start;
  }
  return { data };
}
