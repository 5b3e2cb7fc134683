import { execFileSync } from "node:child_process";
import { dirname, join } from "node:path";
import { lab, labPython } from "../support/lab";

const PEERS = ["onnxsim", "onnxslim", "onnxscript", "onnxruntime"];

export const peerPrograms = join(lab, "peers/bin");
export const peerPython = join(peerPrograms, "python");

/** Gives the versions. The peers have an environment of their own, so that the lab's stays as the tests know it. */
export function installNewestPeers() {
  execFileSync(labPython, ["-m", "venv", dirname(peerPrograms)]);
  execFileSync(peerPython, ["-m", "pip", "install", "--quiet", "--upgrade", "onnx", ...PEERS]);
  const installed = execFileSync(peerPython, ["-m", "pip", "freeze"], { encoding: "utf8" }).split("\n");
  return installed.filter((line) => PEERS.includes(line.split("==")[0])).map((line) => line.replace("==", " "));
}
