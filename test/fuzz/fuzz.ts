import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createContext, runInContext } from "node:vm";
import { joined } from "../../server/formats/binary/output";
import { decodeModel } from "../../server/formats/binary/read-model";
import { encodeModel } from "../../server/formats/binary/write-model";
import { DataFolder, entriesAsRead } from "../../server/formats/files/data-folder";
import { loadModelFile } from "../../server/formats/load";
import { printProto } from "../../server/formats/proto/print-proto";
import { StandardDialect } from "../../server/formats/text/dialect";
import { printModel } from "../../server/formats/text/print-model";
import { UserError } from "../../server/ir/errors";
import { awkwardNumbers, modelWithEverything } from "../formats/everything";
import { filesUnder } from "../support/lab";
import { bytesOfJson, jsonOfBytes, modelBytes } from "../support/protobuf";
import { seeded } from "../support/seeded";
import { exercise } from "./exercise";
import { mutateFields } from "./mutate-fields";
import { mutateBinary, mutateText } from "./mutate-file";

export const endings = ["onnx", "onnxtxt", "json", "txtpb"];

const LARGEST_SAMPLE = 20_000;

/** Only a script can be given a time limit. */
const context = createContext();

/** The project's samples, and the small models under `folder`. */
export function corpusWith(folder?: string) {
  const samples = ["tour.onnxtxt", "model.onnxtxt", "ge_onnx_00001_graph_0_Build.pbtxt"].map((name) => {
    const { model, parsed } = loadModelFile(join("test/formats/samples", name));
    return parsed?.proto?.bytes ?? joined(encodeModel(model, entriesAsRead));
  });
  const others = (folder ? filesUnder(folder, ".onnx") : []).filter((path) => statSync(path).size <= LARGEST_SAMPLE);
  // The first has the most to offer to the passes.
  const models = [samples[0], samples[0], ...samples, ...[modelWithEverything, awkwardNumbers].map(modelBytes)];
  return [...models, ...others.map((path) => readFileSync(path))].map(jsonOfBytes);
}

function textOf(bytes: Buffer, ending: string) {
  if (ending !== "onnxtxt")
    return Buffer.concat(printProto(bytes, ending === "json" ? "json" : "textproto").pieces).toString();
  try {
    return printModel(decodeModel(bytes, new DataFolder(undefined, false)).model, new StandardDialect(entriesAsRead));
  } catch (error) {
    if (error instanceof UserError) return "";
    throw error;
  }
}

/**
 * Writes the file that `seed` stands for into `folder`, and puts it through everything. A failure names the seed.
 * Past `patienceMs`, the round is ended as a hang.
 */
export async function fuzzOnce(
  corpus: ReturnType<typeof corpusWith>,
  seed: number,
  folder: string,
  patienceMs?: number,
) {
  const ending = endings[seed % endings.length];
  const path = join(folder, `fuzzed.${ending}`);
  const random = seeded(seed);
  const guarded = (work) => runInContext("work()", Object.assign(context, { work }), { timeout: patienceMs });
  const write = () => {
    const bytes = Buffer.from(bytesOfJson(mutateFields(random.pick(corpus), random)));
    const isDamaged = random.below(3) === 0;
    if (ending === "onnx") writeFileSync(path, isDamaged ? mutateBinary(bytes, random) : bytes);
    else writeFileSync(path, isDamaged ? mutateText(textOf(bytes, ending), random) : textOf(bytes, ending));
  };
  try {
    guarded(write);
    return `${ending} ${await exercise(path, random, guarded)}`;
  } catch (cause) {
    throw new Error(`Seed ${seed} fails.`, { cause });
  }
}
