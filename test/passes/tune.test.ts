import { describe, expect, test } from "vitest";
import { Ranking } from "../../server/passes/tune/ranking";
import { Stopwatch } from "../../server/passes/tune/stopwatch";
import { loadTarget } from "../../server/targets/load";
import { parse } from "../support/models";

/** A timed candidate has a speed-up, which is known within 1%. */
function standing(
  id: string,
  bytes: number,
  { speedup = 0, partitions = 1, bits = 32, differs = 0, nodes = 100 } = {},
) {
  const verdict = speedup > 1.03 ? "faster" : speedup < 0.97 ? "slower" : "same";
  const work = { nodes, multiplyAdds: 1000 };
  const figures = {
    partitions,
    total: work,
    onAccelerator: work,
    share: { nodes: 1, multiplyAdds: 1 },
    harmful: { fails: 0, differs },
  };
  const time = speedup ? { speedup, verdict, low: 0.99 * speedup, high: 1.01 * speedup } : undefined;
  return { id, bytes, bits, figures, time } as Parameters<Ranking["gain"]>[0] & { id: string };
}
const original = standing("original", 100);
const timed = (id: string, bytes: number, speedup: number) => standing(id, bytes, { speedup });

describe("the recommended row", () => {
  test.each([
    ["speed", [timed("a", 26, 2), timed("b", 14, 1.5)], "a"],
    ["size", [timed("a", 26, 2), timed("b", 14, 1.5)], "b"],
    ["speed", [timed("a", 100, 2.02), timed("b", 26, 2)], "b"],
    ["size", [timed("a", 25.5, 1), timed("b", 26, 2)], "b"],
    ["speed", [timed("a", 50, 0.8)], "original"],
    ["size", [timed("a", 50, 0.8)], "a"],
    ["speed", [timed("a", 50, 1)], "a"],
    ["speed", [timed("a", 99, 1.02)], "original"],
    ["size", [timed("a", 101, 0.99)], "original"],
  ] as const)("for %s, by times (%#)", (prefer, rows, id) => {
    expect(new Ranking(prefer, true).best([original, ...rows]).id).toBe(id);
  });

  test("without times, partitions count before precision, and that before bytes", () => {
    const rows = [
      standing("split", 10, { partitions: 5, bits: 8 }),
      standing("int8", 26, { bits: 8 }),
      standing("4-bit weights", 15),
    ];
    expect(new Ranking("speed", false).best([original, ...rows]).id).toBe("int8");
    expect(new Ranking("size", false).best([original, ...rows]).id).toBe("split");
  });

  test("has no node that the target gets wrong, however small such a model is", () => {
    const rows = [standing("wrong", 10, { differs: 1 }), standing("right", 50)];
    expect(new Ranking("size", false).best([original, ...rows]).id).toBe("right");
  });
});

test("lower precision starts from the fused model, unless that is clearly slower", () => {
  const baseWith = (speedup: number) =>
    new Ranking("speed", true).base([original, timed("simplified", 100, 1.1), timed("fused", 100, speedup)]).id;
  expect([baseWith(1.09), baseWith(1)]).toEqual(["fused", "simplified"]);
});

test("no time stands for a device that did not run", async () => {
  const model = parse("g (float[4] x) => (float[4] y) { y = Relu (x) }");
  const open = (target: string, runtime: "wasm" | "native") => Stopwatch.open(model, loadTarget(target), runtime, {});
  expect(await open("qnn", "native")).toMatch(/cannot run QNN/);
  expect(await open("cpu", "wasm")).toMatch(/takes native ONNX Runtime/);
  expect(await open("webgpu", "wasm")).toMatch(/takes native ONNX Runtime/);
});
