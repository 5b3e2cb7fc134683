import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { downloadAndUnzipVSCode, resolveCliPathFromVSCodeExecutablePath } from "@vscode/test-electron";
import { strFromU8, unzipSync } from "fflate";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { example } from "../../scripts/profile.mjs";
import { findCodeServer } from "../../scripts/programs.mjs";
import { commandAt } from "../support/files";
import { until } from "./support/editor.mjs";
import { outputsOf } from "./support/fixtures";
import { launchEditor } from "./support/launch.mjs";

const folder = mkdtempSync(join(tmpdir(), "graphwright-vsix-"));
const vsix = join(folder, "graphwright.vsix");

beforeAll(() => void execFileSync("npm", ["run", "package", "--", "--out", vsix], { stdio: "pipe" }), 300_000);
afterAll(() => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));

/** A new editor, which has been given the VSIX through its own command line. */
async function launchWithVsix() {
  const codeServer = findCodeServer();
  const program = codeServer ?? resolveCliPathFromVSCodeExecutablePath(await downloadAndUnzipVSCode());
  const install = (profile: string) => {
    const flags = ["--user-data-dir", join(profile, "user"), "--extensions-dir", join(profile, "extensions")];
    if (codeServer) flags.push("--config", join(profile, "code-server.yaml"));
    const env = {
      ...process.env,
      EXTENSIONS_GALLERY: "{}",
      PATH: `${dirname(program)}${delimiter}${process.env.PATH}`,
    };
    execFileSync(program, [...flags, "--install-extension", vsix], { env, stdio: "pipe" });
  };
  // The examples are copied to the temporary folder, and so go with this one.
  vi.stubEnv("TMPDIR", folder);
  onTestFinished(() => void vi.unstubAllEnvs());
  const editor = await launchEditor({}, { install });
  onTestFinished(() => editor.close());
  return editor;
}

test("the VSIX is under 10 MB, and has every file that its manifest names, its licence and the notices", () => {
  expect(statSync(vsix).size).toBeLessThan(10_000_000);
  const files = unzipSync(readFileSync(vsix));
  const text = (name: string) => strFromU8(files[`extension/${name}`]);

  const named = [...text("package.json").matchAll(/"(?:\.\/)?((?:media|dist)\/[^"]+)"/g)].map(([, path]) => path);
  expect(named).toContain("media/icon.png");
  expect([...named, "docs/reference/codes.md"].filter((path) => !files[`extension/${path}`])).toEqual([]);
  expect(text("readme.md")).toContain("Then take\nthe ten-minute tutorial");
  expect(text("readme.md") + text("changelog.md")).not.toContain("](");
  expect(text("LICENSE.txt")).toContain("MIT License");

  // A package, one inside another's bundle, a part of the WebAssembly module, and a cited licence.
  for (const work of ["commander", "@dagrejs/graphlib", "Eigen", "Mozilla Public License Version 2.0"]) {
    expect(text("THIRD-PARTY-NOTICES.txt")).toContain(work);
  }
  expect(text("THIRD-PARTY-NOTICES.txt")).not.toContain("vitest");

  const settings: Record<string, { markdownDescription?: string }> = JSON.parse(text("package.json")).contributes
    .configuration.properties;
  expect(Object.keys(settings).filter((name) => !settings[name].markdownDescription)).toEqual([]);
});

test("a platform's VSIX has that platform's native runtime alone, and runs models in it", () => {
  const binariesIn = (files: object) => Object.keys(files).filter((name) => name.includes("/bin/napi-"));
  expect(binariesIn(unzipSync(readFileSync(vsix)))).toEqual([]);

  const [target, own] = [`${process.platform}-${process.arch}`, join(folder, "own.vsix")];
  execFileSync("npm", ["run", "package", "--", "--target", target, "--out", own], { stdio: "pipe", timeout: 300_000 });
  const files = unzipSync(readFileSync(own));
  const place = expect.stringContaining(`/${process.platform}/${process.arch}/`);
  expect(binariesIn(files)).toEqual([place, place]);
  for (const [name, bytes] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), bytes);
  }
  const run = commandAt({ executable: join(folder, "extension/dist/graphwright.js") });
  expect(run("verify", example, example).stdout).toMatch(/^Same[^]*\(native\)/);
}, 300_000);

test("installed in a clean editor, it does what its walkthrough says", { timeout: 300_000 }, async () => {
  const editor = await launchWithVsix();
  const { page } = editor;
  // The walkthrough has a webview too.
  const webview = page
    .frameLocator('iframe.webview.ready[src*="extensionId=graphwright"]')
    .frameLocator("#active-frame");
  const press = (name: string) => webview.getByText(name, { exact: true }).click();
  const installed = await editor.run(
    ({ extensions }) => extensions.getExtension("graphwright.graphwright").extensionPath,
  );
  expect(installed).toMatch(/graphwright\.graphwright-\d/);

  await editor.command("workbench.action.closeSidebar");
  // Until the editor has listed the extension's walkthrough, it opens another in its place.
  await until("the walkthrough", async () => {
    await editor.reset();
    await editor.command("workbench.action.openWalkthrough", "graphwright.graphwright#start");
    await page.locator(".getting-started-step:visible, .getting-started-category:visible").first().waitFor();
    return page.getByText("Open a model as text").first().isVisible();
  });
  const follow = async (id: string) => {
    const step = page.locator(`.getting-started-step[data-step-id$="#${id}"]`);
    await step.locator(".step-title").click();
    await step.locator(".monaco-button").click();
  };

  await follow("open");
  await expect.poll(() => editor.text()).toContain("head_weight");
  const copy = (await editor.document()).path.replace(/\.view$/, "");

  await follow("reasons");
  await page.locator(".markers-panel").getByText("a caller can override it").waitFor();
  await editor.command("workbench.action.closePanel");

  await follow("optimize");
  await page.locator(".quick-input-list .label-description", { hasText: /^fuse-constants$/ }).click();
  await press("Verify");
  await webview.locator(".verification.same").waitFor({ timeout: 120_000 });
  await press("Apply");
  await until("the preview to close", async () => !(await editor.tabs()).includes("Preview of tiny_lm.onnx"));
  await until("the edited text", async () => (await editor.document())?.isDirty);
  expect(await editor.save()).toBe(true);
  expect(statSync(copy).size).toBeLessThan(statSync(example).size - 12_000);
  expect(outputsOf(copy)).toBe("same");
  expect(readFileSync(join(installed, "media/examples/tiny_lm.onnx"))).toEqual(readFileSync(example));

  await follow("accelerator");
  await press("nnapi");
  await webview.locator(".ranking", { hasText: "HardSigmoid" }).waitFor();
  await editor.run(({ window: { tabGroups } }) =>
    tabGroups.close(
      tabGroups.all.flatMap(({ tabs }) => tabs).filter(({ label }) => label.startsWith("Accelerator Summary")),
    ),
  );

  await follow("graph");
  await webview.locator(".box", { hasText: "HardSwish" }).first().waitFor();
  await editor.run(({ window: { tabGroups } }) => tabGroups.close(tabGroups.all.slice(1).flatMap(({ tabs }) => tabs)));

  await follow("tune");
  await page.getByPlaceholder("Where will shapes.onnx run?").waitFor();
  await page.locator(".quick-input-list .label-name", { hasText: /^\s*cpu$/ }).click();
  for (const question of ["Which model", "25 dB", "Samples for"]) {
    await page.getByPlaceholder(question).waitFor();
    if (question !== "25 dB") await page.locator(".quick-input-list .monaco-list-row.focused:visible").waitFor();
    await page.keyboard.press("Enter");
  }
  await webview.locator("h1", { hasText: "For CPU, choose “Static int8”" }).waitFor({ timeout: 120_000 });
  await press("Preview and Apply…");
  await webview.getByText("Apply", { exact: true }).click();
  await until("the quantized text", async () => (await editor.document())?.text.includes("QuantizeLinear"));
});
