// Adapts the server's standard answers to how VS Code lays out a hover.
import { type Hover, MarkdownString, type Position, Uri } from "vscode";
import type { Middleware } from "vscode-languageclient/node";
import { SHOW_PLACES_COMMAND, VIEW_TENSOR_COMMAND } from "../server/protocol";
import { linkToManual } from "./manual";

/** Such as `[12](file:///m.onnxtxt#L12)`. */
const LINE_LINK = /\[(\d+)\]\((\w+:[^()\s]*)#L\1\)/g;

/** VS Code drops a link with a view's scheme, so each link to a line of this document becomes a command. */
function linkLines({ contents }: Hover, uri: Uri, { line, character }: Position): void {
  for (const content of contents) {
    if (!(content instanceof MarkdownString)) continue;
    content.isTrusted = { enabledCommands: [SHOW_PLACES_COMMAND, VIEW_TENSOR_COMMAND] };
    content.value = content.value.replace(LINE_LINK, (link, number: string, address: string) => {
      if (Uri.parse(address).path !== uri.path) return link;
      const start = { line: Number(number) - 1, character: 0 };
      const query = encodeURIComponent(JSON.stringify([uri.toString(), { line, character }, [{ start, end: start }]]));
      return `[${number}](<command:${SHOW_PLACES_COMMAND}?${query}> "Go to line ${number}")`;
    });
  }
}

export const middleware: Middleware = {
  handleDiagnostics(uri, diagnostics, next) {
    for (const diagnostic of diagnostics) {
      // VS Code would list these places above all else in a hover, which ends with them anyway.
      diagnostic.relatedInformation = [];
      linkToManual(diagnostic);
    }
    next(uri, diagnostics);
  },
  async provideHover(document, position, token, next) {
    const hover = await next(document, position, token);
    if (hover) linkLines(hover, document.uri, position);
    return hover;
  },
};
