// What many small open documents cost the language server.
import { readdirSync } from "node:fs";
import { startServer } from "../../support/server";
import { peakMemoryOf, temporaryFolder } from "../measure";
import { chainText } from "./models";
import { printHeading, printRow } from "./report";

const [MORE_DOCUMENTS, NODES] = [30, 300];
const SAMPLE_EVERY_MS = 20;

export async function documents() {
  const server = await startServer({ storage: temporaryFolder() });
  const countThreads = () => readdirSync(`/proc/${server.pid}/task`).length;
  let threads = 0;
  const sampler = setInterval(() => (threads = Math.max(threads, countThreads())), SAMPLE_EVERY_MS);

  async function use(id: number) {
    const document = server.open(`untitled:${id}`, chainText(`g${id}`, NODES));
    const findings = () =>
      Promise.all([document.diagnostics(), document.request("graphwright/passActions", { uri: document.uri })]);
    await findings();
    document.replace("Relu", "Tanh");
    await Promise.all([findings(), document.hover("Tanh")]);
  }

  async function step(name: string, ids: number[]) {
    const start = performance.now();
    await Promise.all(ids.map(use));
    const seconds = (performance.now() - start) / 1000;
    printRow(name, `${seconds.toFixed(2)} s`, `${peakMemoryOf(server.pid).toFixed(0)} MB`, String(threads));
  }

  printHeading(`Documents of ${NODES} nodes, each opened, edited and hovered`, "Open", "Time", "Peak", "Most threads");
  await step("One", [0]);
  await step(
    `${MORE_DOCUMENTS} more at once`,
    Array.from({ length: MORE_DOCUMENTS }, (_, index) => index + 1),
  );
  clearInterval(sampler);
  await server.stop();
}
