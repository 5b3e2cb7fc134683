import { basename } from "node:path";
import { type TextDocument, Uri, window } from "vscode";
import { type ActionRef, RECIPE_SOURCE } from "../server/protocol";
import { besideModel } from "./documents";
import type { LanguageServer } from "./language-server";
import { fileNameOf } from "./model-tabs";
import { inform } from "./notices";

const filters = { Recipe: ["json"] };
/** With this ending, the editor checks and completes the file by the recipe's schema. */
const ENDING = ".recipe.json";

/** Without an action, it saves those that have been applied. */
export async function saveRecipe(server: LanguageServer, { uri }: TextDocument, action?: ActionRef): Promise<void> {
  const defaultUri = besideModel(uri, ENDING);
  const title = `Save ${action ? "this candidate for" : "the actions applied to"} ${fileNameOf(uri)} as a recipe`;
  const file = await window.showSaveDialog({ title, filters, ...(defaultUri && { defaultUri }) });
  if (!file) return;
  const { notes } = await server.request("graphwright/saveRecipe", { uri: uri.toString(), path: file.fsPath, action });
  notes.forEach(inform);
  await window.showTextDocument(Uri.file(file.fsPath), { preview: false });
}

/** The action that runs the recipe that the user picks. */
export async function pickRecipe(document: TextDocument): Promise<ActionRef | undefined> {
  const beside = besideModel(document.uri, ENDING);
  const title = `Choose a recipe for ${fileNameOf(document.uri)}`;
  const defaultUri = beside && Uri.joinPath(beside, "..");
  const [file] =
    (await window.showOpenDialog({ title, filters, openLabel: "Preview", ...(defaultUri && { defaultUri }) })) ?? [];
  if (!file) return undefined;
  const { uri, version } = document;
  const recipe = file.fsPath;
  return { uri: uri.toString(), version, source: RECIPE_SOURCE, recipe, title: `Apply the recipe ${basename(recipe)}` };
}
