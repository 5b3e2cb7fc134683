import type { Command, Option } from "commander";
import { examples } from "../../../server/cli/examples";
import { defineProgram } from "../../../server/cli/program";
import { descriptionOf } from "./comments";
import { code, fenced, page, paragraphs, sentence, table } from "./markdown";

/** With these words, the commands that take the passes' options get their flags. */
export const wholeProgram = () => defineProgram([], () => {});

function meaningOf({ description, argChoices, defaultValue, mandatory }: Option) {
  return [
    sentence(description),
    argChoices && `The choices are ${argChoices.map(code).join(", ")}.`,
    typeof defaultValue === "string" && `The default is ${code(defaultValue)}.`,
    mandatory && "It is required.",
  ]
    .filter(Boolean)
    .join(" ");
}

function sectionOf(command: Command) {
  const name = command.name();
  const lines = examples[name].map(([purpose, words]) => `# ${purpose}\ngraphwright ${words}`);
  return paragraphs(
    `## ${name}`,
    `${code(`graphwright ${name} ${command.usage()}`)}: ${sentence(command.description())}`,
    fenced("sh", lines.join("\n\n")),
    table(
      ["Flag", "Meaning"],
      command.options.map((option) => [code(option.flags), meaningOf(option)]),
    ),
    descriptionOf("command", name),
  );
}

export async function commandsPage() {
  const { commands } = await wholeProgram();
  return page(
    "Commands",
    table(
      ["Command", "What it does"],
      commands.map((each) => [`[${code(each.name())}](#${each.name()})`, sentence(each.description())]),
    ),
    "## All commands",
    "`graphwright --version` prints the version, and `graphwright COMMAND --help` prints a command's flags and examples.",
    descriptionOf("command", "graphwright"),
    commands.map(sectionOf),
  );
}
