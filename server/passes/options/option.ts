// An option is declared once. Its flag, its setting, its prompt, its place in recipes and its row in the manual all
// follow from that declaration.
import * as v from "valibot";
import { UserError } from "../../ir/errors";
import { listed, quoted } from "../../ir/wording";
import { parseByteSize } from "../byte-size";

/** How a value is typed after a flag or into a prompt. */
export interface TextForm<Value> {
  /** Such as `size`, for `--budget <size>`. */
  readonly placeholder: string;
  readonly choices?: readonly string[];
  readonly isRepeatable?: boolean;
  /** Gives JSON for the schema to check. `earlier` is what the same flag has been given before. */
  read(text: string, earlier: Value | undefined): unknown;
}

export interface Declaration {
  /** Full sentences. Code stands between backticks. */
  readonly help: string;
  /** Without its dashes, if it is not the option's name in kebab case. With false there is none. */
  readonly flag?: string | false;
  /** Makes it a `graphwright.*` setting. An object adds to its entry in `package.json`, and its `note` to the help. */
  readonly setting?: boolean | Readonly<Record<string, unknown>>;
  /** Offers the pass in the editor also with a question for this option. */
  readonly prompt?: boolean;
  /** Giving the flag to `optimize` runs the pass before the others, or with `last` after them. */
  readonly runsPass?: boolean | "last";
}

export interface Option<Value = unknown> extends Declaration {
  /** Reads JSON from a recipe, a setting or a request. It also accepts what it has given. */
  readonly schema: v.GenericSchema<unknown, Value>;
  readonly default: Value;
  /** Absent for a switch. */
  readonly text?: TextForm<Value>;
  /** For a value that may name files, which are relative to the recipe or the workspace that names them. */
  mapPaths?(value: Value, change: (path: string) => string): Value;
}

export type Options = Readonly<Record<string, Option>>;

export type ValuesOf<Declared extends Options> = { readonly [Name in keyof Declared]: Declared[Name]["default"] };

/** Values are plain JSON. Node's own deep comparison would take longer to load than all of a run's comparisons take. */
export function isDefault(option: Option, value: unknown): boolean {
  return JSON.stringify(value ?? option.default) === JSON.stringify(option.default);
}

/** The value that `text` stands for. Throws a `UserError` that says what to give instead. */
export function readText<Value>(option: Option<Value>, text: string, earlier?: Value): Value {
  return readJson(option, option.text ? option.text.read(text, earlier) : text === "true");
}

export function readJson<Value>({ schema }: Option<Value>, json: unknown): Value {
  const result = v.safeParse(schema, json);
  if (result.success) return result.output;
  throw new UserError(result.issues[0].message);
}

export function toggle(declaration: Declaration & { readonly default?: boolean }): Option<boolean> {
  return { default: false, ...declaration, schema: v.boolean("Give true or false.") };
}

export function text(
  declaration: Declaration & { readonly placeholder: string; readonly default: string },
): Option<string> {
  const form = { placeholder: declaration.placeholder, read: (typed: string) => typed };
  return { ...declaration, schema: v.string("Give a string."), text: form };
}

export function choice<const Choice extends string>(
  choices: readonly [Choice, ...Choice[]],
  declaration: Declaration & { readonly placeholder: string },
): Option<Choice> {
  const schema = v.picklist(choices, `The choices are ${listed(choices.map(quoted), choices.length)}.`);
  const form = { placeholder: declaration.placeholder, choices, read: (typed: string) => typed };
  return { ...declaration, default: choices[0], schema, text: form };
}

const WHOLE_NUMBER = { type: "integer", minimum: 0 };
const isWholeNumber = (json: unknown): boolean => typeof json === "number" && Number.isSafeInteger(json) && json >= 0;

const numberIn = (typed: string): unknown => (/^\s*\d+\s*$/.test(typed) ? Number(typed) : typed);

export function wholeNumber(declaration: Declaration & { readonly placeholder: string }): Option<number | undefined> {
  const form = { placeholder: declaration.placeholder, read: numberIn };
  const message = "Give a whole number.";
  const schema = v.pipe(v.number(message), v.check<number, string>(isWholeNumber, message), v.metadata(WHOLE_NUMBER));
  return { ...declaration, default: undefined, schema, text: form };
}

/** A number within `range`, typed with or without its `unit`. */
export function amount(
  declaration: Declaration & { readonly placeholder: string; readonly unit: string; readonly range: [number, number] },
): Option<number | undefined> {
  const { placeholder, unit, range } = declaration;
  const message = `Give a number from ${range[0]} to ${range[1]}.`;
  const schema = v.pipe(v.number(message), v.minValue(range[0], message), v.maxValue(range[1], message));
  const read = (typed: string): number => Number(typed.replace(new RegExp(`${unit}\\s*$`, "i"), "").trim() || NaN);
  return { ...declaration, default: undefined, schema, text: { placeholder, read } };
}

const SIZE_ADVICE = "Give a size, such as 500MB or 1.5GiB.";

/** A number of bytes, or a text such as `500MB`. An empty text is no size. */
export function byteSize(declaration: Declaration): Option<number | undefined> {
  const written = v.pipe(
    v.string(SIZE_ADVICE),
    v.regex(/^\s*(\d+(\.\d+)? *([kKmMgGtT][iI]?)?[bB]?)?\s*$/, SIZE_ADVICE),
    v.transform(parseByteSize),
  );
  const schema = v.union([written, v.pipe(v.number(SIZE_ADVICE), v.minValue(0, SIZE_ADVICE))], SIZE_ADVICE);
  const form = { placeholder: "size", read: (typed: string) => typed.trim() || undefined };
  return { ...declaration, default: undefined, schema, text: form };
}

export function splitList(typed: string): string[] {
  return typed
    .split(",")
    .map((item) => item.trim())
    .filter(Boolean);
}

/** Typed as `a,b`. */
export function names(declaration: Declaration & { readonly placeholder: string }): Option<readonly string[]> {
  const message = "Give a list of names.";
  return {
    ...declaration,
    default: [],
    schema: v.array(v.string(message), message),
    text: {
      placeholder: declaration.placeholder,
      isRepeatable: true,
      read: (typed, earlier = []) => [...earlier, ...splitList(typed)],
    },
  };
}

/** Sizes by symbol, typed as `batch=1,sequence=128`. */
export function sizes(declaration: Declaration): Option<Readonly<Record<string, number>>> {
  const message = "Give a symbol and a whole number, as in batch=8.";
  const read = (typed: string, earlier: Readonly<Record<string, number>> = {}): unknown => {
    const all = new Map(Object.entries(earlier));
    // A symbol may be a formula such as `max(a, b)`, so a comma between parentheses ends no item.
    for (const item of typed.split(/,(?![^=(]*\))/).filter((each) => each.trim() !== "")) {
      const [, symbol, digits = ""] = /^\s*(\S.*?)\s*=([^=]*)$/.exec(item) ?? [];
      if (symbol === undefined) throw new UserError(message);
      if (!isWholeNumber(numberIn(digits))) throw new UserError(`Give a whole number for ${quoted(symbol)}.`);
      const size = all.get(symbol) ?? Number(digits);
      if (size !== Number(digits)) throw new UserError(`${quoted(symbol)} has been given the size ${size} already.`);
      all.set(symbol, size);
    }
    return Object.fromEntries(all);
  };
  // `v.record` would drop a symbol that is named like a member of every object, such as `constructor`.
  const areSizes = (json: unknown): json is Readonly<Record<string, number>> =>
    typeof json === "object" && json !== null && !Array.isArray(json) && Object.values(json).every(isWholeNumber);
  const form = v.metadata({ type: "object", additionalProperties: WHOLE_NUMBER });
  const schema = v.pipe(v.unknown(), form, v.guard(areSizes, message));
  return { ...declaration, default: {}, schema, text: { placeholder: "symbol=size", isRepeatable: true, read } };
}
