// Opens a copy of the example with the extension loaded, or optimizes it in the terminal where there is no editor.
import { spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { copyFileSync, mkdirSync, mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { createProfile, example, repository } from "./profile.mjs";
import { findCodeServer, findProgram, startCodeServer, workbenchUrl } from "./programs.mjs";

const folder = mkdtempSync(join(tmpdir(), "graphwright-"));
const workspace = join(folder, "example");
const model = join(workspace, basename(example));
mkdirSync(workspace);
copyFileSync(example, model);

const TOUR = 'Hover over an underlined constant, or run "Graphwright: Optimize…" from the Command Palette.';

function openInVsCode(program) {
  console.log(`Opening ${model} in VS Code.\n${TOUR}`);
  // On Windows, `code` is a batch file, which only a shell can run.
  const shell = process.platform === "win32";
  const words = [program, "--new-window", `--extensionDevelopmentPath=${join(repository, ".")}`, workspace, model];
  const [command, ...parameters] = shell ? words.map((word) => `"${word}"`) : words;
  process.exitCode = spawnSync(command, parameters, { stdio: "inherit", shell }).status ?? 1;
}

async function openInCodeServer(program) {
  createProfile(folder);
  // code-server has a terminal, which the machine's other users must not reach.
  const password = randomBytes(6).toString("hex");
  const flags = ["--auth", "password", "--disable-workspace-trust"];
  const { url } = await startCodeServer(program, folder, flags, { PASSWORD: password });
  console.log(`Open this address in a browser, and enter the password ${password}\n`);
  console.log(`  ${workbenchUrl(url, workspace, model)}\n\n${TOUR}\nPress Ctrl+C to stop.`);
}

function optimizeInTerminal() {
  const optimized = join(workspace, "optimized.onnx");
  console.log(`Found neither VS Code nor code-server, so here is the command line:\n`);
  console.log(`$ graphwright optimize ${model} -o ${optimized}`);
  const parameters = [join(repository, "dist/graphwright.js"), "optimize", model, "-o", optimized];
  process.exitCode = spawnSync(process.execPath, parameters, { stdio: "inherit" }).status ?? 1;
  console.log('\nTo install the extension, run `npm run package`. Then, in VS Code, run "Extensions: Install from');
  console.log('VSIX…" on the file that it writes, and click any .onnx file.');
}

const vsCode = findProgram("GRAPHWRIGHT_VSCODE", "code", "code-insiders", "codium");
const codeServer = findCodeServer();
if (vsCode) openInVsCode(vsCode);
else if (codeServer) await openInCodeServer(codeServer);
else optimizeInTerminal();
