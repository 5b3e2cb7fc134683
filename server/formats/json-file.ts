import { readFileSync, statSync } from "node:fs";
import { findNodeAtLocation, getNodeValue, type Node as Json, type ParseError, parseTree } from "jsonc-parser";
import { type GenericSchema, safeParse } from "valibot";
import { UserError } from "../ir/errors";
import { formatBytes, printable } from "../ir/wording";
import { explained } from "./files/file-errors";
import { describeJsonError } from "./proto/parse-json";
import { placeOf } from "./text/problems";

/** Something wrong at one place of a JSON file. */
export class Mistake extends Error {
  constructor(
    readonly at: Pick<Json, "offset">,
    message: string,
  ) {
    super(message);
  }
}

/** The text of a file that users write by hand. `noun` says what it should be, and `form` in which language. */
export function readSmallText(path: string, noun: string, maxBytes: number, form = "JSON"): string {
  const bytes = explained("read", printable(path), () => {
    const stats = statSync(path);
    return stats.isFile() && stats.size <= maxBytes ? readFileSync(path) : undefined;
  });
  if (!bytes)
    throw new UserError(
      `${printable(path)} is no ${noun}: that is a ${form} file of at most ${formatBytes(maxBytes)}.`,
    );
  // Windows PowerShell writes UTF-16. The decoder drops the byte order mark.
  return new TextDecoder(bytes[0] === 0xff && bytes[1] === 0xfe ? "utf-16le" : "utf-8").decode(bytes);
}

function parse(text: string): Json {
  const errors: ParseError[] = [];
  const json = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [first] = errors;
  if (json && !first) return json;
  throw new Mistake(
    first ?? { offset: 0 },
    first ? describeJsonError(text, first.error, first.offset) : "The file is empty.",
  );
}

/** What the schema makes of the JSON. Its first objection is a `Mistake` at the key or the value at fault. */
export function parseWithSchema<Output>(
  schema: GenericSchema<unknown, Output>,
  json: Json,
  revive = (value: unknown): unknown => value,
): Output {
  const result = safeParse(schema, revive(getNodeValue(json)), { abortEarly: true });
  if (result.success) return result.output;
  const [{ path = [], message }] = result.issues;
  let place = json;
  // A missing field has no place of its own, and is reported at its object.
  for (const { key, origin } of path) {
    const inner = typeof key === "string" || typeof key === "number" ? findNodeAtLocation(place, [key]) : undefined;
    place = (origin === "key" ? inner?.parent : inner) ?? place;
  }
  throw new Mistake(place, message);
}

/**
 * Gives `read` the file's JSON, which may have comments, and words any `Mistake` in it as "path:line:column: message".
 * `noun` says what the file should be. The limit keeps a model that was named by mistake from being read.
 */
export function withJsonFile<T>(path: string, noun: string, maxBytes: number, read: (json: Json) => T): T {
  const text = readSmallText(path, noun, maxBytes);
  try {
    return read(parse(text));
  } catch (error) {
    // The parser and the schemas both recurse, and either may run out of stack.
    const mistake = error instanceof RangeError ? new Mistake({ offset: 0 }, "The JSON is nested too deeply.") : error;
    if (!(mistake instanceof Mistake)) throw error;
    throw new UserError(`${printable(path)}:${placeOf(text, mistake.at.offset)}: ${mistake.message}`);
  }
}
