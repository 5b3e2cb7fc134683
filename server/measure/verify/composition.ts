// Checks a model that was joined from two against running those one after the other.
import type { Model } from "../../ir/model";
import { quoted } from "../../ir/wording";
import type { Values } from "../../runtime/messages";
import { attempt, DEFAULT_TIMEOUT_SECONDS, RunFailure, withRuntime } from "../../runtime/runtime";
import { Session } from "../../runtime/session";
import { type SampleOptions, samplesFor } from "../samples";
import { compare } from "./compare";
import { describeMismatch } from "./describe";
import { portsOf } from "./inputs/ports";
import type { VerifyOptions } from "./options";
import { pinRandomness } from "./randomness";
import type { Verdict } from "./report";
import { tolerancesFor } from "./tolerance";

/** Each map is by the second model's own names. */
export interface Joints {
  /** The inputs that the first model computes, with their names there. */
  readonly computed: ReadonlyMap<string, string>;
  /** The other inputs, and the outputs, with their names in the joined model. */
  readonly inputs: ReadonlyMap<string, string>;
  readonly outputs: ReadonlyMap<string, string>;
}

interface CompositionOptions extends SampleOptions, Pick<VerifyOptions, "runtime"> {
  readonly onProgress: (message: string) => void;
}

const UNCHECKED = "Could not check the result by running";

const outputNames = ({ graph }: Model): string[] => [...new Set(graph.outputs.map(({ value }) => value.name))];

const renamed = (values: Values, names: Iterable<readonly [from: string, to: string]>): Values =>
  new Map([...names].flatMap(([from, to]) => [values.get(from) ?? []].flat().map((data) => [to, data] as const)));

/** The report is one sentence. */
export function checkComposition(
  first: Model,
  second: Model,
  joined: Model,
  joints: Joints,
  options: CompositionOptions,
): Promise<{ verdict: Verdict; report: string }> {
  return withRuntime(options.runtime, async (runtime) => {
    const unchecked = (why: string) => ({ verdict: "unchecked", report: `${UNCHECKED}: ${why}.` }) as const;
    const limits = { timeoutSeconds: DEFAULT_TIMEOUT_SECONDS, signal: undefined };
    const whole = new Session(runtime, limits, { model: joined, fetched: outputNames(joined) });
    options.onProgress("Running the result");
    const ports = portsOf(joined, joined);
    if (typeof ports === "string") return { verdict: "unchecked", report: `${UNCHECKED}. ${ports}` };
    const found = await attempt(samplesFor(whole, options));
    const { samples, areGenerated } =
      found instanceof RunFailure ? await samplesFor(whole, { ...options, triesInputs: false }) : found;
    const feed = samples[0].read();
    const actual = await attempt(whole.run(feed));

    options.onProgress("Running the two models in turn");
    const between = await attempt(
      whole
        .with({ model: first, fetched: [...new Set([...outputNames(first), ...joints.computed.values()])] })
        .run(feed),
    );
    if (between instanceof RunFailure) return unchecked(`the first model fails: ${between.message}`);
    const inputs = new Map([
      ...renamed(
        feed,
        Array.from(joints.inputs, ([own, name]) => [name, own]),
      ),
      ...renamed(
        between,
        Array.from(joints.computed, ([own, name]) => [name, own]),
      ),
    ]);
    const last = await attempt(whole.with({ model: second, fetched: outputNames(second) }).run(inputs));
    if (last instanceof RunFailure) return unchecked(`the second model fails: ${last.message}`);
    if (actual instanceof RunFailure) {
      return actual.cause === "refused"
        ? { verdict: "different", report: `The result fails: ${actual.message}.` }
        : unchecked(actual.message);
    }
    if (pinRandomness(joined, joined).isRandom) return unchecked("it runs, but draws random numbers");

    const [expected, toleranceOf] = [new Map([...between, ...renamed(last, joints.outputs)]), tolerancesFor(joined)];
    for (const [name, data] of actual) {
      // Moving to another opset may round differently, so only a gross difference counts.
      const { mismatch } = compare(expected.get(name) ?? data, data, toleranceOf(name, data.type).widest);
      if (mismatch)
        return { verdict: "different", report: `The output ${quoted(name)} ${describeMismatch(mismatch)}.` };
    }
    const on = areGenerated ? "generated inputs" : samples[0].label;
    return {
      verdict: "same",
      report: `Same: on ${on}, the result gives what the two models give when they are run in turn.`,
    };
  });
}
