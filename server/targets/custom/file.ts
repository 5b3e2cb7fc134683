import { readFileSync, statSync } from "node:fs";
import { type Node as Json, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";
import { explained } from "../../formats/files/file-errors";
import { UserError } from "../../ir/errors";
import { printable } from "../../ir/wording";
import { Mistake } from "./readers";

/** Many times any table, and small enough that a model named by mistake is not read. */
const LARGEST_FILE = 4 << 20;

function readText(path: string): string {
  const bytes = explained("read", printable(path), () => {
    const stats = statSync(path);
    return stats.isFile() && stats.size <= LARGEST_FILE ? readFileSync(path) : undefined;
  });
  if (!bytes) throw new UserError(`${printable(path)} is no target: that is a JSON file of at most 4 MB.`);
  // Windows PowerShell writes UTF-16. The decoder drops the byte order mark.
  return new TextDecoder(bytes[0] === 0xff && bytes[1] === 0xfe ? "utf-16le" : "utf-8").decode(bytes);
}

function parse(text: string): Json {
  const errors: ParseError[] = [];
  let json: Json | undefined;
  try {
    json = parseTree(text, errors, { allowTrailingComma: true });
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    throw new Mistake({ offset: 0 }, "The JSON is nested too deeply.");
  }
  const [first] = errors;
  if (json && !first) return json;
  const words = first ? printParseErrorCode(first.error).replace(/\B[A-Z]/g, " $&") : "value expected";
  throw new Mistake(first ?? { offset: 0 }, `This is not valid JSON: ${words.toLowerCase()}.`);
}

/** Gives `read` the file's JSON, and words any `Mistake` in it as "path:line:column: message". */
export function withJsonFile<T>(path: string, read: (json: Json) => T): T {
  const text = readText(path);
  try {
    return read(parse(text));
  } catch (error) {
    if (!(error instanceof Mistake)) throw error;
    const lines = text.slice(0, error.at.offset).split(/\r\n?|\n/);
    const column = (lines.at(-1)?.length ?? 0) + 1;
    throw new UserError(`${printable(path)}:${lines.length}:${column}: ${error.message}`);
  }
}
