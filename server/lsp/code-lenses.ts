import { PREVIEW_COMMAND } from "../protocol";
import { handled } from "./handlers";
import type { Workspace } from "./workspace";

export function registerCodeLenses(workspace: Workspace): void {
  workspace.connection.onCodeLens(
    handled(async ({ textDocument }, token) => {
      const session = workspace.session(textDocument.uri);
      // Editors ask after every edit, and only a model with functions is worth hurrying the offers for.
      if ((await session.threadUntil(token).call("codeLenses")).length === 0) return [];
      await session.offers();
      const lenses = await session.thread.call("codeLenses");
      if (workspace.hasPreview) return lenses;
      // This client lacks our commands, so it gets the counts alone.
      return lenses.flatMap(({ range, command }) =>
        command && command.command !== PREVIEW_COMMAND ? { range, command: { title: command.title, command: "" } } : [],
      );
    }),
  );
}
