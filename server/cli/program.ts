import { createRequire } from "node:module";
import { Command, Option } from "commander";
import { version } from "../../package.json";
import type { CheckOptions } from "./check";
import type { OptimizeOptions } from "./optimize";
import { formatOption, keepOption, listOption } from "./options";

/** Each command's code is loaded when it runs, so that none pays for the others. */
export function defineProgram(finish: (status: number) => void): Command {
  const program = new Command("graphwright")
    .description("Read, check and optimize ONNX models.")
    .version(version)
    .showHelpAfterError("Run it with --help for the usage.")
    .exitOverride();

  program
    .command("print")
    .description("print the text view of a model")
    .argument("<model>")
    .action(async (path: string) => finish((await import("./convert")).print(path)));

  program
    .command("convert")
    .description("write a model again; .onnxtxt is text, and .onnx is binary")
    .argument("<in>")
    .argument("<out>")
    .action(async (from: string, to: string) => finish((await import("./convert")).convert(from, to)));

  program
    .command("check")
    .description("list faults, possible optimizations, and the reasons against others")
    .argument("<model...>")
    .addOption(formatOption("text", "json", "sarif"))
    .addOption(
      new Option("--fail-on <severity>", "exit with 1 from this severity up")
        .choices(["error", "warning", "info"])
        .default("error"),
    )
    .addOption(keepOption())
    .action(async (paths: string[], options: CheckOptions) =>
      finish((await import("./check")).check(paths, options, version)),
    );

  program
    .command("optimize")
    .description("run passes on a model and save the result")
    .argument("<in>")
    .requiredOption("-o, --output <out>", "where to save the result")
    .addOption(listOption("--passes <passes>", "the passes to run, in order"))
    .addOption(keepOption())
    .action(async (path: string, options: OptimizeOptions) =>
      finish((await import("./optimize")).optimize(path, options)),
    );

  program
    .command("lsp")
    .description("run the language server, for any editor")
    .requiredOption("--stdio", "talk over standard input and output")
    .option("--clientProcessId <id>", "exit when this process does")
    // The server is a bundle of its own beside this one, and reads these options itself.
    .action(() => void createRequire(__filename)("./server.js"));

  return program;
}
