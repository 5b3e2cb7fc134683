// Times candidates beside the original, where this machine runs the target.
import type { Model } from "../../ir/model";
import { hasGpu } from "../../measure/profile/gpu";
import { type Estimate, measureSpeedup } from "../../measure/profile/speedup";
import { median } from "../../measure/profile/statistics";
import { type Feed, feedFor, sessionFor, timeRuns, type TimingOptions } from "../../measure/profile/timing";
import type { RuntimeName } from "../../runtime/choice";
import { attempt, HOW_TO_INSTALL, RunFailure, Runtime } from "../../runtime/runtime";
import type { Target } from "../../targets/target";
import type { Timing } from "./result";

type Device = Pick<TimingOptions, "provider"> & { readonly runtime: RuntimeName };

const WEBGPU: Device = { runtime: "native", provider: "webgpu" };
const devices = new Map<string, Device>([
  ["cpu", { runtime: "native" }],
  ["wasm", { runtime: "wasm" }],
  ["webgpu", WEBGPU],
  ["webgpu-native", WEBGPU],
]);

export class Stopwatch {
  private readonly originalTimes: number[] = [];

  private constructor(
    private readonly original: Model,
    private readonly options: TimingOptions & { readonly feed: Feed },
    private readonly firstTime: number,
  ) {}

  /** Or else why nothing can be timed. `available` is the runtime that the user's choice has led to. */
  static async open(
    original: Model,
    { name, title }: Target,
    available: RuntimeName,
    given: Pick<TimingOptions, "inputs" | "dims" | "threads">,
  ): Promise<Stopwatch | string> {
    const device = devices.get(name);
    if (!device) return `Graphwright cannot run ${title} itself.`;
    if (device.runtime === "native" && available !== "native")
      return `Timing this target takes native ONNX Runtime, and only WebAssembly is in use. ${HOW_TO_INSTALL}`;
    if (device.provider && !(await hasGpu())) return "This machine has no GPU that WebGPU can use.";
    const options = { ...given, ...device };
    const runtime = new Runtime(device.runtime, given.threads);
    const tryOriginal = async (): Promise<Stopwatch> => {
      const session = sessionFor(runtime, original, options);
      const feed = await feedFor(session, options);
      const request = await session.prepare(feed.values);
      await timeRuns(session, request, 0);
      return new Stopwatch(original, { ...options, feed }, median(await timeRuns(session, request, 0)));
    };
    const opened = await attempt(tryOriginal()).finally(() => runtime.stop());
    return opened instanceof RunFailure ? `The original does not run on ${title}: ${opened.message}.` : opened;
  }

  get timing(): Timing {
    const { feed, provider } = this.options;
    const milliseconds = this.originalTimes.length > 0 ? median(this.originalTimes) : this.firstTime;
    return { conditions: feed.conditions, isOnGpu: provider !== undefined, milliseconds };
  }

  /** Rejects with a `UserError` if the candidate does not run. */
  async time(candidate: Model, onProgress: (message: string) => void): Promise<Estimate> {
    const options = { ...this.options, names: ["The original", "It"] as const, onProgress };
    const { speedup, low, high, verdict, milliseconds, pairs } = await measureSpeedup(
      this.original,
      candidate,
      options,
    );
    this.originalTimes.push(milliseconds[0]);
    return { speedup, low, high, verdict, milliseconds, pairs };
  }
}
