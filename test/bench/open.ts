// From starting a language server to having the text of a model, and its memory once the diagnostics are in too.
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { lab } from "../support/lab";
import { startServer } from "../support/server";
import { machine, median, peakMemoryOf, temporaryFolder } from "./measure";

const path = resolve(process.argv[2] ?? join(lab, "stress/weights_1gb.onnx"));
const runs = [];
for (let run = 0; run < 7; run++) {
  const start = performance.now();
  const server = await startServer({ storage: temporaryFolder() });
  const { text } = await server.connection.sendRequest<{ text: string }>("graphwright/openModel", { path });
  const [toText, atText] = [performance.now() - start, peakMemoryOf(server.pid)];
  const document = server.open(`graphwright:${pathToFileURL(path).pathname}.view`, text);
  await document.request("graphwright/passActions", { uri: document.uri });
  await document.diagnostics();
  runs.push([toText, atText, performance.now() - start, peakMemoryOf(server.pid)]);
  await server.stop();
}
const [toText, atText, toFindings, atFindings] = runs[0].map((_, index) =>
  Math.round(median(runs.map((run) => run[index]))),
);
console.log(`${machine()}; medians of ${runs.length} new servers`);
console.log(`text: ${toText} ms, ${atText} MB\nall findings: ${toFindings} ms, ${atFindings} MB`);
