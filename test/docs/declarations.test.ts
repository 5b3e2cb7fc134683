// What follows from the passes' declarations. `npm run generate` renews these files.
import { readFileSync } from "node:fs";
import { toJsonSchema } from "@valibot/to-json-schema";
import { Ajv } from "ajv";
import { expect, test } from "vitest";
import { settingsFrom } from "../../server/lsp/settings";
import type { Option } from "../../server/passes/options/option";
import { defaultSettings, shared } from "../../server/passes/options/shared";
import { keepsBehaviour } from "../../server/passes/pass";
import { defaultRecipe, stepsOf } from "../../server/passes/recipes/recipe";
import { recipeSchemas } from "../../server/passes/recipes/schema";
import { allOptions, allPasses, passNamed, settingOptions } from "../../server/passes/registry";
import { PIPELINE_SOURCE, RECIPE_SOURCE } from "../../server/protocol";
import { DEFAULT_TARGET, targetNames } from "../../server/targets/load";

const manifest = JSON.parse(readFileSync("package.json", "utf8"));
/** Each check that JSON Schema cannot say has metadata beside it that does. */
const conversion = { typeMode: "input", ignoreActions: ["check", "guard"] } as const;

function settingOf({ schema, setting, help, default: usual }: Option) {
  const { note, ...additions } = setting === true ? ({} as Record<string, unknown>) : setting || {};
  const converted = toJsonSchema(schema, conversion);
  // The settings editor has a field only for a value of one type, so a setting takes the first of several forms.
  const form = Object.fromEntries(
    Object.entries(converted.anyOf?.[0] ?? converted).filter(([key]) => key !== "$schema"),
  );
  const empty = (additions.default ?? usual) === undefined ? { type: [form.type, "null"], default: null } : {};
  return { ...form, default: usual, ...empty, ...additions, markdownDescription: [help, note].join(" ").trim() };
}

const settings = {
  ...Object.fromEntries(
    Object.entries(settingOptions).map(([name, option]) => [`graphwright.${name}`, settingOf(option)]),
  ),
  // No pass has these options, so their entries are written by hand.
  "graphwright.followLinks": manifest.contributes.configuration.properties["graphwright.followLinks"],
  "graphwright.runtime": manifest.contributes.configuration.properties["graphwright.runtime"],
};

function recipeSchema() {
  const { file, ...definitions } = recipeSchemas();
  const schema = toJsonSchema(file, { ...conversion, definitions });
  return { title: "Graphwright recipe", allowComments: true, allowTrailingCommas: true, ...schema };
}

const json = (value: unknown) => `${JSON.stringify(value, undefined, 2)}\n`;

test("package.json has the settings as they are declared; `npm run generate` renews it", async () => {
  const { contributes } = manifest;
  const configuration = { ...contributes.configuration, properties: settings };
  await expect(json({ ...manifest, contributes: { ...contributes, configuration } })).toMatchFileSnapshot(
    "../../package.json",
  );
});

test("the recipes' JSON schema is as the passes are declared; `npm run generate` renews it", async () => {
  await expect(json(recipeSchema())).toMatchFileSnapshot("../../media/recipe.schema.json");
});

test.each([
  ["dims", "object", {}],
  ["keep", "array", []],
  ["skip", "array", []],
  ["target", "string", "tensorrt"],
  ["minimumPartition", ["integer", "null"], null],
  ["splitByClass", "boolean", false],
  ["budget", "string", ""],
  ["fences", "boolean", true],
])("the released setting %s keeps its type and its default", (name, type, usual) => {
  const entry = settings[`graphwright.${name}`];
  expect([entry.type, entry.default]).toEqual([type, usual]);
});

test("the settings' defaults mean what no settings mean, and the editor's target is the default one", () => {
  const defaults = Object.entries(settings).map(([name, entry]) => [name.replace("graphwright.", ""), entry.default]);
  expect(settingsFrom(Object.fromEntries(defaults), "")).toEqual(settingsFrom(undefined, ""));
  expect(settingsFrom(undefined, "").target).toBe(DEFAULT_TARGET);
  expect(settings["graphwright.target"].examples.toSorted()).toEqual(["none", ...targetNames].sort());
  expect(defaultSettings).toEqual(
    Object.fromEntries(Object.entries(shared).map(([name, each]) => [name, each.default])),
  );
});

test("an untrusted workspace cannot give a setting that names files", () => {
  const naming = Object.keys(allOptions).filter((name) => allOptions[name].setting && allOptions[name].mapPaths);
  const { restrictedConfigurations } = manifest.capabilities.untrustedWorkspaces;
  expect(restrictedConfigurations).toEqual(expect.arrayContaining(naming.map((name) => `graphwright.${name}`)));
});

test("options of one name share one declaration", () => {
  for (const options of [shared, ...allPasses.map((pass) => pass.options)]) {
    for (const [name, option] of Object.entries(options)) expect(option, name).toBe(allOptions[name]);
  }
});

test("no option is named like a field of the context, or like a flag of `optimize` itself", () => {
  const taken =
    "dataFile selection followLinks targets output passes recipe saveRecipe format verify inputs runtime".split(" ");
  expect(taken.filter((name) => name in allOptions)).toEqual([]);
});

test("each pass has a name of its own, and one that plans can read its plans", () => {
  const names = [...allPasses.map(({ id }) => id), PIPELINE_SOURCE, RECIPE_SOURCE, "view"];
  expect(new Set(names).size).toBe(names.length);
  expect(allPasses.filter(({ plan, planSchema }) => !plan !== !planSchema)).toEqual([]);
});

test("the default recipe changes at most the rounding", () => {
  expect(stepsOf(defaultRecipe).filter(({ pass }) => !keepsBehaviour(passNamed(pass)))).toEqual([]);
});

test("the JSON schema takes the default recipe and the manual's, and nothing misspelt", () => {
  const accepts = new Ajv({ strict: false }).compile(recipeSchema());
  const examples = [...readFileSync("docs/reference/recipes.md", "utf8").matchAll(/```json\r?\n([^`]*)```/g)].map(
    ([, text]) => JSON.parse(text),
  );
  expect(examples).toContainEqual({ version: 1, passes: defaultRecipe });
  expect(examples.filter((example) => !accepts(example))).toEqual([]);
  const wrong = [
    { pass: "simplfy" },
    { pass: "inline", options: { exact: true } },
    { pass: "fix-dim", options: { fixDim: { n: -1 } } },
  ];
  expect(wrong.filter((step) => accepts({ version: 1, passes: [step] }))).toEqual([]);
});
