import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { getPriority } from "node:os";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, onTestFinished, test } from "vitest";
import { CancellationTokenSource, LSPErrorCodes } from "vscode-languageserver/node";
import { scratchFolder } from "../support/files";
import { withHeader } from "../support/models";
import { childrenOf, seesProcesses } from "../support/processes";
import { weightOf, weightsIn, writeSumModel } from "../support/protobuf";
import { startServer } from "../support/server";

const PATIENT = { timeout: 50_000 };
const weights = { a: weightOf(1), b: weightOf(2) };
const twins =
  withHeader(`g (float[2] x, float[2] given = {1, 2}) => (float[2] y) <float[2] a = {1, 2}, float[2] b = {1, 2}> {
  y = Sum (x, given, a, b)
}`);
const hasOffers = (diagnostics) => diagnostics.some(({ code }) => code === "duplicate-constant");
const preloading = (path: string) => `--require ${JSON.stringify(resolve(path))}`;

async function start(options = {}, env = {}) {
  const server = await startServer(options, undefined, env);
  onTestFinished(() => server.kill());
  const messages: string[] = [];
  server.connection.onNotification("window/showMessage", ({ message }) => void messages.push(message));
  return {
    ...server,
    messages,
    print: async (path: string) =>
      (await server.connection.sendRequest<{ text: string }>("graphwright/openModel", { path })).text,
    save: (path: string, text: string) => server.connection.sendRequest("graphwright/saveModel", { path, text }),
  };
}

test("text that a killed server failed to save is saved by the next, whichever step it was killed at", async () => {
  const storage = scratchFolder()();
  const survivor = await start({ storage });
  // In turn: while it writes the model, while it keeps the dropped weight, and just after it has replaced the model.
  for (const [call, step, expected] of [
    ["fsyncSync", "1", weights],
    ["renameSync", "1", weights],
    ["fsyncSync", "4", { a: weights.a }],
  ] as const) {
    const at = scratchFolder();
    const path = writeSumModel(at("m.onnx"), weights);
    const original = await survivor.print(path);
    const edited = original.replace(/,\s*float\[600\] b = \S+/, "").replace(", b)", ")");
    rmSync(`${storage}/items`, { recursive: true, force: true });
    const fault = { FAULT: "kill", FAULT_CALLS: call, FAULT_STEP: step };
    const victim = await start({ storage }, { ...fault, NODE_OPTIONS: preloading("test/formats/inject-fault.cjs") });
    victim.save(path, edited).catch(() => undefined);
    await victim.exited;
    expect(weightsIn(path)).toEqual(expected);

    await survivor.save(path, edited);
    expect([weightsIn(path), readdirSync(at())]).toEqual([{ a: weights.a }, ["m.onnx"]]);
    await survivor.save(path, original);
    expect(weightsIn(path)).toEqual(weights);
  }
});

test("a save that cannot keep the old weights in storage is refused, and works once it can", async () => {
  const [at, storage] = [scratchFolder(), scratchFolder()];
  const server = await start({ storage: storage() });
  const path = writeSumModel(at("m.onnx"), weights);
  const [bytes, edited] = [readFileSync(path), (await server.print(path)).replace("Sum", "Max")];
  writeFileSync(storage("moves"), "in the way");
  await expect(server.save(path, edited)).rejects.toThrow(`Cannot write to Graphwright's storage in ${storage()}`);
  expect([readFileSync(path), readdirSync(at())]).toEqual([bytes, ["m.onnx"]]);
  rmSync(storage("moves"));
  await server.save(path, edited);
  expect(await server.print(path)).toContain("Max");
});

test("text files are served where the temporary folder cannot be written", async () => {
  const at = scratchFolder();
  const path = writeSumModel(at("m.onnx"), weights);
  const server = await start({}, { TMPDIR: path, TEMP: path });
  expect(hasOffers(await server.open("untitled:twins", twins).diagnostics(hasOffers))).toBe(true);
  await expect(server.print(path)).rejects.toThrow("Cannot write to Graphwright's storage");
});

test("a model that the editor has overwritten with its text is made whole from the spare", async () => {
  const server = await start({ storage: scratchFolder()() });
  const path = writeSumModel(scratchFolder()("m.onnx"), weights);
  const text = await server.print(path);
  await server.connection.sendRequest("graphwright/keepSpare", { path });
  writeFileSync(path, text);
  await server.save(path, text);
  expect(weightsIn(path)).toEqual(weights);
});

describe("a worker that dies", () => {
  async function startFragile(fault: string) {
    const faultSwitch = scratchFolder()("switch");
    const setFault = (next: string) => writeFileSync(faultSwitch, next);
    setFault(fault);
    const server = await start(
      {},
      { NODE_OPTIONS: preloading("test/lsp/break-worker.cjs"), FAULT_SWITCH: faultSwitch },
    );
    const document = server.open(pathToFileURL(resolve("twins.onnxtxt")).href, twins);
    return { server, document, setFault };
  }

  test("in a search for optimizations is reported once, and does not pass for nothing to offer", async () => {
    const { server, document, setFault } = await startFragile("inspect memory");
    const passActions = () => document.request("graphwright/passActions", { uri: document.uri });
    await expect.poll(() => server.messages, PATIENT).toHaveLength(1);
    await expect(passActions()).rejects.toThrow("ran out of memory");
    setFault("");
    expect(await passActions()).not.toEqual([]);
    expect(server.messages).toEqual([
      "twins.onnxtxt could not be searched for optimizations. Graphwright's worker ran out of memory. Your text is unchanged.",
    ]);
  });

  test("in a hover is replaced by one that has the text and its offers", async () => {
    const { document, setFault } = await startFragile("hover exit");
    await document.diagnostics(hasOffers);
    await expect(document.hover("b =")).rejects.toThrow("worker stopped");
    setFault("");
    expect(await document.hover("b =")).toContain("duplicate-constant");
  });

  test("takes only its own call with it, though the documents share it", async () => {
    const { server, document, setFault } = await startFragile("");
    const other = server.open("untitled:other", twins);
    await Promise.all([document.diagnostics(hasOffers), other.diagnostics(hasOffers)]);
    setFault("outline exit");
    const [outline, hover] = [document.request("textDocument/documentSymbol"), other.hover("b =")];
    await expect(outline).rejects.toThrow("worker stopped");
    expect(await hover).toContain("duplicate-constant");
  });

  test("or hangs is left to its document, which can still be closed", async () => {
    const { server, document, setFault } = await startFragile("");
    const other = server.open("untitled:other", twins);
    await Promise.all([document.diagnostics(hasOffers), other.diagnostics(hasOffers)]);
    setFault("outline hang");
    const outline = document.request("textDocument/documentSymbol");
    expect(await other.hover("b =")).toContain("duplicate-constant");
    void document.close();
    await expect(outline).rejects.toMatchObject({ code: LSPErrorCodes.RequestCancelled });
  });

  test("in a check is reported, and takes the outdated diagnostics with it", async () => {
    const { server, document, setFault } = await startFragile("");
    await document.diagnostics(hasOffers);
    setFault("analyze exit");
    document.replace("Sum", "Max");
    expect(await document.diagnostics()).toEqual([]);
    expect(server.messages[0]).toContain("twins.onnxtxt could not be checked.");
    setFault("");
    document.replace("Max", "Sum");
    expect(hasOffers(await document.diagnostics(hasOffers))).toBe(true);
  });
});

test.runIf(seesProcesses)(
  "a long verification gives way to other threads, and leaves no process when cancelled",
  async () => {
    const endless = withHeader(`g (float[1] x) => (float[1] y) <bool go = {1}> {
    y = Loop ("", go, x) <body = b (int64 i, bool c, float[1] v) => (bool d, float[1] w) { d = Identity (c)  w = Neg (v) }>
  }`);
    const path = scratchFolder()("endless.onnxtxt");
    writeFileSync(path, endless);
    const server = await start();
    const { uri } = server.open(pathToFileURL(path).href, endless);
    const cancellation = new CancellationTokenSource();
    const verifying = server.connection.sendRequest("graphwright/verify", { uri }, cancellation.token);
    await expect.poll(() => childrenOf(server.pid), PATIENT).toHaveLength(1);
    const priorities = () => readdirSync(`/proc/${server.pid}/task`).map((thread) => getPriority(Number(thread)));
    await expect.poll(priorities, PATIENT).toContain(Math.min(getPriority() + 5, 19));
    expect(getPriority(server.pid)).toBe(getPriority());
    cancellation.cancel();
    await expect(verifying).rejects.toMatchObject({ code: LSPErrorCodes.RequestCancelled });
    await expect.poll(() => childrenOf(server.pid), PATIENT).toEqual([]);
  },
);

test("a request that comes before the settings waits for them", async () => {
  const server = await startServer({}, { workspace: { configuration: true } });
  onTestFinished(() => server.kill());
  let summary;
  const asked = new Promise<void>((done) =>
    server.connection.onRequest("workspace/configuration", () => {
      const { uri } = server.open("untitled:twins", twins);
      summary = server.connection.sendRequest("graphwright/acceleratorSummary", { uri });
      done();
      return [{ target: "coreml" }];
    }),
  );
  await asked;
  expect((await summary).title).toContain("Core ML");
});

test("a hover does not repeat the diagnostics that the editor puts in it", async () => {
  const document = (await start({ diagnosticsInHover: true })).open("untitled:twins", twins);
  await document.diagnostics(hasOffers);
  expect(await document.hover("given =")).not.toContain("override");
  expect(await document.hover("given, a")).toContain("so a caller can override it");
});

test("a hover gives a hint's reason wherever the editor does not mark that hint", async () => {
  const names = Array.from({ length: 520 }, (_, index) => `given${index}_end`);
  const inputs = names.map((name) => `float[2] ${name} = {1, 2}`).join(",\n");
  const text = withHeader(`g (${inputs}) => (float[2] y) { y = Sum (${names.join()}) }`);
  const document = (await start({ diagnosticsInHover: true })).open("untitled:many", text);
  await document.diagnostics((diagnostics) => diagnostics.length >= names.length);
  expect(await document.hover("given1_end")).not.toContain("override");
  expect(await document.hover("n1_end")).toContain("override");
  expect(await document.hover("given519_end")).toContain("override");
});
