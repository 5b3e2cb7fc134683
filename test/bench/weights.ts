// The time, the memory and the storage that the server takes for a pass that rewrites every weight.
import { execFileSync } from "node:child_process";
import { copyFileSync, existsSync, readdirSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { versionAt } from "../../server/formats/files/source-file";
import { loadModel } from "../../server/formats/load";
import { buildWithHalving } from "../support/halving-pass";
import { lab } from "../support/lab";
import { startServer } from "../support/server";
import { machine, peakMemoryOf, temporaryFolder } from "./measure";

const MAX_MEGABYTES = 300;

const original = resolve(process.argv[2] ?? join(lab, "stress/weights_1gb.onnx"));
const [path, storage] = [join(temporaryFolder(), "model.onnx"), temporaryFolder()];
copyFileSync(original, path);
const executable = await buildWithHalving(temporaryFolder());
// A first run stores the bytecode, which takes 40 MB more.
execFileSync(process.execPath, [executable, "--version"]);
const server = await startServer({ storage }, undefined, {}, executable);

const storedMegabytes = () =>
  readdirSync(storage, { recursive: true, encoding: "utf8" })
    .map((name) => statSync(join(storage, name), { throwIfNoEntry: false }))
    .reduce((sum, stats) => sum + (stats?.isFile() ? stats.size / 1e6 : 0), 0);

async function step<Result>(name: string, work: () => Promise<Result>) {
  const start = performance.now();
  const result = await work();
  const seconds = ((performance.now() - start) / 1000).toFixed(1);
  console.log(
    `${name}: ${seconds} s, peak ${peakMemoryOf(server.pid).toFixed()} MB, ${storedMegabytes().toFixed(1)} MB stored`,
  );
  return result;
}
const request = <Result>(method: string, params: object) =>
  server.connection.sendRequest<Result>(`graphwright/${method}`, params);

console.log(machine());
const document = await step("open", async () => {
  const { text } = await request<{ text: string }>("openModel", { path });
  const opened = server.open(`graphwright:${pathToFileURL(path).pathname}.view`, text);
  await request("passActions", { uri: opened.uri });
  await opened.diagnostics();
  return opened;
});
const action = { uri: document.uri, version: document.version, source: "halve", title: "Halve every weight" };
await step("preview", () => request("preview", action));
await step("apply", async () => {
  document.edit(await request("edits", action));
  await request("passActions", { uri: document.uri });
  await document.diagnostics();
});
await step("save", async () => {
  await request("saveModel", { path, text: document.text });
  // The saved weights are digested in the background.
  const record = join(storage, "digests", versionAt(path)!);
  while (!existsSync(record)) await delay(100);
  await request("passActions", { uri: document.uri });
});
const peak = peakMemoryOf(server.pid);
await server.stop();

const lastElements = (model: string) =>
  [...loadModel(model).graph.initializers].flatMap(({ tensor }) =>
    tensor?.elementType === "float" ? Buffer.from(tensor.content.read(tensor.byteLength - 4, 4)).readFloatLE() : [],
  );
const saved = lastElements(path);
if (!lastElements(original).every((element, index) => element / 2 === saved[index]))
  throw new Error("A weight was not halved.");
if (peak > MAX_MEGABYTES) throw new Error(`The server took more than ${MAX_MEGABYTES} MB.`);
