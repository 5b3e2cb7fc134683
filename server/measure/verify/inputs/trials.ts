import { unlessUserError } from "../../../ir/errors";
import type { Model } from "../../../ir/model";
import { inputsOf } from "../../../runtime/inputs";
import type { Values } from "../../../runtime/messages";
import { attempt, RunFailure } from "../../../runtime/runtime";
import { fitSample } from "../../../runtime/samples/fit";
import { readSamples } from "../../../runtime/samples/read";
import type { Session } from "../../../runtime/session";
import type { Spool } from "../../spool";
import type { VerifyOptions } from "../options";
import type { Through } from "../through";
import { noTrials, type Trial, type Trials } from "../trial";
import { type Ports, portsOf } from "./ports";
import { Search } from "./search";

/**
 * Samples may be meant for either side of a change of interface. For each label, this has what reads the sample as the
 * source's, if it is that.
 */
function convertedSamples(
  paths: readonly string[],
  through: Through,
  ports: Ports,
): Map<string, () => Values | undefined> {
  const own = portsOf(through.source, through.source);
  return new Map(
    (typeof own === "string" ? [] : readSamples(paths, through.source, own)).map(({ label, read }) => [
      label,
      () => unlessUserError(() => fitSample(through.convert(read()), label, inputsOf(through.model), ports)),
    ]),
  );
}

/**
 * Runs the original on the user's inputs, or on generated ones that `after` takes too.
 *
 * @command verify
 * ### Generated inputs
 *
 * Without samples, the models run on four seeded sets of inputs, with small and larger sizes and different ranges.
 * `--dim` gives the sizes of the first set. Boolean flags get both values, and inputs with defaults are both left out
 * and overridden.
 *
 * Ids, masks, positions, lengths, counts, categories and scales are recognized by their names or their readers, and get
 * values that suit them. A decoder's mask covers its cache, which is empty in one set. If the original refuses a set,
 * other sizes are tried. Real samples make a better check, above all for detectors and models that branch on their
 * data.
 */
export async function collectTrials(
  original: Session,
  after: Model,
  options: VerifyOptions,
  spool?: Spool,
  through?: Through,
): Promise<Trials> {
  const { model } = original.setup;
  const ports = portsOf(model, after);
  if (typeof ports === "string") return noTrials(ports);
  const { inputs = [], onProgress } = options;
  const converted = through && convertedSamples([inputs].flat(), through, ports);
  const feeds = readSamples([inputs].flat(), model, ports).map(({ label, read }) => {
    const feed = converted?.get(label)?.() ?? read();
    return { label, feed: spool?.keepAll(feed) ?? feed };
  });

  onProgress?.("Loading the original");
  const failure = await attempt(original.load(feeds[0]?.feed));
  if (failure) return noTrials(`The original does not load: ${failure.message}.`);
  if (feeds.length === 0) return new Search(original, ports, options).run();

  const trials: Trial[] = [];
  const [refusals, obstacles]: [string[], string[]] = [[], []];
  for (const { label, feed } of feeds) {
    onProgress?.(`Running the original (${label})`);
    const expected = await attempt(original.run(feed));
    if (expected instanceof RunFailure) {
      const sentences = expected.cause === "refused" ? refusals : obstacles;
      sentences.push(`The original does not run (${label}): ${expected.message}.`);
    } else trials.push({ label, feed, expected: spool?.keepAll(expected) ?? expected });
  }
  // Inputs that the original refuses do not count, as long as it takes some.
  if (trials.length === 0) return { trials, obstacles: [...refusals, ...obstacles], warnings: [] };
  return { trials, obstacles, warnings: refusals };
}
