import { TextDocumentContentChangeEvent } from "vscode-languageserver/node";
import { type Position, TextDocument, type TextEdit } from "vscode-languageserver-textdocument";

/**
 * As `TextDocument.update`, which copies the whole text for each change. An editor reports the edits of an action from
 * the last to the first, and there may be one for each line, so such a list is applied in one go.
 */
export function updateDocument(
  document: TextDocument,
  changes: TextDocumentContentChangeEvent[],
  version: number,
): TextDocument {
  const edits = changes
    .filter((change) => TextDocumentContentChangeEvent.isIncremental(change))
    .map(({ range, text }): TextEdit => ({ range, newText: text }))
    .reverse();
  const isBatch = edits.length > 1 && edits.length === changes.length && areInOrder(edits);
  return TextDocument.update(
    document,
    isBatch ? [{ text: TextDocument.applyEdits(document, edits) }] : changes,
    version,
  );
}

function areInOrder(edits: readonly TextEdit[]): boolean {
  const positions = edits.flatMap(({ range }) => [range.start, range.end]);
  return positions.every((position, index) => !isBefore(position, positions[index - 1] ?? position));
}

function isBefore(a: Position, b: Position): boolean {
  return a.line < b.line || (a.line === b.line && a.character < b.character);
}
