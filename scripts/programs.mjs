// Finds and starts the editors, for `npm start` and for the editor tests.
import { URLSearchParams } from "node:url";
import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";

/** The program that the environment variable names, or else the first of `names` on PATH. */
export function findProgram(variable, ...names) {
  if (process.env[variable]) return process.env[variable];
  const folders = (process.env.PATH ?? "").split(delimiter);
  const files = process.platform === "win32" ? names.flatMap((name) => [`${name}.cmd`, `${name}.exe`]) : names;
  return files.flatMap((file) => folders.map((folder) => join(folder, file))).find((path) => existsSync(path));
}

export const findCodeServer = () => findProgram("GRAPHWRIGHT_CODE_SERVER", "code-server");

/** Listens on a free port of this machine alone, and keeps its own data in `folder`. */
export async function startCodeServer(program, folder, flags, env) {
  const paths = {
    "--config": join(folder, "code-server.yaml"),
    "--user-data-dir": join(folder, "user"),
    "--extensions-dir": join(folder, "extensions"),
  };
  const quiet = ["--disable-telemetry", "--disable-update-check"];
  const child = spawn(program, ["--bind-addr", "127.0.0.1:0", ...Object.entries(paths).flat(), ...quiet, ...flags], {
    // Some builds run whichever `node` comes first on PATH, and need the one that lies beside them.
    env: { ...process.env, ...env, PATH: dirname(program) + delimiter + process.env.PATH },
    stdio: ["ignore", "pipe", "pipe"],
    // A process group of its own, so that `stop` reaches the extension host and the language server too.
    detached: true,
  });
  const stop = () => {
    if (!child.killed && child.exitCode === null) process.kill(-child.pid, "SIGKILL");
    child.kill();
  };
  process.once("exit", stop);
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, () => process.exit(1));

  let output = "";
  const url = await new Promise((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (chunk) => {
        output += chunk;
        const address = /listening on (http:\/\/[\d.:]+)\//.exec(output)?.[1];
        if (address) resolve(address);
      });
    }
    child.once("error", reject);
    child.once("exit", () => reject(new Error(`code-server stopped:\n${output}`)));
  });
  return { url, stop };
}

/** The address that opens `workspace`, and in it `file` if one is given. */
export function workbenchUrl(url, workspace, file) {
  const payload = [["skipWelcome", "true"]];
  if (file) payload.push(["openFile", `vscode-remote://${new URL(url).host}${file}`]);
  return `${url}/?${new URLSearchParams({ folder: workspace, payload: JSON.stringify(payload) })}`;
}
