// Finds generated inputs that the original accepts.
import { elementCountOf } from "../../../ir/element-type";
import { required } from "../../../ir/errors";
import { grouped, listed, printable, quoted } from "../../../ir/wording";
import type { Values } from "../../../runtime/messages";
import { attempt, RunFailure } from "../../../runtime/runtime";
import type { Session } from "../../../runtime/session";
import type { VerifyOptions } from "../options";
import { noTrials, type Trial, type Trials } from "../trial";
import type { Ports } from "./ports";
import { type Scenario, scenarios, type Relaxation, relaxations, typicalScenario } from "./scenarios";
import { type Input, SizeSpace } from "./sizes";
import { roleOf, sizeHints } from "./uses";
import { fill, override } from "./values";

const USUAL_RANK = 2;
/** Sizes of our own choosing make no input larger than this, or than this many times its fixed part. */
const MAX_ELEMENTS = 1 << 22;
const MAX_GROWTH = 64;
/** Of all generated inputs together. Two runs must fit into the runtime's 4 GB. */
const MAX_ELEMENTS_FED = 2 ** 28;
/** Once some inputs have run, the search for others is short. */
const MAX_REFUSALS_AFTER_SUCCESS = 12;
const MAX_CRASHES = 3;
const MAX_SIZES_SHOWN = 6;

type Flags = ReadonlyMap<Input, boolean>;

export class Search {
  private readonly inputs: readonly Input[];
  private readonly given: ReadonlyMap<string, number>;
  private readonly fixed: Map<string, number>;
  private readonly ladder: readonly Relaxation[];
  /** The relaxations that have worked before. They are tried first once a scenario fails as it is. */
  private readonly proven = new Set<Relaxation>();
  private readonly trials: Trial[] = [];
  private readonly failures: { label: string; feed: Values; failure: RunFailure }[] = [];
  private isOversized = false;
  /** Otherwise any inputs count as accepted, and have no outputs. */
  private triesInputs = true;
  /** What became of the sizes that the user gave. */
  private givenSizes: "refused" | "oversized" | "run" = "refused";

  constructor(
    private readonly original: Session,
    private readonly ports: Ports,
    private readonly options: Pick<VerifyOptions, "dims" | "onProgress">,
  ) {
    const { model } = original.setup;
    this.inputs = ports.required.map((port) => ({ ...port, role: roleOf(model, port) }));
    this.given = new Map(Object.entries(options.dims ?? {}));
    this.fixed = new Map(ports.fixedSizes);
    // A default, or a constant in an input's place, settles the symbols in that input's shape.
    for (const { value, type } of model.graph.inputs) {
      const dims = ports.frozen.get(value.name)?.dims ?? value.initializer?.dims ?? [];
      dims.forEach((size, axis) => {
        const symbol = type?.kind === "tensor" ? type.shape?.[axis] : undefined;
        if (typeof symbol === "string") this.fixed.set(symbol, size);
      });
    }
    this.ladder = relaxations(this.inputs.flatMap(({ value }) => sizeHints(model, value)));
  }

  async run(): Promise<Trials> {
    const { flags } = this;
    const flagsRun = new Set<string>();
    const toOverride: Trial[] = [];
    const wanted = this.inputs.length === 0 ? scenarios.slice(0, 1) : scenarios;
    for (const [index, scenario] of wanted.entries()) {
      for (const values of flagSettings(flags, index)) {
        const trial = await this.find(scenario, values, index === 0);
        if (trial) for (const label of flagLabels(values)) flagsRun.add(label);
        if (trial && (scenario.overrides || toOverride.length === 0)) toOverride.push(trial);
      }
    }
    const plain = this.trials.length;
    if (this.ports.optional.length > 0) for (const trial of toOverride) await this.overrideDefaults(trial);

    const flagsMissed = flagSettings(flags, 0)
      .flatMap(flagLabels)
      .filter((label) => !flagsRun.has(label));
    const gaps = [
      ...(this.given.size > 0 && this.givenSizes === "refused" ? [`with ${sizesText(this.given)}`] : []),
      ...(flagsMissed.length > 0 ? [`with ${listed(flagsMissed)}`] : []),
      ...(this.ports.optional.length > 0 && this.trials.length === plain ? ["that overrides its defaults"] : []),
    ];
    return this.outcome(gaps);
  }

  /** The first inputs that the model accepts, or else the first that it refused, or else why there are none. */
  async first(triesInputs: boolean): Promise<Pick<Trial, "label" | "feed"> | string> {
    this.triesInputs = triesInputs;
    const [flags = new Map<Input, boolean>()] = flagSettings(this.flags, 0);
    const trial = await this.find(required(scenarios[0], "a scenario"), flags, true);
    return trial ?? this.failures[0] ?? this.outcome([]).obstacles.join(" ");
  }

  /** Up to `count` sets of inputs of typical sizes that the model accepts, or else why there are none. */
  async several(count: number): Promise<Values[] | string> {
    const settings = flagSettings(this.flags, 0);
    for (let seed = 0; seed < (this.inputs.length > 0 ? count : 1); seed++) {
      // Flags change after every second set, so that each half of the sets has both of their settings.
      const flags = settings[(seed >> 1) % settings.length] ?? new Map<Input, boolean>();
      await this.find({ ...typicalScenario, seed }, flags, true);
      if (this.trials.length === 0 && seed >= 2 * (settings.length - 1)) break;
    }
    return this.trials.length > 0 ? this.trials.map(({ feed }) => feed) : this.outcome([]).obstacles.join(" ");
  }

  private get flags(): Input[] {
    return this.inputs.filter(({ role }) => role.kind === "flag");
  }

  private outcome(gaps: readonly string[]): Trials {
    const { trials, failures } = this;
    const worst = failures.find(({ failure }) => failure.cause !== "refused") ?? failures[0];
    const why = worst ? ` With ${worst.label}: ${worst.failure.message}.` : "";
    const tooMany = `would have more than ${grouped(MAX_ELEMENTS_FED)} elements, which is the limit for generated inputs`;
    if (trials.length === 0 && failures.length === 0 && this.isOversized) return noTrials(`The inputs ${tooMany}.`);
    if (trials.length === 0) {
      const advice = this.inputs.length > 0 ? " Supply samples." : "";
      return { trials, obstacles: [`The original ran on none of the generated inputs.${why}${advice}`], warnings: [] };
    }
    const warnings = gaps.map((gap) => `The original accepted no run ${gap}, so that case is not covered.`);
    const lacksGiven = this.given.size > 0 && this.givenSizes === "oversized";
    const obstacles = [
      ...(worst && worst.failure.cause !== "refused" ? [`The original did not get through all runs.${why}`] : []),
      ...(lacksGiven ? [`With ${sizesText(this.given)}, the inputs ${tooMany}.`] : []),
    ];
    return { trials, obstacles, warnings };
  }

  private get isExhausted(): boolean {
    const causes = this.failures.map(({ failure }) => failure.cause).filter((cause) => cause !== "refused");
    return causes.includes("timeout") || causes.length >= MAX_CRASHES;
  }

  private async find(scenario: Scenario, flags: Flags, isFirst: boolean): Promise<Trial | undefined> {
    const tried = new Set<string>();
    for (const relaxation of [{}, ...this.proven, ...this.ladder]) {
      if (this.isExhausted || (this.trials.length > 0 && tried.size > MAX_REFUSALS_AFTER_SUCCESS)) break;
      const { numbers, rank = USUAL_RANK, keepsGiven } = relaxation;
      const given = isFirst || keepsGiven ? this.given : new Map<string, number>();
      const sizes = new SizeSpace(this.inputs, this.fixed, rank).sizes(scenario, relaxation, given);
      if (!sizes) continue;
      if ([...sizes.shapes.values()].reduce((sum, dims) => sum + elementCountOf(dims), 0) > MAX_ELEMENTS_FED) {
        this.isOversized = true;
        if (isFirst && tried.size === 0) this.givenSizes = "oversized";
        continue;
      }
      if (given.size === 0 && [...sizes.shapes].some(([input, dims]) => isTooLarge(input, dims))) continue;
      const key = JSON.stringify([numbers, ...sizes.shapes.values()]);
      if (tried.has(key)) continue;
      tried.add(key);

      const filling = {
        seed: `${scenario.spread}${scenario.seed ?? ""}`,
        sizes,
        spread: scenario.spread,
        numbers,
        flags,
      };
      const feed = new Map(this.ports.frozen);
      for (const [input, dims] of sizes.shapes) feed.set(input.value.name, fill(input, dims, filling));
      const more = sizes.labels.length > MAX_SIZES_SHOWN ? ["…"] : [];
      const parts = [...sizes.labels.slice(0, MAX_SIZES_SHOWN), ...more, ...flagLabels(flags)];
      const label = parts.join(", ");
      const isAmbiguous = sizes.labels.length === 0 || this.trials.some((earlier) => earlier.label === label);
      const sample = isAmbiguous ? [`sample ${scenarios.indexOf(scenario) + 1}`] : [];
      const trial = await this.offer([...parts, ...sample].join(", "), feed);
      if (!trial) continue;
      this.proven.add(relaxation);
      if (isFirst || keepsGiven) this.givenSizes = "run";
      return trial;
    }
    return undefined;
  }

  private async overrideDefaults({ label, feed }: Trial): Promise<void> {
    const { optional } = this.ports;
    const names = listed(optional.map(({ value }) => quoted(value.name)));
    for (const changesAll of [true, false]) {
      const overridden = new Map(feed);
      for (const port of optional) {
        const data = override(port, label, changesAll);
        if (data) overridden.set(port.value.name, data);
      }
      if (this.isExhausted || (await this.offer(`${label}, overriding ${names}`, overridden))) return;
    }
  }

  private async offer(label: string, feed: Values): Promise<Trial | undefined> {
    this.options.onProgress?.(`Running the original (${label})`);
    const expected: Values | RunFailure = this.triesInputs ? await attempt(this.original.run(feed)) : new Map();
    if (expected instanceof RunFailure) {
      this.failures.push({ label, feed, failure: expected });
      return undefined;
    }
    const trial = { label, feed, expected };
    this.trials.push(trial);
    return trial;
  }
}

/**
 * Two opposite settings of the boolean inputs. Over four scenarios, three such inputs go through all their
 * combinations.
 */
function flagSettings(flags: readonly Input[], scenarioIndex: number): Flags[] {
  const isSet = (position: number): boolean => [1, 2].includes(position & scenarioIndex);
  const opposites = flags.length > 0 ? [false, true] : [false];
  return opposites.map((opposite) => new Map(flags.map((flag, position) => [flag, isSet(position) !== opposite])));
}

function sizesText(sizes: ReadonlyMap<string, number>): string {
  return Array.from(sizes, ([symbol, size]) => `${printable(symbol)}=${size}`).join(", ");
}

function flagLabels(flags: Flags): string[] {
  return [...flags].map(([{ value }, isSet]) => `${printable(value.name)}=${String(isSet)}`);
}

function isTooLarge({ shape }: Input, dims: readonly number[]): boolean {
  const fixedPart = elementCountOf(dims.filter((size, axis) => size === shape?.[axis]));
  return elementCountOf(dims) > Math.max(MAX_ELEMENTS, MAX_GROWTH * fixedPart);
}
