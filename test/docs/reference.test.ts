// The generated pages of the reference. `npm run generate` renews them.
import { expect, test } from "vitest";
import { codeEntries, codeTables } from "../../server/ide/codes";
import { passes } from "../../server/passes/registry";
import { targetNames } from "../../server/targets/load";
import { commandsPage, wholeProgram } from "./reference/commands";
import { tags } from "./reference/comments";
import { codesPage, rulesPage } from "./reference/findings";
import { passesPage } from "./reference/passes";
import { apiPage, languageServerPage } from "./reference/programming";
import { settingsPage } from "./reference/settings";
import { targetPropertiesPage, targetsPage } from "./reference/targets";

test.each(
  Object.entries({
    commands: commandsPage,
    passes: passesPage,
    rules: rulesPage,
    codes: codesPage,
    settings: settingsPage,
    targets: targetsPage,
    "target-properties": targetPropertiesPage,
    api: apiPage,
    "language-server": languageServerPage,
  }),
)("the reference's page on %s follows the code; `npm run generate` renews it", async (name, write) => {
  await expect(await write()).toMatchFileSnapshot(`../../docs/reference/${name}.md`);
});

test("each command, pass and target has a comment with its tag, and each tag names one of them", async () => {
  const program = await wholeProgram();
  const wanted = [
    ...[program, ...program.commands].map((command) => `@command ${command.name()}`),
    ...passes.map(({ id }) => `@pass ${id}`),
    ...targetNames.map((name) => `@target ${name}`),
  ];
  expect(tags.toSorted()).toEqual(wanted.sort());
});

test("no two sources share a code", () => {
  expect(codeTables.flatMap(({ entries }) => Object.keys(entries))).toEqual([...codeEntries.keys()]);
});
