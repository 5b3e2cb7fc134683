import { usageOf } from "../../../server/cli/options";
import type { Option } from "../../../server/passes/options/option";
import type { Changes, Pass } from "../../../server/passes/pass";
import { allOptions, passes } from "../../../server/passes/registry";
import { descriptionOf } from "./comments";
import { code, describeDefault, page, paragraphs, table } from "./markdown";

const PROMISES: Record<Changes, string> = {
  nothing: "The results keep every bit.",
  rounding: "The results may round differently.",
  numbers: "The results change.",
  interface: "The model's inputs or outputs change.",
};

function rowOf([name, option]: [string, Option]) {
  const order =
    option.runsPass && ` The flag runs its pass ${option.runsPass === "last" ? "after" : "before"} the others.`;
  const flag = option.flag === false ? "" : code(usageOf(name, option));
  return [code(name), flag, describeDefault(option.default), `${option.help}${order || ""}`];
}

const tableOf = (options: [string, Option][]) => table(["Option", "Flag", "Default", "Meaning"], options.map(rowOf));

const isShared = ([name]: [string, Option]) => passes.filter(({ options }) => name in options).length > 1;

function sectionOf({ id, changes, options, codes }: Pass) {
  const shared = Object.entries(options).filter(isShared);
  return paragraphs(
    `## ${id}`,
    descriptionOf("pass", id),
    tableOf(Object.entries(options).filter((option) => !isShared(option))),
    [
      PROMISES[changes],
      shared.length > 0 &&
        `The pass takes the [shared options](#shared-options) ${shared.map(([name]) => code(name)).join(", ")}.`,
      codes && `[Its findings](codes.md#${codes.source}) give its offers and its reasons.`,
    ]
      .filter(Boolean)
      .join(" "),
  );
}

export const passesPage = () =>
  page(
    "Passes and options",
    "A pass is one action on a model. `optimize --passes` and [recipes](recipes.md) name passes. A recipe gives an option\n" +
      "by its name, and `optimize` gives it by its flag.",
    table(
      ["Pass", "What it does", "It changes at most"],
      passes.map(({ id, title, changes }) => [`[${code(id)}](#${id})`, title, changes]),
    ),
    "## Shared options",
    tableOf(Object.entries(allOptions).filter(isShared)),
    passes.map(sectionOf),
  );
