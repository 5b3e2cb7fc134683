import type {
  CancellationToken,
  DocumentSymbol,
  ServerCapabilities,
  SymbolInformation,
  TextDocumentIdentifier,
} from "vscode-languageserver/node";
import { tokenModifiers, tokenTypes } from "../ide/features/token-legend";
import type { DocumentThread } from "./document-pool";
import { handled, onRequest } from "./handlers";
import type { Workspace } from "./workspace";

export const languageCapabilities = {
  hoverProvider: true,
  definitionProvider: true,
  referencesProvider: true,
  documentHighlightProvider: true,
  renameProvider: { prepareProvider: true },
  documentSymbolProvider: true,
  workspaceSymbolProvider: true,
  foldingRangeProvider: true,
  inlayHintProvider: true,
  semanticTokensProvider: {
    legend: { tokenTypes: [...tokenTypes], tokenModifiers: [...tokenModifiers] },
    full: true,
    range: true,
  },
  completionProvider: { triggerCharacters: ["<", "(", "@", ".", "/", '"'] },
  signatureHelpProvider: { triggerCharacters: ["(", "<", ","] },
  documentFormattingProvider: true,
  documentRangeFormattingProvider: true,
} satisfies ServerCapabilities;

/** Of a longer text, the editor asks for what is on screen. Megabytes of tokens would hold up every other document. */
const LONGEST_TEXT_COLOURED_WHOLE = 2_000_000;

interface InDocument {
  readonly textDocument: TextDocumentIdentifier;
}

/** The requests that a document's worker answers by itself. */
export function registerLanguageFeatures(workspace: Workspace): void {
  const { connection, capabilities } = workspace;
  const { inlayHint, semanticTokens } = connection.languages;
  const takesSnippets = capabilities.textDocument?.completion?.completionItem?.snippetSupport === true;
  const takesTree = capabilities.textDocument?.documentSymbol?.hierarchicalDocumentSymbolSupport === true;
  const asksForRanges = Boolean(capabilities.textDocument?.semanticTokens?.requests.range);
  const ask = <Params extends InDocument, Result>(
    question: (thread: DocumentThread, params: Params) => Promise<Result>,
  ): ((params: Params, token: CancellationToken) => Promise<Result>) =>
    handled(async (params: Params, token: CancellationToken) =>
      question(workspace.session(params.textDocument.uri).threadUntil(token), params),
    );

  // Only a hover shows findings, so only it waits for the first ones.
  connection.onHover(
    handled(async ({ textDocument, position }, token) => {
      const session = workspace.session(textDocument.uri);
      await session.ready();
      return session
        .threadUntil(token)
        .call(
          "hover",
          position,
          workspace.hasDiagnosticsInHover ? session.codesAt(position) : [],
          workspace.hasPreview,
        );
    }),
  );
  connection.onDefinition(ask((thread, { position }) => thread.call("definitions", position)));
  connection.onReferences(
    ask((thread, { position, context }) => thread.call("references", position, context.includeDeclaration)),
  );
  connection.onDocumentHighlight(ask((thread, { position }) => thread.call("highlights", position)));
  connection.onPrepareRename(ask((thread, { position }) => thread.call("prepareRename", position)));
  connection.onRenameRequest(
    ask(async (thread, { textDocument: { uri }, position, newName }) => {
      const { state } = workspace.session(uri);
      return workspace.editOf(state, await thread.call("rename", position, newName));
    }),
  );
  connection.onDocumentSymbol(
    ask(async (thread, { textDocument }) => {
      const outline = await thread.call("outline");
      return takesTree ? outline : flattened(outline, textDocument.uri);
    }),
  );
  connection.onWorkspaceSymbol(
    handled(async ({ query }) => {
      const found = workspace.openDocuments.map(async ({ uri }) => {
        const matches = await workspace.session(uri).thread.call("symbols", query);
        return matches.map(({ range, ...symbol }) => ({ ...symbol, location: { uri, range } }));
      });
      return (await Promise.all(found)).flat();
    }),
  );
  connection.onFoldingRanges(ask((thread) => thread.call("foldingRanges")));
  connection.onCompletion(ask((thread, { position }) => thread.call("completions", position, takesSnippets)));
  connection.onSignatureHelp(ask((thread, { position }) => thread.call("signatureHelp", position)));
  connection.onDocumentFormatting(ask((thread) => thread.call("formatting")));
  connection.onDocumentRangeFormatting(ask((thread, { range }) => thread.call("formatting", range)));
  inlayHint.on(ask((thread, { range }) => thread.call("inlayHints", range)));
  semanticTokens.on(
    ask(async (thread, { textDocument }) => {
      const isLong = workspace.session(textDocument.uri).state.text.length > LONGEST_TEXT_COLOURED_WHOLE;
      return isLong && asksForRanges ? null : thread.call("semanticTokens");
    }),
  );
  semanticTokens.onRange(ask((thread, { range }) => thread.call("semanticTokens", range)));

  onRequest(connection, "graphwright/summary", ({ uri }) => workspace.session(uri).thread.call("summary"));
}

/** Shapes depend on the settings, and an editor asks for hints again by itself only after an edit. */
export function refreshInlayHints({ connection, capabilities }: Workspace): void {
  if (capabilities.workspace?.inlayHint?.refreshSupport)
    connection.languages.inlayHint.refresh().catch(() => undefined);
}

function flattened(symbols: readonly DocumentSymbol[], uri: string, containerName = ""): SymbolInformation[] {
  return symbols.flatMap(({ name, kind, range, children = [] }) => [
    { name, kind, location: { uri, range }, containerName },
    ...flattened(children, uri, name),
  ]);
}
