// Which files the server reads and writes for a document.
import { linkSync, mkdirSync, readFileSync, renameSync, symlinkSync } from "node:fs";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { URI } from "vscode-uri";
import { modelPathOf } from "../../server/ide/document-uri";
import { VIEW_SCHEME, VIEW_SUFFIX } from "../../server/protocol";
import { makesLinks, scratchFolder } from "../support/files";
import { weightOf, weightsIn, writeSumModel } from "../support/protobuf";
import { startServer } from "../support/server";

const weights = { w: weightOf(1) };
const viewOf = (path: string) =>
  URI.file(path + VIEW_SUFFIX)
    .with({ scheme: VIEW_SCHEME })
    .toString();

let servers: Awaited<ReturnType<typeof startServer>>[];
beforeAll(async () => void (servers = await Promise.all([false, true].map((trusted) => startServer({ trusted })))));
afterAll(() => Promise.all(servers.map((server) => server.stop())));

async function openView(path: string, trusted = true, followLinks = false) {
  const server = servers[Number(trusted)];
  const { connection } = server;
  await connection.sendNotification("workspace/didChangeConfiguration", { settings: { graphwright: { followLinks } } });
  const { text } = await connection.sendRequest<{ text: string }>("graphwright/openModel", { path });
  const document = server.open(viewOf(path), text);
  onTestFinished(() => document.close());
  return { connection, document };
}

test("a view on a network share keeps its host", () => {
  const share = URI.parse("file://host/share/m.onnx");
  expect(modelPathOf(`${VIEW_SCHEME}://host/share/m.onnx${VIEW_SUFFIX}`)).toBe(share.fsPath);
  expect(share.fsPath).toMatch(/^[\\/]{2}host/);
});

test("a selection is not extracted onto its own model, under any of that file's names", async () => {
  const at = scratchFolder();
  const path = writeSumModel(at("m.onnx"), weights);
  linkSync(path, at("second.onnx"));
  if (makesLinks) symlinkSync(at(), at("here"));
  const bytes = readFileSync(path);
  const { connection, document } = await openView(path);
  const range = { start: document.positionOf("y = Sum"), end: document.positionOf("w)") };
  for (const name of [path, `${at()}/./m.onnx`, at("second.onnx"), at(makesLinks ? "here/m.onnx" : "M.ONNX")]) {
    const request = { uri: document.uri, version: document.version, range, path: name };
    await expect(connection.sendRequest("graphwright/extract", request)).rejects.toThrow("a name other than");
  }
  expect(readFileSync(path)).toEqual(bytes);
});

test.runIf(makesLinks).each([
  { model: "a link beside its data", trusted: false, followLinks: false, isRead: true },
  { model: "a file", trusted: true, followLinks: false, isRead: false },
  { model: "a file", trusted: false, followLinks: true, isRead: false },
  { model: "a file", trusted: true, followLinks: true, isRead: true },
])("linked data of $model, with trust $trusted and followLinks $followLinks", async (given) => {
  const at = scratchFolder();
  for (const folder of ["blobs", "model"]) mkdirSync(at(folder));
  const path = writeSumModel(at("model/m.onnx"), weights, [at("blobs/data"), "m.onnx.data"]);
  symlinkSync(at("blobs/data"), `${path}.data`);
  if (given.model !== "a file") {
    renameSync(path, at("blobs/model"));
    symlinkSync(at("blobs/model"), path);
  }
  const { connection, document } = await openView(path, given.trusted, given.followLinks);
  const saving = connection.sendRequest("graphwright/saveModel", {
    path: at("out.onnx"),
    text: document.text,
    force: true,
  });
  if (given.isRead) expect(await saving.then(() => weightsIn(at("out.onnx")))).toEqual(weights);
  else await expect(saving).rejects.toThrow("graphwright.followLinks");
});
