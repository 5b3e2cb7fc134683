import type { Model } from "../../server/ir/model";
import type { VerifyOptions } from "../../server/measure/verify/options";
import { describeReport, verify } from "../../server/measure/verify/verify";
import { Runtime } from "../../server/runtime/runtime";
import { parse } from "./models";

/** Starts on first use, and ends with the test process. */
export const runtime = new Runtime();
let previous: Promise<unknown> = Promise.resolve();

const modelOf = (source: Model | string) => (typeof source === "string" ? parse(source) : source);

/** Like `verify`, on models or their text, but in one warm runtime. */
export function verifyWarm(before: Model | string, after: Model | string, options: VerifyOptions = {}) {
  const report = previous.then(() => verify(modelOf(before), modelOf(after), { ...options, runtime }));
  previous = report.catch(() => undefined);
  return report;
}

/** Runs both models in ONNX Runtime on generated inputs, and throws unless the verdict is `same`. */
export async function expectSameOutputs(before: Model | string, after: Model | string, options: VerifyOptions = {}) {
  const report = await verifyWarm(before, after, { skipOptimizedRun: true, ...options });
  if (report.verdict !== "same") throw new Error(describeReport(report));
}
