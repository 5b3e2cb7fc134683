// The peers' forms of the pretrained models, and the judge of those and of ours.
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { lab, labPython } from "../support/lab";
import { peerPython } from "./peer-environment";

export interface Figures {
  sqnr: number;
  top1: number;
  megabytes: number;
  seconds: number;
}

export const pretrained = (name: string) => join(lab, "pretrained", name);

/** Runs a function of quantize_peers.py, unless its result is in the folder. A peer that fails gives no path. */
export function peerResult(folder: string, model: string, name: string) {
  const path = join(folder, `${model}-${name}.onnx`);
  const python = name.startsWith("onnxsim") ? peerPython : labPython;
  const words = ["-B", "test/bench/quantize_peers.py", name, pretrained(model), path];
  // A quantizer that logs each node would overflow a pipe's buffer, and be ended for that.
  const options = { timeout: 1_800_000, stdio: "ignore" } as const;
  return existsSync(path) || spawnSync(python, words, options).status === 0 ? path : undefined;
}

export function judge(model: string, paths: (string | undefined)[]): (Figures | null)[] {
  const words = ["-B", "test/bench/judge_quantized.py", pretrained(model), ...paths.map((each) => each ?? "")];
  return JSON.parse(execFileSync(labPython, words, { encoding: "utf8" }));
}
