import { createRequire } from "node:module";
import { Command } from "commander";
import { version } from "../../package.json";
import { listEverything } from "../ir/wording";
import { addExamples } from "./examples";
import { modelCommands } from "./model-commands";
import { refuseRepeatedOptions } from "./options";
import { silenceNotes } from "./outcome";

/** `words` are the arguments. If they start with a command, other commands that read a model are left out. */
export async function defineProgram(words: readonly string[], finish: (status: number) => void): Promise<Command> {
  const program = new Command("graphwright")
    .description("Read, check and optimize ONNX models.")
    .version(version)
    .showHelpAfterError("Run it with --help for the usage.")
    .exitOverride();

  const all = Object.entries(modelCommands);
  const named = all.filter(([name]) => name === words[0]);
  for (const [name, define] of named.length > 0 || words[0] === "lsp" ? named : all) {
    const command = program.command(name);
    await define(command, finish, words);
    command
      .option("--all", 'list everything, where a report would say "and 32 more"')
      .option("--follow-links", "read a data file that is a link to anywhere outside the model's folder")
      .hook("preAction", async () => {
        listEverything(command.getOptionValue("all") === true);
        if (command.getOptionValue("followLinks")) (await import("../formats/load")).followEveryLink();
      });
  }

  program
    .command("explain")
    .description("say what a finding's code means and what to do about it; without a code, list them all")
    .argument("[code]")
    .action(async (code: string | undefined) => finish((await import("./explain")).explain(code)));

  program
    .command("lsp")
    .description("run the language server, for any editor")
    .requiredOption("--stdio", "talk over standard input and output")
    .option("--clientProcessId <id>", "exit when this process does")
    // The server is a bundle of its own beside this one, and reads these options itself.
    .action(() => void createRequire(__filename)("./server.js"));

  program.hook("preAction", (_, command) => {
    if (command.getOptionValue("quiet")) silenceNotes();
  });
  program.commands.forEach(refuseRepeatedOptions);
  [program, ...program.commands].forEach(addExamples);
  return program;
}
