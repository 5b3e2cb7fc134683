import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { version } from "../../package.json";
import { repository } from "../../scripts/profile.mjs";

export const run = (cwd: string, program: string, ...parameters: string[]) =>
  execFileSync(program, parameters, {
    cwd,
    env: { ...process.env, NODE_EXTRA_CA_CERTS: process.env.CERTIFICATES_FOR_NPM },
    encoding: "utf8",
    stdio: "pipe",
  });

/** The sources as they are now, with nothing installed or built. */
export function copySources(to: string) {
  const made = [".git", ".vscode-test", "node_modules", "dist", "THIRD-PARTY-NOTICES.txt"];
  cpSync(repository, to, { recursive: true, filter: (path) => !made.includes(relative(repository, path)) });
}

/** Packs the sources, and installs the tarball into a new project under `folder`. Gives that project's folder. */
export function installTarball(folder: string) {
  const [source, project] = [join(folder, "source"), join(folder, "project")];
  copySources(source);
  symlinkSync(join(repository, "node_modules"), join(source, "node_modules"));
  run(source, "npm", "pack");

  mkdirSync(project);
  writeFileSync(join(project, "package.json"), "{}");
  run(project, "npm", "install", "--offline", join(source, `graphwright-${version}.tgz`));
  return project;
}
