// The default pipeline on 1 GB and on 10 GB of weights.
import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { lab } from "../../support/lab";
import { startServer } from "../../support/server";
import { temporaryFolder, timeCommand } from "../measure";
import { writeModelOfWeights } from "./models";
import { type Measurement, memory, type Options, printHeading, printRow, summarize, time } from "./report";
import { measureSession } from "./session";

const models: Record<string, (folder: string) => string> = {
  weights_1gb: () => join(lab, "stress/weights_1gb.onnx"),
  rewritten_1gb: (folder) => writeModelOfWeights(folder, 1, 2048),
  rewritten_10gb: (folder) => writeModelOfWeights(folder, 10, 4096),
};

/** The result and the server's storage are as large as the model, so they go at once. */
async function inScratchFolder(work: (folder: string) => Measurement | Promise<Measurement>) {
  const folder = temporaryFolder();
  const measurement = await work(folder);
  rmSync(folder, { recursive: true });
  return measurement;
}

/** From opening the model in a new server to having saved the result. */
async function optimizeInServer(path: string, folder: string): Promise<Measurement> {
  const storage = join(folder, "storage");
  mkdirSync(storage);
  const server = await startServer({ storage });
  const actions = new Map([["default", { source: "pipeline" }]]);
  const steps = [...(await measureSession(server, path, actions, join(folder, "out.onnx"))).values()];
  await server.stop();
  return { ...summarize(steps), seconds: steps.reduce((sum, { seconds }) => sum + seconds, 0) };
}

export async function weights({ runs, isWanted }: Options) {
  printHeading("Weights, under the default pipeline", "Model", "Command line", "Its peak", "Server", "Its peak");
  for (const [name, write] of Object.entries(models)) {
    if (!isWanted(name)) continue;
    const source = temporaryFolder();
    const path = write(source);
    const [commands, sessions]: Measurement[][] = [[], []];
    for (let run = 0; run < runs; run++) {
      commands.push(await inScratchFolder((folder) => timeCommand("optimize", path, "-o", join(folder, "out.onnx"))));
      sessions.push(await inScratchFolder((folder) => optimizeInServer(path, folder)));
    }
    printRow(name, ...[commands, sessions].map(summarize).flatMap((each) => [time(each), memory(each)]));
    rmSync(source, { recursive: true });
  }
}
