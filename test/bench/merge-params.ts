// Merging a 5 GB model that has a file per tensor, beside `cp` and `sync` on the same files. Needs 10 GB of disk.
import { execFileSync } from "node:child_process";
import { randomFillSync } from "node:crypto";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { machine, median, temporaryFolder, timeCommand } from "./measure";

const [TENSORS, ELEMENTS] = [500, 2_500_000];
const folder = temporaryFolder();
const [source, target] = [join(folder, "source"), join(folder, "target")];
mkdirSync(source);

const names = Array.from({ length: TENSORS }, (_, index) => `w${index}`);
const data = randomFillSync(new Float32Array(ELEMENTS));
for (const [index, name] of names.entries()) writeFileSync(join(source, name), data.fill(index, 0, 16));
const weights = names.map((name) => `float[${ELEMENTS}] ${name} = ["location": "${name}"]`);
const text = `<ir_version: 10, opset_import: ["" : 21]> g (float x) => (float[${ELEMENTS}] y) <${weights}> { y = Sum (x, ${names}) }`;
writeFileSync(join(source, "m.onnxtxt"), text);
timeCommand("convert", join(source, "m.onnxtxt"), join(source, "m.onnx"));

function afresh<Result>(work: () => Result) {
  rmSync(target, { recursive: true, force: true });
  mkdirSync(target);
  execFileSync("sync");
  return work();
}

const runs = Array.from({ length: 3 }, () => ({
  copy: afresh(() => {
    const start = performance.now();
    execFileSync("cp", ["-r", "--reflink=never", source, target]);
    execFileSync("sync");
    return (performance.now() - start) / 1000;
  }),
  ...afresh(() =>
    timeCommand("optimize", join(source, "m.onnx"), "-o", join(target, "m.onnx"), "--passes", "merge-params"),
  ),
}));
const [copy, seconds, megabytes] = (["copy", "seconds", "megabytes"] as const).map((key) =>
  median(runs.map((run) => run[key])),
);
console.log(`${machine()}; medians of ${runs.length} interleaved runs`);
console.log(
  `cp and sync: ${copy.toFixed(1)} s\nmerge-params: ${seconds.toFixed(1)} s (${(seconds / copy).toFixed(2)} times), ${megabytes.toFixed(0)} MB`,
);
