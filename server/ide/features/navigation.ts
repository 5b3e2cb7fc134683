import { type DocumentHighlight, DocumentHighlightKind, type Location } from "vscode-languageserver-types";
import { type Occurrence, occurrencesOf, whatIsAt } from "../occurrences";
import type { Snapshot } from "../snapshot";

/** Every occurrence of what is named at `offset`, in the order of the text. */
function namesakesAt(snapshot: Snapshot, offset: number): Occurrence[] {
  const { name } = whatIsAt(snapshot, offset);
  const found = name ? occurrencesOf(snapshot, name) : [];
  // Nothing declares a symbol, so its first mention stands for that. Inputs come first in the text.
  return name?.kind === "symbol" ? found.map((each, index) => ({ ...each, isDefinition: index === 0 })) : found;
}

function locationOf(snapshot: Snapshot, { span }: Occurrence): Location {
  return { uri: snapshot.state.uri, range: snapshot.rangeOf(span) };
}

/** An input that has an initializer is defined in two places. */
export function definitionsAt(snapshot: Snapshot, offset: number): Location[] {
  return namesakesAt(snapshot, offset)
    .filter(({ isDefinition }) => isDefinition)
    .map((each) => locationOf(snapshot, each));
}

export function referencesAt(snapshot: Snapshot, offset: number, includeDefinitions: boolean): Location[] {
  return namesakesAt(snapshot, offset)
    .filter(({ isDefinition }) => includeDefinitions || !isDefinition)
    .map((each) => locationOf(snapshot, each));
}

export function highlightsAt(snapshot: Snapshot, offset: number): DocumentHighlight[] {
  return namesakesAt(snapshot, offset).map(({ span, isDefinition }) => ({
    range: snapshot.rangeOf(span),
    kind: isDefinition ? DocumentHighlightKind.Write : DocumentHighlightKind.Read,
  }));
}
