import { type TextDocument, window } from "vscode";
import type { ActionRef } from "../server/protocol";
import type { LanguageServer } from "./language-server";
import { pathOf } from "./model-tabs";
import { inform, unlessCancelled } from "./notices";

function actionsOn(server: LanguageServer, { uri }: TextDocument): Promise<readonly ActionRef[] | undefined> {
  return unlessCancelled("Looking for optimizations", (token) =>
    server.request("graphwright/passActions", { uri: uri.toString() }, token),
  );
}

/** The way of fitting that suits the model. */
export async function fitAction(server: LanguageServer, document: TextDocument): Promise<ActionRef | undefined> {
  const actions = await actionsOn(server, document);
  const action = actions?.find(({ fits }) => fits);
  if (actions && !action) inform("Fitting needs a target accelerator, and a model without errors.");
  return action;
}

/** Lets the user pick the default recipe, or one of the passes that have an offer. */
export async function pickAction(server: LanguageServer, document: TextDocument): Promise<ActionRef | undefined> {
  const name = pathOf(document.uri);
  const actions = await actionsOn(server, document);
  if (!actions) return undefined;
  if (actions.length === 0) {
    inform(`No pass has anything to offer for ${name}. Problems lists any refusals.`);
    return undefined;
  }

  const picked = await window.showQuickPick(
    actions.map((action) => ({ label: action.title, description: action.source, action })),
    { title: `Optimize ${name}`, placeHolder: "Choose an optimization to preview", matchOnDescription: true },
  );
  return picked?.action;
}
