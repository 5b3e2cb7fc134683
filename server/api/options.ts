// A script's options are checked as flags are, since JavaScript checks none of them.
import * as v from "valibot";
import { noSuch } from "../analysis/validity/spelling";
import { UserError } from "../ir/errors";
import { ownEntry } from "../ir/own-entry";
import { quoted } from "../ir/wording";
import type { Options } from "../passes/options/option";
import { runtimeChoices } from "../runtime/choice";

const paths = v.union(
  [
    v.array(v.string()),
    v.pipe(
      v.string(),
      v.transform((path) => [path]),
    ),
  ],
  "Give a path, or a list of them.",
);

export const truth = v.optional(v.boolean("Give true or false."));

export const runOptions = {
  inputs: v.optional(paths, []),
  runtime: v.optional(v.picklist(runtimeChoices, "Give `auto`, `wasm` or `native`."), "auto"),
  onProgress: v.optional(
    v.custom<(message: string) => void>((given) => typeof given === "function", "Give a function."),
  ),
};

/**
 * The values of the function's `own` options, and of those among `declared` that are given. An option that is neither
 * is an error, since a misspelt one would be passed over in silence.
 */
export function readOptions<Own extends v.ObjectEntries>(
  given: unknown,
  own: Own,
  declared: Options = {},
): v.InferOutput<v.ObjectSchema<Own, undefined>> & { readonly settings: Readonly<Record<string, unknown>> } {
  if (typeof given !== "object" || given === null || Array.isArray(given))
    throw new UserError("Give the options as an object.");
  const parse = <Output>(schema: v.GenericSchema<unknown, Output>, value: unknown, name?: string): Output => {
    const result = v.safeParse(schema, value);
    if (result.success) return result.output;
    const [{ path, message }] = result.issues;
    throw new UserError(`The option ${quoted(name ?? String(path?.[0].key))} has a wrong value. ${message}`);
  };
  const settings = Object.entries(given).flatMap(([name, value]: [string, unknown]) => {
    if (Object.hasOwn(own, name)) return [];
    const option = ownEntry(declared, name);
    if (!option) throw new UserError(noSuch("option", name, [...Object.keys(own), ...Object.keys(declared)]));
    return value === undefined ? [] : [[name, parse(option.schema, value, name)] as const];
  });
  return { ...parse(v.object(own), given), settings: Object.fromEntries(settings) };
}
