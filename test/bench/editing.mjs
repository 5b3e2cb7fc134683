// How fast a warm language server follows typing. Usage: node test/bench/editing.mjs [MODEL]
import { spawn } from "node:child_process";
import { cpus, homedir, loadavg } from "node:os";
import { basename, join, resolve } from "node:path";
import { performance } from "node:perf_hooks";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { createMessageConnection, StreamMessageReader, StreamMessageWriter } from "vscode-languageserver/node";

const DEBOUNCE_MS = 50;
const [WARM_UP_EDITS, EDITS, HOVERS] = [6, 30, 200];
/** Some edits come while the search for optimizations is still running, and some after it. */
const PAUSES_MS = [100, 600, 1500];

const cache = process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache");
const lab = process.env.GRAPHWRIGHT_LAB ?? join(cache, "graphwright-lab");
const path = resolve(process.argv[2] ?? join(lab, "stress/nodes_10k.onnx"));
const textDocument = { uri: `graphwright:${pathToFileURL(path).pathname}.view` };

const child = spawn(process.execPath, ["dist/graphwright.js", "lsp", "--stdio"], {
  stdio: ["pipe", "pipe", "inherit"],
});
const server = createMessageConnection(new StreamMessageReader(child.stdout), new StreamMessageWriter(child.stdin));
let onDiagnostics = () => {};
server.onNotification("textDocument/publishDiagnostics", (params) => onDiagnostics(params));
server.listen();
const capabilities = { textDocument: { documentSymbol: { hierarchicalDocumentSymbolSupport: true } } };
await server.sendRequest("initialize", { processId: process.pid, rootUri: null, capabilities });
await server.sendNotification("initialized", {});

let version = 1;
const nextDiagnostics = () =>
  new Promise((done) => (onDiagnostics = (params) => params.version === version && done(params.diagnostics)));

const { text } = await server.sendRequest("graphwright/openModel", { path });
const lines = text.split("\n");
void server.sendNotification("textDocument/didOpen", {
  textDocument: { ...textDocument, languageId: "onnx", version, text },
});
await nextDiagnostics();

/** `count` places, spread over the text, at the ends of the matches of `pattern`. */
function places(pattern, count) {
  const all = lines.flatMap((source, line) => {
    const match = pattern.exec(source);
    return match ? { line, character: match.index + match[0].length } : [];
  });
  return all.length === 0
    ? []
    : Array.from({ length: count }, (_, index) => all[Math.floor((index * all.length) / count)]);
}
const OPERATOR = /^ +\S+ = \w/;
const INPUT = /^ +\S+ = \w+ \("?(?=[\w/])/;
const WEIGHT = /^ +\w+\[[\d,]+\] (?=\S+ = )/;

/** Misspells an input, or with no `typo` puts it right again, and waits for the diagnostics that say so. */
async function edit(start, typo) {
  const range = { start, end: { ...start, character: start.character + (typo ? 0 : 1) } };
  const began = performance.now();
  void server.sendNotification("textDocument/didChange", {
    textDocument: { ...textDocument, version: ++version },
    contentChanges: [{ range, text: typo }],
  });
  const diagnostics = await nextDiagnostics();
  const elapsed = performance.now() - began - DEBOUNCE_MS;
  const isFlagged = diagnostics.some(({ severity, range }) => severity === 1 && range.start.line === start.line);
  if (isFlagged !== Boolean(typo)) throw new Error(`The diagnostics missed the edit on line ${start.line + 1}.`);
  return elapsed;
}

async function timed(method, paramsList) {
  const times = [];
  for (const params of paramsList) {
    const began = performance.now();
    await server.sendRequest(method, { textDocument, ...params });
    times.push(performance.now() - began);
  }
  return times;
}

function report(what, times, target = {}) {
  if (times.length === 0) return;
  const sorted = times.toSorted((a, b) => a - b);
  const figures = Object.entries({ median: sorted[sorted.length >> 1], worst: sorted.at(-1) }).map(([name, time]) => {
    if (time > target[name]) process.exitCode = 1;
    const verdict = name in target ? ` (${time > target[name] ? "OVER" : "within"} ${target[name]})` : "";
    return `${name} ${time.toFixed(1)} ms${verdict}`;
  });
  console.log(`${what.padEnd(30)}${figures.join(", ")}`);
}

console.log(`${basename(path)} on ${cpus().length} cores of ${cpus()[0].model}, load ${loadavg()[0].toFixed(1)}`);
const [edits, firstHovers] = [[], []];
for (const position of places(INPUT, (WARM_UP_EDITS + EDITS) / 2)) {
  for (const typo of ["q", ""]) {
    edits.push(await edit(position, typo));
    firstHovers.push(...(await timed("textDocument/hover", [{ position }])));
    await sleep(PAUSES_MS[edits.length % PAUSES_MS.length]);
  }
}
report("diagnostics after an edit", edits.slice(WARM_UP_EDITS), { median: 300, worst: 600 });
report("first hover after an edit", firstHovers.slice(WARM_UP_EDITS), { median: 20 });

const at = (pattern, count) => places(pattern, count).map((position) => ({ position, newName: "renamed" }));
for (const [what, pattern] of Object.entries({ "an operator": OPERATOR, "a value": INPUT, "a weight": WEIGHT })) {
  report(`hover on ${what}`, await timed("textDocument/hover", at(pattern, HOVERS)), { median: 20 });
}
const screens = places(OPERATOR, 9).map((start) => ({
  range: { start, end: { line: start.line + 150, character: 0 } },
}));
const others = {
  inlayHint: screens,
  "semanticTokens/range": screens,
  documentHighlight: at(INPUT, 9),
  completion: at(INPUT, 9),
  rename: at(INPUT, 9),
  "semanticTokens/full": Array(5).fill({}),
  documentSymbol: Array(5).fill({}),
  formatting: Array(5).fill({}),
};
for (const [method, paramsList] of Object.entries(others))
  report(method, await timed(`textDocument/${method}`, paramsList));
report("summary", await timed("graphwright/summary", Array(5).fill(textDocument)));

await server.sendRequest("shutdown");
await server.sendNotification("exit");
server.dispose();
