import { execFileSync } from "node:child_process";

/** Tests of the command and of the language server run the bundles, as users do. */
export default function setup() {
  execFileSync(process.execPath, ["scripts/build.mjs"], { stdio: "inherit" });
}
