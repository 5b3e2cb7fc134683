import type { CodeExample } from "../../../server/cli/explain";
import examples from "../../../server/cli/generated/code-examples.json";
import { codeEntries } from "../../../server/ide/codes";
import { groupBy } from "../../../server/ir/group-by";
import { ruleIds } from "../../../server/passes/registry";
import { releasesOf, type RuntimeFault, runtimeFaults } from "../../../server/rewrite/runtime-faults/table";
import { commentOnRule } from "./comments";
import { code, fenced, linksTo, page, paragraphs, table } from "./markdown";

const bySource = [...groupBy([...codeEntries], ([, { source }]) => source)];

function entryOf(name: string) {
  const { kind, severity, summary, help } = codeEntries.get(name);
  const example: CodeExample | undefined = examples[name];
  return paragraphs(
    `### ${name}`,
    [summary, help, commentOnRule(name)].filter(Boolean).join(" "),
    `This ${kind} usually has the severity ${code(severity)}.` +
      (example ? ` This model has it${example.target ? ` for the target ${code(example.target)}` : ""}:` : ""),
    example && fenced("onnx", example.text),
  );
}

export const codesPage = () =>
  page(
    "Finding codes",
    "Each finding has a code, which keeps its name in every release. A **fault** is something wrong with the model. An\n" +
      "**offer** is a change that Graphwright can make, and a **refusal** says why it does not make one.\n" +
      "`graphwright explain CODE` also shows an example's fix, and [`--ignore`](commands.md#ignoring-findings) hides a code.",
    `The codes are listed by their source: ${linksTo(bySource.map(([source]) => source))}.`,
    bySource.map(([source, codes]) => paragraphs(`## ${source}`, ...codes.map(([name]) => entryOf(name)))),
  );

const REMEDIES: Record<RuntimeFault["remedy"], string> = {
  copy: "It adds an `Expand` that keeps the two nodes apart.",
  slice: "It uses an empty `Slice`.",
  broadcast: "It expands the data first.",
  store: "It moves the tensor into the model file.",
  refuse: "It does not make the rewrite.",
};

export function rulesPage() {
  const sections = bySource.map(([source, codes]) => {
    const rows = codes
      .filter(([name]) => ruleIds.includes(name))
      .map(([name, { summary }]) => [`[${code(name)}](codes.md#${name})`, summary, commentOnRule(name)]);
    return rows.length > 0 && paragraphs(`## ${source}`, table(["Rule", "Where it applies", "Notes"], rows));
  });
  const faults = Object.entries<RuntimeFault>(runtimeFaults).map(([id, fault]) => [
    code(id),
    releasesOf(fault),
    `It ${fault.summary}.`,
    REMEDIES[fault.remedy],
  ]);
  return page(
    "Rules",
    "A rule is one rewrite of a [pass](passes.md). `--skip` leaves rules out, and `--only` picks them. Each name links to\n" +
      "the rule's finding, which mostly has an example. You can also write [rules of your own](rule-files.md).",
    sections,
    "## Faults of ONNX Runtime",
    "ONNX Runtime gets these valid graphs wrong on the CPU. Where a rewrite would lead into one of them, Graphwright steps\n" +
      "around it. A fault that the original is sure to meet too is left as it is.",
    table(["Fault", "Releases", "What the runtime does", "What Graphwright does"], faults),
  );
}
