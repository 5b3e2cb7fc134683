// Follows the tutorial and the guides as a reader would. docs/contributing/tests.md says how their blocks are read.
import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { expect, test } from "vitest";
import { repository } from "../../scripts/profile.mjs";
import { PROGRESS_LINE, scratchFolder } from "../support/files";
import { labPython } from "../support/lab";
import { linkPackage } from "../support/scripts";

const BLOCK = /(?:[Ss]ave it as `(?<file>.+)`:\n\n)?^```(?<language>\w+)\n(?<body>[^]*?)^```$/gm;
/** Times, errors and sizes differ between processors, and the bars follow them. */
const MEASURED = /[\d.]+ ?(?:[mµ]s|[kM]B|dB|%|×|times as fast)|as fast as before|[▏▎▍▌▋▊▉█]+|\bsame(?= +\d)/g;

const steady = (text: string) => text.replace(MEASURED, "#").replace(/\s+/g, " ").trim();

function expectExcerpt(output: string, excerpt: string) {
  let rest = steady(output);
  for (const part of excerpt.split("…").map(steady)) {
    expect(rest, output).toContain(part);
    rest = rest.slice(rest.indexOf(part) + part.length);
  }
}

/** A shell in a copy of the examples, with the package installed both globally and there. It gives what was printed. */
function openShell() {
  const at = scratchFolder();
  cpSync("media/examples", at("work"), { recursive: true });
  for (const folder of ["bin", "lib"]) mkdirSync(at(folder));
  for (const folder of ["lib", "work"]) linkPackage(at(folder));
  writeFileSync(at("bin/graphwright"), `#!/bin/sh\nexec node "${join(repository, "dist/graphwright.js")}" "$@"`, {
    mode: 0o755,
  });
  symlinkSync(process.execPath, at("bin/node"));
  const PATH = [at("bin"), dirname(labPython), process.env.PATH].join(delimiter);
  const env = { ...process.env, PATH, npm_config_prefix: at() };
  let cwd = at("work");
  return (line: string, input = "") => {
    const { status, stdout, stderr } = spawnSync("sh", ["-c", line], { cwd, env, input, encoding: "utf8" });
    expect(status, `${line}\n${stderr}${stdout}`).toBe(line.endsWith("# exits with 1") ? 1 : 0);
    if (line.startsWith("cd ")) cwd = join(cwd, line.slice("cd ".length));
    return stderr.replace(PROGRESS_LINE, "") + stdout;
  };
}

test.each(["tutorial.md", ...readdirSync("docs/guides").map((name) => `guides/${name}`)])(
  "%s does what it says",
  (page) => {
    const run = openShell();
    let output = "";
    for (const { groups } of readFileSync(join("docs", page), "utf8").matchAll(BLOCK)) {
      const { file, language, body } = groups;
      if (file) run(`cat > ${file}`, body);
      else if (language === "python") run("python -", body);
      else if (language === "sh")
        output = body
          .match(/.+/g)
          .map((line) => run(line))
          .join("");
      else if (language === "yaml") for (const line of body.match(/(?<=run: )graphwright .*/g)) run(line);
      else if (language === "text") expectExcerpt(output, body);
    }
    expect(output).not.toBe("");
  },
);
