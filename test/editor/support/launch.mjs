import { cpSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { downloadAndUnzipVSCode } from "@vscode/test-electron";
import { _electron, chromium } from "playwright-core";
import { createProfile } from "../../../scripts/profile.mjs";
import { findCodeServer, findProgram, startCodeServer, workbenchUrl } from "../../../scripts/programs.mjs";
import { Bridge } from "./bridge.mjs";
import { Editor } from "./editor.mjs";

const VIEWPORT = { width: 1440, height: 860 };

/** Starts a real editor on an empty workspace, with the built extension installed. Call `close` on the result. */
export async function launchEditor(settings = {}, { install, isTrusted = true, workspaceSettings } = {}) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "graphwright-")));
  const workspace = join(folder, "models");
  mkdirSync(workspace);
  if (workspaceSettings) {
    mkdirSync(join(workspace, ".vscode"));
    writeFileSync(join(workspace, ".vscode/settings.json"), JSON.stringify(workspaceSettings));
  }
  cpSync(new URL("bridge", import.meta.url), join(folder, "extensions/bridge"), { recursive: true });
  createProfile(
    folder,
    {
      "files.simpleDialog.enable": true,
      "window.dialogStyle": "custom",
      "workbench.reduceMotion": "on",
      "security.workspace.trust.startupPrompt": "never",
      ...settings,
    },
    install,
  );

  const bridge = new Bridge(folder);
  const connected = bridge.nextHost();
  const env = { GRAPHWRIGHT_TEST_BRIDGE: bridge.address };
  const flags = isTrusted ? ["--disable-workspace-trust"] : [];
  const codeServer = findCodeServer();
  const { page, stop } = await (codeServer
    ? launchCodeServer(codeServer, folder, workspace, flags, env)
    : launchDesktop(folder, workspace, flags, env));
  page.setDefaultTimeout(20_000);
  await connected;

  return new Editor(page, bridge, workspace, async () => {
    bridge.close();
    await stop();
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  });
}

async function launchCodeServer(program, folder, workspace, flags, env) {
  const executablePath = findProgram("GRAPHWRIGHT_CHROMIUM", "chromium", "chromium-browser", "google-chrome");
  if (!executablePath) throw new Error("Put chromium on PATH, or name it in GRAPHWRIGHT_CHROMIUM.");
  const args = ["--disable-background-networking", "--disable-component-update", "--disable-sync"];
  const [server, browser] = await Promise.all([
    // An empty gallery keeps the editor from asking a marketplace about anything.
    startCodeServer(program, folder, ["--auth", "none", ...flags], { ...env, EXTENSIONS_GALLERY: "{}" }),
    chromium.launch({ executablePath, args, handleSIGTERM: false, handleSIGHUP: false }),
  ]);
  const page = await browser.newPage({ viewport: VIEWPORT });
  page.on("dialog", (dialog) => dialog.accept());
  await page.goto(workbenchUrl(server.url, workspace), { timeout: 120_000 });
  return {
    page,
    async stop() {
      await browser.close();
      server.stop();
    },
  };
}

async function launchDesktop(folder, workspace, flags, env) {
  const application = await _electron.launch({
    executablePath: await downloadAndUnzipVSCode(),
    args: [
      ...["--no-sandbox", "--disable-updates", "--skip-welcome", "--skip-release-notes", ...flags],
      `--user-data-dir=${join(folder, "user")}`,
      `--extensions-dir=${join(folder, "extensions")}`,
      workspace,
    ],
    env: { ...process.env, ...env },
  });
  const page = await application.firstWindow();
  await page.setViewportSize(VIEWPORT);
  return { page, stop: () => application.close() };
}
