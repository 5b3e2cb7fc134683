import { readFileSync, statSync } from "node:fs";
import { type Node as Json, type ParseError, parseTree } from "jsonc-parser";
import { explained } from "../../formats/files/file-errors";
import { describeJsonError } from "../../formats/proto/parse-json";
import { placeOf } from "../../formats/text/problems";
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
    json = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    throw new Mistake({ offset: 0 }, "The JSON is nested too deeply.");
  }
  const [first] = errors;
  if (json && !first) return json;
  throw new Mistake(
    first ?? { offset: 0 },
    first ? describeJsonError(text, first.error, first.offset) : "The file is empty.",
  );
}

/** Gives `read` the file's JSON, and words any `Mistake` in it as "path:line:column: message". */
export function withJsonFile<T>(path: string, read: (json: Json) => T): T {
  const text = readText(path);
  try {
    return read(parse(text));
  } catch (error) {
    if (!(error instanceof Mistake)) throw error;
    throw new UserError(`${printable(path)}:${placeOf(text, error.at.offset)}: ${error.message}`);
  }
}
