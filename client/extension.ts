import { commands, type ExtensionContext, type TextDocument, Uri, window, workspace } from "vscode";
import type manifest from "../package.json";
import {
  type ActionRef,
  EXTRACT_COMMAND,
  MAKE_RULE_COMMAND,
  type Position,
  PREVIEW_COMMAND,
  SHOW_PLACES_COMMAND,
  type TextSelection,
  VIEW_SCHEME,
  VIEW_TENSOR_COMMAND,
} from "../server/protocol";
import { AcceleratorPanel } from "./accelerator-panel";
import { isModel, showPlaces } from "./documents";
import { registerExamples } from "./examples";
import { GraphViews } from "./graph/graph-views";
import { LanguageServer, RULES_LANGUAGE_ID } from "./language-server";
import { registerManual } from "./manual";
import { clearMeasurements, renewOutlineWhenMeasured } from "./measurements";
import { MODEL_EDITOR, ModelEditor } from "./model-editor";
import { ModelFileSystem } from "./model-file-system";
import { withModel } from "./model-tabs";
import { complain } from "./notices";
import { fitAction, pickAction } from "./optimize";
import { PreviewPanel } from "./preview-panel";
import { ProfilePanel } from "./profile-panel";
import { registerProtoForms } from "./proto-forms";
import { exportPartitions, extract, withAnswer } from "./questions";
import { pickRecipe, saveRecipe } from "./recipes";
import { REVISION_SCHEME, Revisions } from "./revisions";
import { makeRule } from "./rules";
import { PICK_SAMPLES_COMMAND, Samples } from "./samples";
import { runModel, runOnSample } from "./run";
import { StatusBar } from "./status-bar";
import { PICK_TARGET_COMMAND, TargetPicker } from "./target-picker";
import { TensorPanel } from "./tensor-panel";
import { TuningPanel } from "./tuning-panel";
import { VerificationPanel } from "./verification-panel";
import { convertSavedText, followRenames, reopenPlaceholders } from "./view-keeping";
import { ViewSaver } from "./view-saver";

/** A command of the manifest with this prefix starts the pass whose name follows it. */
const PASS_COMMANDS = "graphwright.pass.";

let runningServer: LanguageServer | undefined;

export function activate(context: ExtensionContext): void {
  const server = (runningServer = new LanguageServer(context));
  const saver = new ViewSaver(server);
  const fileSystem = new ModelFileSystem(server, saver);

  // The extension loads in every window, so the server waits for the first model.
  const startIfModel = (document: TextDocument): void => {
    if (isModel(document) || document.languageId === RULES_LANGUAGE_ID) server.start();
  };

  context.subscriptions.push(
    new GraphViews(context.extensionUri, server),
    ...registerCommands(context, server),
    ...registerProtoForms(fileSystem),
    registerExamples(context.extensionUri),
    registerManual(context.extensionUri),
    new StatusBar(server),
    renewOutlineWhenMeasured(server),
    saver,
    workspace.registerFileSystemProvider(VIEW_SCHEME, fileSystem, { isCaseSensitive: process.platform === "linux" }),
    workspace.registerTextDocumentContentProvider(REVISION_SCHEME, new Revisions(server)),
    window.registerCustomEditorProvider(MODEL_EDITOR, new ModelEditor(context.extensionUri, fileSystem), {
      supportsMultipleEditorsPerDocument: true,
    }),
    workspace.onDidOpenTextDocument(startIfModel),
    workspace.onDidRenameFiles((event) => followRenames(event).catch(complain)),
    workspace.onDidSaveTextDocument((document) => convertSavedText(document, saver).catch(complain)),
  );
  workspace.textDocuments.forEach(startIfModel);
  reopenPlaceholders().catch(complain);
}

function registerCommands(
  { extensionUri, extension }: ExtensionContext,
  server: LanguageServer,
): ExtensionContext["subscriptions"] {
  const samples = new Samples(server);
  const preview = new PreviewPanel(extensionUri, server, samples);
  const verification = new VerificationPanel(extensionUri, server);
  const accelerator = new AcceleratorPanel(extensionUri, server);
  const profile = new ProfilePanel(extensionUri, server);
  const tensors = new TensorPanel(extensionUri, server);
  const picker = new TargetPicker(server);
  const tuning = new TuningPanel(extensionUri, server, samples, picker);
  const show = async (action: ActionRef | undefined): Promise<void> => {
    const complete = action && (await withAnswer(server, action));
    if (complete && (!complete.measures || (await samples.offer(Uri.parse(complete.uri)))))
      await preview.show(complete);
  };
  const handlers: Record<string, (...parameters: never[]) => Promise<void>> = {
    [PREVIEW_COMMAND]: show,
    [EXTRACT_COMMAND]: (selection: TextSelection) => extract(server, selection),
    [MAKE_RULE_COMMAND]: (selection?: TextSelection) => makeRule(server, selection),
    [SHOW_PLACES_COMMAND]: showPlaces,
    [PICK_TARGET_COMMAND]: () => picker.pick(),
    "graphwright.tune": () => withModel((model) => tuning.show(model)),
    "graphwright.optimize": () => withModel(async (model) => show(await pickAction(server, model))),
    "graphwright.fit": () => withModel(async (model) => show(await fitAction(server, model))),
    "graphwright.applyRecipe": () => withModel(async (model) => show(await pickRecipe(model))),
    "graphwright.saveRecipe": () => withModel((model) => saveRecipe(server, model)),
    [PICK_SAMPLES_COMMAND]: () => withModel(({ uri }) => samples.pick(uri).then(() => undefined)),
    "graphwright.clearSamples": () => withModel(({ uri }) => samples.set(uri, [])),
    [VIEW_TENSOR_COMMAND]: (uri?: unknown, position?: Position) => tensors.view(uri, position),
    "graphwright.run": () => withModel((model) => runModel(server, model)),
    "graphwright.runOnSample": () => withModel((model) => runOnSample(server, model)),
    "graphwright.clearMeasurements": () => withModel((model) => clearMeasurements(server, model)),
    "graphwright.verify": () => withModel((model) => verification.show(model)),
    "graphwright.profile": () => withModel((model) => profile.show(model)),
    "graphwright.showAcceleratorSummary": () => withModel((model) => accelerator.show(model)),
    "graphwright.exportPartitions": () => withModel((model) => exportPartitions(server, picker, model)),
  };
  for (const { command } of (extension.packageJSON as typeof manifest).contributes.commands) {
    if (!command.startsWith(PASS_COMMANDS)) continue;
    const pass = command.slice(PASS_COMMANDS.length);
    handlers[command] = () => withModel(async (model) => show(await pickAction(server, model, pass)));
  }
  const registered = Object.entries(handlers).map(([name, handler]) =>
    commands.registerCommand(name, async (...parameters: never[]) => {
      try {
        await handler(...parameters);
      } catch (error) {
        complain(error);
      }
    }),
  );
  return [preview, tensors, verification, accelerator, profile, tuning, picker, samples, ...registered];
}

export async function deactivate(): Promise<void> {
  await runningServer?.dispose();
}
