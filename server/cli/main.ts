import { CommanderError } from "commander";
import { errorCode, explanationOf } from "../formats/files/file-errors";
import { Rejection } from "../ir/errors";
import { ExitStatus, printError } from "./outcome";
import { defineProgram } from "./program";

function fail(error: unknown): void {
  // Commander has printed its own message, or the help that was asked for.
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? ExitStatus.done : ExitStatus.failed;
    return;
  }
  printError(error);
  process.exitCode = error instanceof Rejection ? ExitStatus.found : ExitStatus.failed;
}

// A reader such as `head` may leave early, which is no failure.
process.stdout.on("error", (error) => {
  if (errorCode(error) !== "EPIPE") fail(explanationOf(error, "write", "the standard output"));
});
// A failure of standard error cannot be reported anywhere, and the work is still worth finishing.
process.stderr.on("error", () => undefined);

// A failed write may have set the status already.
defineProgram(process.argv.slice(2), (status) => (process.exitCode ??= status))
  .then((program) => program.parseAsync())
  .catch(fail);
