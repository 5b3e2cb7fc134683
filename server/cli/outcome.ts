import { fstatSync, writeFileSync } from "node:fs";
import { explained } from "../formats/files/file-errors";
import { messageOf, UserError } from "../ir/errors";
import { Terminal } from "./terminal";

const STANDARD_OUTPUT = 1;

/**
 * Scripts depend on these.
 *
 * @command graphwright
 * Every command reads ONNX as binary, text, JSON or textproto, and [the file's ending](docs/reference/files.md#formats)
 * decides. Results go to standard output. Progress, notes and errors go to standard error. Reports wrap to the
 * terminal, or at 160 columns in a pipe. Only a terminal gets colour, and `NO_COLOR` turns that off.
 * `GRAPHWRIGHT_DEBUG=1` prints where an unexpected error arose.
 *
 * A flag that takes a list may be repeated, and so may `--inputs`. Two values for any other flag, or two sizes for one
 * symbol, are bad usage. In a size, a kB is 1,000 bytes and a KiB is 1,024.
 *
 * ### Exit statuses
 *
 * | Status | Meaning |
 * |---|---|
 * | 0 | The command has done its work. |
 * | 1 | It found something: a finding at or above `--fail-on`, a difference, a wrong rule, a node that fails in `run`, or a budget that cannot be met. |
 * | 2 | The usage is bad, an input is unreadable, data is missing, the result would have an error that the input lacks, or a verification could not run. Nothing is written. |
 */
export const ExitStatus = {
  done: 0,
  /** Findings at or above `--fail-on`, a mismatch or a difference. */
  found: 1,
  /** Bad usage or unreadable input. Nothing has been written. */
  failed: 2,
} as const;

export function printResult(text: string): void {
  const lines = text.endsWith("\n") ? text : `${text}\n`;
  // Node's stream takes a short write to a file for a whole one, so a disk that fills up would go unnoticed.
  if (!fstatSync(STANDARD_OUTPUT).isFile()) process.stdout.write(lines);
  else explained("write", "the standard output", () => writeFileSync(STANDARD_OUTPUT, lines));
}

export function printJson(value: unknown): void {
  printResult(JSON.stringify(value, undefined, 2));
}

export function describeError(error: unknown): string {
  if (error instanceof UserError) return error.message;
  return `Graphwright failed unexpectedly: ${messageOf(error)} (GRAPHWRIGHT_DEBUG=1 shows where.)`;
}

/** Only a terminal gets it wrapped, so that in a log each message is one line. */
function printLabelled(label: string, color: "red" | "cyan", message: string): void {
  const screen = new Terminal(process.stderr);
  const start = `${screen.colors.bold(screen.colors[color](label))}: `;
  process.stderr.write(`${process.stderr.isTTY ? screen.wrap(message, start) : start + message}\n`);
}

export function printError(error: unknown): void {
  printLabelled("error", "red", describeError(error));
  if (process.env.GRAPHWRIGHT_DEBUG) console.error(error);
}

let isQuiet = false;

/** From here on, standard error gets only errors, as `--quiet` asks. */
export function silenceNotes(): void {
  isQuiet = true;
}

export function printProgress(line: string): void {
  if (!isQuiet) process.stderr.write(`${line}\n`);
}

export function printNotes(notes: readonly string[]): void {
  if (isQuiet) return;
  for (const note of notes) printLabelled("note", "cyan", note);
}
