import type { Span } from "../formats/text/source-map";
import { completionsAt } from "../ide/features/completion";
import { foldingRangesOf } from "../ide/features/folding";
import { formattingEdits } from "../ide/features/formatting";
import { inlayHintsIn } from "../ide/features/inlay-hints";
import { definitionsAt, highlightsAt, referencesAt } from "../ide/features/navigation";
import { outlineOf } from "../ide/features/outline";
import { prepareRename, renameAt } from "../ide/features/rename";
import { semanticTokensIn } from "../ide/features/semantic-tokens";
import { signatureHelpAt } from "../ide/features/signature-help";
import { summaryOf } from "../ide/features/summary";
import { hoverAt } from "../ide/hover";
import type { Snapshot } from "../ide/snapshot";
import type { Position, Range } from "../messages";
import { current } from "./open-document";

function atPosition<Rest extends unknown[], Result>(
  feature: (snapshot: Snapshot, offset: number, ...rest: Rest) => Result,
): (position: Position, ...rest: Rest) => Result {
  return (position, ...rest) => feature(current().snapshot, current().snapshot.offsetAt(position), ...rest);
}

/** No range means the whole text. */
function inRange<Result>(feature: (snapshot: Snapshot, span: Span) => Result): (range?: Range) => Result {
  return (range) => {
    const { snapshot } = current();
    return feature(snapshot, range ? snapshot.spanOf(range) : { start: 0, end: snapshot.parsed.text.length });
  };
}

/** The worker's half of `language-features`. */
export const featureApi = {
  hover: atPosition((snapshot, offset) => hoverAt(snapshot, current().findings, offset, current().inspection.remarks)),
  definitions: atPosition(definitionsAt),
  references: atPosition(referencesAt),
  highlights: atPosition(highlightsAt),
  prepareRename: atPosition(prepareRename),
  rename: atPosition(renameAt),
  completions: atPosition(completionsAt),
  signatureHelp: atPosition(signatureHelpAt),
  inlayHints: inRange(inlayHintsIn),
  semanticTokens: inRange(semanticTokensIn),
  formatting: inRange(formattingEdits),
  outline: () => outlineOf(current().snapshot),
  foldingRanges: () => foldingRangesOf(current().snapshot),
  summary: () => summaryOf(current().snapshot),
};
