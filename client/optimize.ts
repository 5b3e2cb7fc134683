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

/** Lets the user pick the default recipe, or one of the passes that have an offer; or with `pass`, one of its actions. */
export async function pickAction(
  server: LanguageServer,
  document: TextDocument,
  pass?: string,
): Promise<ActionRef | undefined> {
  const name = pathOf(document.uri);
  const actions = (await actionsOn(server, document))?.filter(({ source }) => source === (pass ?? source));
  if (!actions) return undefined;
  if (actions.length === 0) {
    const subject = pass === undefined ? "No pass has anything" : `The pass ${pass} has nothing`;
    inform(`${subject} to offer for ${name}. Problems lists any refusals.`);
    return undefined;
  }
  if (pass !== undefined && actions.length === 1) return actions[0];

  const picked = await window.showQuickPick(
    actions.map((action) => ({ label: action.title, description: action.source, action })),
    { title: `Optimize ${name}`, placeHolder: "Choose an optimization to preview", matchOnDescription: true },
  );
  return picked?.action;
}
