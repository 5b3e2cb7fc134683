import { setTimeout as sleep } from "node:timers/promises";

const PATIENCE_MS = 30_000;

/** Waits for `probe` to give something truthy, and returns that. */
export async function until(what, probe) {
  for (const start = Date.now(); Date.now() - start < PATIENCE_MS; await sleep(25)) {
    const found = await probe();
    if (found) return found;
  }
  throw new Error(`Gave up waiting for ${what}.`);
}

/** A running editor. `page` is Playwright's view of its window, and `run` reaches the VS Code API. */
export class Editor {
  #bridge;

  constructor(page, bridge, workspace, close) {
    this.page = page;
    this.#bridge = bridge;
    this.workspace = workspace;
    this.close = close;
  }

  /** Calls `action(vscode, ...parameters)` in the extension host. It sees no variables from here, and speaks JSON. */
  run(action, ...parameters) {
    return this.#bridge.run(action, parameters);
  }

  command(name, ...parameters) {
    return this.run((vscode, ...call) => vscode.commands.executeCommand(...call).then(() => {}), name, ...parameters);
  }

  /** For a command that ends only when the user has answered it. */
  startCommand(name) {
    return this.run((vscode, name) => void vscode.commands.executeCommand(name), name);
  }

  /** Does what a click in the Explorer does. */
  click(path) {
    return this.run((vscode, path) => vscode.commands.executeCommand("vscode.open", vscode.Uri.file(path)), path);
  }

  /** Clicks a model, and waits for its text. */
  async open(path) {
    await this.click(path);
    await until(`the text of ${path}`, async () => (await this.document())?.path.startsWith(path));
  }

  /** The active text editor's document, if there is one. */
  document() {
    return this.run(({ window: { activeTextEditor: editor } }) => {
      if (!editor) return undefined;
      const { uri, isDirty, languageId } = editor.document;
      return { path: uri.fsPath, isDirty, languageId, text: editor.document.getText() };
    });
  }

  async text() {
    return (await this.document())?.text;
  }

  tabs() {
    return this.run((vscode) => vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs.map(({ label }) => label)));
  }

  /** Replaces the first `from`, or every one if `all` is set. */
  replace(from, to, { all = false } = {}) {
    return this.run(
      async (vscode, from, to, all) => {
        const editor = vscode.window.activeTextEditor;
        const text = editor.document.getText();
        if (!text.includes(from)) throw new Error(`The text has no ${from}`);
        const whole = new vscode.Range(0, 0, editor.document.lineCount, 0);
        await editor.edit((edit) => edit.replace(whole, all ? text.replaceAll(from, to) : text.replace(from, to)));
      },
      from,
      to,
      all,
    );
  }

  /** Puts the cursor just inside the first `snippet`. */
  moveTo(snippet) {
    return this.run((vscode, snippet) => {
      const editor = vscode.window.activeTextEditor;
      const offset = editor.document.getText().indexOf(snippet);
      if (offset < 0) throw new Error(`The text has no ${snippet}`);
      const position = editor.document.positionAt(offset + 1);
      editor.selection = new vscode.Selection(position, position);
      editor.revealRange(editor.selection, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
    }, snippet);
  }

  /** Whether the save went through. */
  async save() {
    await this.command("workbench.action.files.save");
    return !(await this.document()).isDirty;
  }

  diagnostics() {
    return this.run(({ languages, window, DiagnosticSeverity }) =>
      languages.getDiagnostics(window.activeTextEditor.document.uri).map(({ source, code, severity, message }) => ({
        source,
        code: code?.value ?? code,
        severity: DiagnosticSeverity[severity].toLowerCase(),
        message,
      })),
    );
  }

  /** Shows the hover at the first `snippet`, and returns its locator. */
  async hover(snippet) {
    await this.moveTo(snippet);
    await this.command("editor.action.showHover");
    return this.page.locator(".monaco-hover:visible");
  }

  /**
   * Picks from a menu of code actions. The editor drops its request when its lightbulb asks meanwhile, so this asks
   * again. A newer list of actions releases the commands of the older, so a menu that came late is closed first.
   */
  async chooseAction(command, text) {
    const row = this.page.locator(".action-widget .monaco-list-row", { hasText: text }).first();
    let timeout = 500;
    await until(`the action ${text}`, async () => {
      await this.run(async ({ commands, window: { activeTextEditor: editor } }, command) => {
        // The server answers this once it has all its offers, and the menu's request at once after that.
        await commands.executeCommand("vscode.executeCodeActionProvider", editor.document.uri, editor.selection);
        await Promise.all(["hideCodeActionWidget", command].map((name) => commands.executeCommand(name)));
      }, command);
      return row.waitFor({ timeout: (timeout = Math.min(2 * timeout, 8000)) }).then(
        () => true,
        () => false,
      );
    });
    await row.click({ force: true });
  }

  get notifications() {
    return this.page.locator(".notifications-toasts");
  }

  get webview() {
    return this.page.frameLocator("iframe.webview.ready").frameLocator("#active-frame");
  }

  /** Runs "Optimize…", picks `pass`, and waits for the drawing. */
  async preview(pass = "fuse-constants") {
    await this.startCommand("graphwright.optimize");
    // Until the list shows, its rows are those of the last one.
    await this.page.getByPlaceholder("Choose an optimization").waitFor();
    const description = this.page.locator(".label-description", { hasText: new RegExp(`^${pass}$`) });
    await this.page.locator(".quick-input-list .monaco-list-row", { has: description }).first().click();
    await this.webview.locator(".excerpt:visible, .budget .figure").first().waitFor();
  }

  /** Presses Apply, and waits for the preview to give way to the text. */
  async apply() {
    await this.webview.locator("vscode-button", { hasText: "Apply" }).click();
    await until("the preview to close", async () => !(await this.tabs()).some((tab) => tab.startsWith("Preview of")));
    await until("the edited text", async () => (await this.document())?.isDirty);
  }

  async reload() {
    const connected = this.#bridge.nextHost();
    await this.startCommand("workbench.action.reloadWindow");
    await connected;
  }

  /** Discards unsaved edits, and closes every tab and notification. */
  async reset() {
    await this.page.keyboard.press("Escape");
    while ((await this.tabs()).length > 0) await this.command("workbench.action.revertAndCloseActiveEditor");
    await this.command("notifications.clearAll");
  }
}
