import { commands, type Diagnostic, type Disposable, Uri } from "vscode";

const OPEN_MANUAL_COMMAND = "graphwright.openManual";

/** The command shows the manual's contents, or the entry of the finding's code that is its argument. */
export function registerManual(extension: Uri): Disposable {
  return commands.registerCommand(OPEN_MANUAL_COMMAND, (code?: unknown) =>
    typeof code === "string"
      ? commands.executeCommand(
          "markdown.showPreviewToSide",
          Uri.joinPath(extension, "docs/reference/codes.md").with({ fragment: code }),
        )
      : commands.executeCommand("markdown.showPreview", Uri.joinPath(extension, "docs/README.md")),
  );
}

/** VS Code would open the server's link as Markdown source, at its first line. */
export function linkToManual({ code }: Diagnostic): void {
  if (typeof code !== "object") return;
  code.target = Uri.from({ scheme: "command", path: OPEN_MANUAL_COMMAND, query: JSON.stringify([code.value]) });
}
