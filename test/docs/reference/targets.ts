import { groupBy } from "../../../server/ir/group-by";
import { checks } from "../../../server/targets/checks/checks";
import type { TargetDefinition } from "../../../server/targets/definition";
import { loadTarget, targetNames } from "../../../server/targets/load";
import { describeChecks, describeStrengths, sessionSnippets } from "../../../server/targets/profile";
import { rulesOf } from "../../../server/targets/rules";
import { descriptionOf, sourceOf } from "./comments";
import { code, fenced, page, paragraphs, sentence, table } from "./markdown";

/** One row for each condition whose breach the target does not leave to the CPU, with all operators that have it. */
function harmfulRows({ operators, conditions = [] }: TargetDefinition) {
  const lists = Object.entries(operators).map(([name, entry]) => [code(name), entry.conditions ?? []] as const);
  const rows = [["All", conditions] as const, ...lists].flatMap(([operator, list]) =>
    rulesOf(list.filter(({ effect = "falls-back" }) => effect !== "falls-back")).map(({ describe, source }) => [
      operator,
      sentence(describe()),
      source.effect === "fails" ? "It fails." : "It is wrong.",
    ]),
  );
  return [...groupBy(rows, (row) => row.slice(1).join()).values()].map((alike) => [
    [...new Set(alike.map(([operator]) => operator))].join(", "),
    ...alike[0].slice(1),
  ]);
}

function sectionOf(name: string) {
  const { profile, definition } = loadTarget(name);
  const harmful = table(["Operators", "Condition", "Otherwise"], harmfulRows(definition));
  return paragraphs(
    `## ${name}`,
    descriptionOf("target", name),
    describeChecks(profile),
    describeStrengths(profile)
      .map(([label, text]) => `- **${label}:** ${text}.`)
      .join("\n"),
    sessionSnippets(profile, "model.onnx").map((each) => each.note || fenced(each.language.toLowerCase(), each.code)),
    `The target takes these operators, most of them under conditions: ${Object.keys(definition.operators).sort().join(", ")}.`,
    harmful && ["It also takes nodes that break these conditions, and then gets them wrong:", harmful],
  );
}

export const targetsPage = () =>
  page(
    "Targets",
    "A target is a table of the nodes that an accelerator takes. `--target` and the setting `graphwright.target` take a\n" +
      "name in any letter case, or the path of [a custom target](custom-targets.md). No table encodes what ONNX itself\n" +
      "requires of a node. [The command `targets`](commands.md#targets) explains the verdicts.",
    table(
      ["Name", "Accelerator", "Release", "Checked against"],
      targetNames.map((name) => {
        const { title, version, checked } = loadTarget(name).profile;
        return [
          `[${code(name)}](#${name})`,
          title,
          version,
          checked.method === "source" ? "Its source" : "The real back end",
        ];
      }),
    ),
    targetNames.map(sectionOf),
  );

interface JsonSchema {
  $ref?: string;
  description?: string;
  enum?: string[];
  properties?: Record<string, JsonSchema>;
  anyOf?: JsonSchema[];
  items?: JsonSchema;
  additionalProperties?: JsonSchema | boolean;
}

/** A section for each object of the schema. An object that several properties share is described at the first. */
function propertySections(root: JsonSchema & { $defs: Record<string, JsonSchema> }) {
  const resolved = (schema: JsonSchema) => (schema.$ref ? root.$defs[schema.$ref.split("/").at(-1)] : schema);
  const objectIn = (given: JsonSchema | boolean | undefined): JsonSchema | undefined => {
    if (typeof given !== "object") return undefined;
    const schema = resolved(given);
    if (schema.properties) return schema;
    return [...(schema.anyOf ?? []), schema.items, schema.additionalProperties].map(objectIn).find(Boolean);
  };
  const keysOf = ({ properties }: JsonSchema) => Object.keys(properties).join();
  const objects = new Map([[keysOf(root), { title: "The file", schema: root as JsonSchema }]]);
  const sections: string[] = [];
  for (const { title, schema } of objects.values()) {
    const rows = Object.entries(schema.properties).map(([name, property]) => {
      const inner = objectIn(property);
      if (inner && !objects.has(keysOf(inner))) {
        const innerTitle = "not" in inner.properties ? "Expectations" : `Properties of ${name}`;
        objects.set(keysOf(inner), { title: innerTitle, schema: inner });
      }
      const anchor = inner && objects.get(keysOf(inner)).title.toLowerCase().replaceAll(" ", "-");
      const choices =
        property.enum && name !== "check" ? ` The choices are ${property.enum.map(code).join(", ")}.` : "";
      return [inner ? `[${code(name)}](#${anchor})` : code(name), `${property.description}${choices}`];
    });
    sections.push(paragraphs(`## ${title}`, table(["Property", "Meaning"], rows)));
  }
  return sections;
}

export const targetPropertiesPage = () =>
  page(
    "Properties of a custom target",
    "[Custom targets](custom-targets.md) explains the file and has an example.",
    propertySections(JSON.parse(sourceOf("media/target.schema.json"))),
    "## Built-in checks",
    table(
      ["`check`", "What it demands"],
      Object.entries(checks).map(([name, { demand }]) => [code(name), sentence(demand)]),
    ),
  );
