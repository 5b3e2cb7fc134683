// Times a result against float. Each change between floats and integers costs a conversion and a new layout, and in a
// network with little arithmetic for its data, those can take more than the integer kernels save.
import type { Model } from "../../../ir/model";
import { measureSpeedup } from "../../../measure/profile/speedup";
import type { RuntimeName } from "../../../runtime/choice";
import type { Job } from "../scheme";
import type { Costs } from "./costs";
import type { QdqRules } from "./rules";

/** The time of a smaller model is mostly the runtime's overhead. */
const LEAST_MULTIPLY_ADDS = 1e7;

const runtimeOf = ({ target }: Job): RuntimeName => (target.name === "wasm" ? "wasm" : "native");

/** Only the target's own kernels tell its speed. A user who forces layers low wants them so at any speed. */
export function isWorthTiming(job: Job, { isCpu }: QdqRules, { totalMultiplyAdds }: Costs): boolean {
  const isAvailable = runtimeOf(job) === "wasm" || job.bench.basis.runtime.name === "native";
  return isCpu && isAvailable && job.request.lowPrecision.length === 0 && totalMultiplyAdds >= LEAST_MULTIPLY_ADDS;
}

/** A note for the report, if the candidate is slower than the model beyond doubt. */
export async function lossOfSpeed(job: Job, candidate: Model): Promise<string | undefined> {
  const { bench, request } = job;
  bench.progress("Timing the result against float");
  const options = { runtime: runtimeOf(job), threads: 1, inputs: request.runs?.inputs ?? [], dims: request.dims };
  const { verdict, speedup } = await measureSpeedup(bench.model, candidate, options);
  if (verdict !== "slower") return undefined;
  return (
    `With the layers in integers that the budget allows, the model took ${(1 / speedup).toFixed(2)} times as long as in ` +
    "float. So every layer computes in float, and only weights are quantized."
  );
}
