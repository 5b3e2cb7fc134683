import { basename, resolve } from "node:path";
import {
  ConfigurationTarget,
  type Disposable,
  type QuickPickItem,
  QuickPickItemKind,
  StatusBarAlignment,
  type Uri,
  window,
  workspace,
} from "vscode";
import type { LanguageServer } from "./language-server";
import { modelsInView } from "./model-tabs";
import { complain } from "./notices";

export const PICK_TARGET_COMMAND = "graphwright.pickTarget";
const NO_TARGET = "none";
const MAX_CUSTOM_TARGETS = 20;

/** An entry of the quick pick. The one without a target opens a dialog for a custom target's file. */
type TargetItem = QuickPickItem & { readonly target?: string };

/** Shows the target in the status bar while a model is in view, and lets the user choose another. */
export class TargetPicker implements Disposable {
  private readonly item = window.createStatusBarItem("graphwright.target", StatusBarAlignment.Right, 101);
  private readonly listeners: Disposable[];

  constructor(private readonly server: LanguageServer) {
    this.item.name = "Graphwright Target";
    this.item.command = PICK_TARGET_COMMAND;
    this.item.tooltip = "Choose the accelerator against which operators are judged";
    this.listeners = [
      window.onDidChangeVisibleTextEditors(() => this.update()),
      window.tabGroups.onDidChangeTabs(() => this.update()),
      // This is also the event for a document whose language changes.
      workspace.onDidOpenTextDocument(() => this.update()),
      workspace.onDidChangeConfiguration(() => this.update()),
      workspace.onDidSaveTextDocument(({ fileName }) => {
        if (basename(fileName) === basename(presentTarget())) server.tell("graphwright/targetChanged").catch(complain);
      }),
    ];
    this.update();
  }

  async pick(): Promise<void> {
    const target = await ask(this.choices(), "Choose the accelerator against which operators are judged");
    if (target !== undefined) await setTarget(target);
  }

  /** Asks for a target for one job, and leaves the setting as it is. `likely` stands first. */
  async pickOnce(placeHolder: string, likely: string): Promise<string | undefined> {
    const choices = this.choices().then((all) =>
      all
        .filter(({ target }) => target !== NO_TARGET)
        .sort((a, b) => Number(b.target === likely) - Number(a.target === likely)),
    );
    const target = await ask(choices, placeHolder);
    // A custom target's path starts from the first workspace folder, as the setting's does.
    const folder = workspace.workspaceFolders?.[0]?.uri.fsPath ?? "";
    return target !== undefined && /[/\\.]/.test(target) ? resolve(folder, target) : target;
  }

  /** Asks for a target if none is set. Yields whether there is one now. */
  async require(): Promise<boolean> {
    if (!hasTarget()) await this.pick();
    return hasTarget();
  }

  dispose(): void {
    for (const part of [this.item, ...this.listeners]) part.dispose();
  }

  private update(): void {
    this.item.text = `$(circuit-board) ${hasTarget() ? basename(presentTarget()) : "No target"}`;
    if (modelsInView().length > 0) this.item.show();
    else this.item.hide();
  }

  private async choices(): Promise<TargetItem[]> {
    const [builtIn, files] = await Promise.all([
      this.server.request("graphwright/targets", {}),
      workspace.findFiles("**/*.target.json", "**/node_modules/**", MAX_CUSTOM_TARGETS),
    ]);
    const present = presentTarget();
    const choice = (target: string, label: string, description: string): TargetItem => ({
      target,
      label: `$(${target === present ? "check" : "blank"}) ${label}`,
      description,
    });
    return [
      ...builtIn.map(({ name, title, version }) =>
        choice(name, name, version.startsWith(title) ? version : `${title} (${version})`),
      ),
      { label: "", kind: QuickPickItemKind.Separator },
      ...files.map((file) => choice(settingFor(file), basename(file.fsPath), workspace.asRelativePath(file))),
      { label: "$(blank) From a file…", description: "A target of your own, in JSON" },
      choice(NO_TARGET, NO_TARGET, "Judge nothing"),
    ];
  }
}

async function ask(choices: Promise<TargetItem[]>, placeHolder: string): Promise<string | undefined> {
  const picked = await window.showQuickPick(choices, { placeHolder, matchOnDescription: true });
  return picked && (picked.target ?? (await pickFile()));
}

/** The target that the user has set, which the setting's default is not. */
export function chosenTarget(): string | undefined {
  return isSet() && hasTarget() ? presentTarget() : undefined;
}

/** Sets the target unless the user has set one, so that a result for one device is not judged for the default one. */
export async function adoptTarget(target: string): Promise<void> {
  if (!isSet() && target !== presentTarget()) await setTarget(target);
}

/** Changes the workspace's setting if there is one, and otherwise the user's, which adds no file to the workspace. */
export async function setTarget(target: string): Promise<void> {
  const level = isSetByWorkspace() ? ConfigurationTarget.Workspace : ConfigurationTarget.Global;
  await workspace.getConfiguration("graphwright").update("target", target, level);
}

function presentTarget(): string {
  const target = workspace.getConfiguration("graphwright").get("target");
  return (typeof target === "string" && target.trim()) || NO_TARGET;
}

function hasTarget(): boolean {
  return presentTarget().toLowerCase() !== NO_TARGET;
}

function isSet(): boolean {
  const { workspaceValue, globalValue } = workspace.getConfiguration("graphwright").inspect("target") ?? {};
  return (workspaceValue ?? globalValue) !== undefined;
}

function isSetByWorkspace(): boolean {
  return workspace.getConfiguration("graphwright").inspect("target")?.workspaceValue !== undefined;
}

/**
 * Returns the setting's value for a custom target. A workspace's settings are shared, so the path is relative where it
 * can be.
 */
function settingFor(file: Uri): string {
  const isShared = isSetByWorkspace() && workspace.getWorkspaceFolder(file)?.index === 0;
  return isShared ? workspace.asRelativePath(file, false) : file.fsPath;
}

async function pickFile(): Promise<string | undefined> {
  const picked = await window.showOpenDialog({ title: "Choose a target's file", filters: { JSON: ["json", "jsonc"] } });
  return picked?.[0] && settingFor(picked[0]);
}
