// Bundles one TypeScript file, such as a benchmark, and runs it. Usage: node scripts/run.mjs FILE [ARGUMENTS]
import { spawnSync } from "node:child_process";
import { basename } from "node:path";
import { build } from "esbuild";

const [entry, ...parameters] = process.argv.slice(2);
const outfile = `node_modules/.cache/run/${basename(entry, ".ts")}.mjs`;
await build({ entryPoints: [entry], outfile, bundle: true, packages: "external", platform: "node", format: "esm" });
// Extra certificates slow the start of every Node process that a benchmark times.
const env = { ...process.env, NODE_EXTRA_CA_CERTS: undefined };
process.exitCode = spawnSync(process.execPath, [outfile, ...parameters], { stdio: "inherit", env }).status ?? 1;
