// How time and memory grow with the graph and with the weights, on the command line and in the language server.
// Usage: npm run bench:scaling -- [nodes-cli] [nodes-server] [documents] [weights] [--runs N] [--only NAME,...]
// `weights` needs 25 GB of disk in the temporary folder. Memory is read from /proc, so this is for Linux.
import { parseArgs } from "node:util";
import { machine } from "./measure";
import { documents } from "./scaling/documents";
import { nodesInServer, nodesOnCommandLine } from "./scaling/nodes";
import { weights } from "./scaling/weights";

const parts = { "nodes-cli": nodesOnCommandLine, "nodes-server": nodesInServer, documents, weights };

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { runs: { type: "string", default: "1" }, only: { type: "string" } },
});
const unknown = positionals.find((name) => !(name in parts));
if (unknown) throw new Error(`There is no part ${unknown}. The parts are ${Object.keys(parts).join(", ")}.`);
const options = {
  runs: Number(values.runs),
  isWanted: (name: string) => values.only?.split(",").includes(name) ?? true,
};

console.log(machine());
for (const [name, part] of Object.entries(parts)) {
  if (positionals.length === 0 || positionals.includes(name)) await part(options);
}
