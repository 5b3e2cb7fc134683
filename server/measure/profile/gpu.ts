// Whether WebGPU runs on a GPU here. Without one, it falls back to a driver that computes on the CPU.
import { parseModel } from "../../formats/text/parse-model";
import { makeData } from "../../runtime/data";
import { attempt, RunFailure, Runtime } from "../../runtime/runtime";
import { sessionFor, timeRuns, type TimingOptions } from "./timing";

const SIZE = 768;
const PRODUCTS = `<ir_version: 8, opset_import: ["" : 17]>
products (float[${SIZE},${SIZE}] x) => (float[${SIZE},${SIZE}] y) {
  a = MatMul (x, x)
  b = MatMul (a, x)
  y = MatMul (b, x)
}`;
/** A GPU costs the CPU at most a thread that waits for it. A software driver costs ten times the CPU's own kernels and more. */
const MOST_CPU_TIME = 2;

/** The runtime does not name its adapter, so this compares the CPU time that some products take on it and without it. */
export async function hasGpu(): Promise<boolean> {
  const { model } = parseModel(PRODUCTS, { folder: undefined });
  const feed = new Map([["x", makeData("float", [SIZE, SIZE], () => 1 / SIZE)]]);
  const runtime = new Runtime("native", 1);
  const cpuTimeOn = async (provider: TimingOptions["provider"]): Promise<number> => {
    const session = sessionFor(runtime, model, { provider });
    const request = await session.prepare(feed);
    const usedAfterRun = async (): Promise<number> => {
      await timeRuns(session, request, 0);
      const { user, system } = await session.call("cpuUsage", undefined);
      return user + system;
    };
    // The first run compiles the shaders.
    const start = await usedAfterRun();
    return (await usedAfterRun()) - start;
  };
  try {
    const onAdapter = await attempt(cpuTimeOn("webgpu"));
    return !(onAdapter instanceof RunFailure) && onAdapter < MOST_CPU_TIME * (await cpuTimeOn(undefined));
  } finally {
    runtime.stop();
  }
}
