import type { ServerCapabilities } from "vscode-languageserver/node";
import { handled, type Workspace } from "./workspace";

export const languageCapabilities = { hoverProvider: true } satisfies ServerCapabilities;

/** The standard requests that a document's worker answers by itself. */
export function registerLanguageFeatures(workspace: Workspace): void {
  const { connection } = workspace;
  connection.onHover(
    handled(async ({ textDocument, position }) =>
      (await workspace.session(textDocument.uri).ready()).call("hover", position),
    ),
  );
}
