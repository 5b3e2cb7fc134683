// CPU time of shape inference. Run: node scripts/run.mjs test/bench/shapes.ts
import { join } from "node:path";
import { inferShapes } from "../../server/analysis/shapes";
import { loadModel } from "../../server/formats/load";
import { lab } from "../support/lab";

for (const name of ["models/llama.onnx", "stress/nodes_10k.onnx", "stress/nodes_100k.onnx"]) {
  const model = loadModel(join(lab, name));
  const times = Array.from({ length: 11 }, () => {
    const start = process.cpuUsage();
    inferShapes(model);
    const { user, system } = process.cpuUsage(start);
    return Math.round((user + system) / 1000);
  });
  console.log(`${name}: first run ${times[0]} ms, median of 11 ${times.toSorted((a, b) => a - b)[5]} ms`);
}
