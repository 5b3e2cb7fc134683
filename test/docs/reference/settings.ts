import { sourceOf } from "./comments";
import { code, describeDefault, page, table } from "./markdown";

export function settingsPage() {
  const { contributes, capabilities } = JSON.parse(sourceOf("package.json"));
  const rows = Object.entries<{ default: unknown; markdownDescription: string; scope?: string }>(
    contributes.configuration.properties,
  ).map(([name, entry]) => [
    code(name),
    describeDefault(entry.default),
    entry.markdownDescription.replace(/ \[[^\]]*\]\(command:[^)]*\)\./, "") +
      (entry.scope === "machine" ? " Only the user settings can turn it on." : ""),
  ]);
  return page(
    "Settings and editor commands",
    "## Settings",
    `A setting of the wrong form is passed over. ${capabilities.untrustedWorkspaces.description}`,
    table(["Setting", "Default", "Meaning"], rows),
    "## Editor commands",
    "The Command Palette lists these under **Graphwright**. A key binding names a command by its id.",
    table(
      ["Command", "Id"],
      contributes.commands.map(({ title, command }) => [title, code(command)]),
    ),
  );
}
