import { readdirSync } from "node:fs";
import ts from "typescript";
import { commentOn, type Declaration, declarationsIn } from "./comments";
import { code, fenced, page, paragraphs, table } from "./markdown";

const sectionOf = ({ name, comment, text }: Declaration) => paragraphs(`### ${name}`, comment, fenced("ts", text));

const EXAMPLE = `import { load, optimize, save } from "graphwright";

const { model, before, after } = await optimize(await load("tiny_lm.onnx"), { fixDim: { batch: 1 }, verify: true });
await save(model, "small.onnx");
console.log(\`\${before.nodes} nodes became \${after.nodes}.\`);`;

export function apiPage() {
  const declarations = declarationsIn("server/api/graphwright.d.ts");
  const isFunction = ({ node }: Declaration) => ts.isFunctionDeclaration(node);
  return page(
    "The Node API",
    "The package is a library for ES modules and CommonJS. [Automate a job](../guides/automate.md#with-a-script) shows it at\n" +
      "work. `PassOptions` has [every option of a pass](passes.md) by its name, and `CheckSettings` has the flags of `check`.\n" +
      "Only what these declarations say is promised, and further fields of a result can change.",
    fenced("js", EXAMPLE),
    "## Functions",
    declarations.filter(isFunction).map(sectionOf),
    "## Types",
    declarations.filter((each) => !isFunction(each)).map(sectionOf),
  );
}

/** One row for each method in an interface such as `Requests`. A notification's type is that of its parameters. */
function methodRows({ node }: Declaration) {
  const oneLine = (type: ts.Node) => code(type.getText().replace(/\s+/g, " "));
  return (node as ts.InterfaceDeclaration).members.filter(ts.isPropertySignature).map((member) => {
    const parts = ts.isTypeLiteralNode(member.type) ? member.type.members.filter(ts.isPropertySignature) : [];
    const types = parts.at(-1)?.name.getText() === "result" ? parts.map(({ type }) => type) : [member.type];
    return [code(member.name.getText().replaceAll('"', "")), ...types.map(oneLine), commentOn(member)];
  });
}

export function languageServerPage() {
  const all = readdirSync("server/protocol")
    .sort()
    .flatMap((name) => declarationsIn(`server/protocol/${name}`));
  const named = (pattern: RegExp) =>
    all.filter(({ name, node }) => pattern.test(name) && ts.isInterfaceDeclaration(node));
  const [requests, notifications] = [named(/Requests$/).reverse(), named(/Notifications$/)];
  const commands = all.filter(({ name }) => name.endsWith("_COMMAND"));

  // The loop also visits the types that it adds.
  const used = new Set([...named(/^(InitializationOptions|SaveRefusal)$/), ...requests, ...notifications]);
  for (const { text } of used) {
    const words = new Set(text.replace(/\/\*[^]*?\*\//g, "").match(/\b[A-Z]\w+/g));
    for (const each of all) if (words.has(each.name)) used.add(each);
  }
  const types = [...used].filter((each) => !requests.includes(each) && !notifications.includes(each));

  return page(
    "The language server",
    "[`graphwright lsp --stdio`](commands.md#lsp) speaks standard LSP. This page has what it adds for a client of its own,\n" +
      "which passes [`InitializationOptions`](#initializationoptions) to `initialize`.",
    "## Requests",
    requests.map(({ comment }) => comment),
    table(["Method", "Parameters", "Result", "Meaning"], requests.flatMap(methodRows)),
    "## Notifications",
    table(["Method", "Parameters", "Meaning"], notifications.flatMap(methodRows)),
    "## Commands",
    table(
      ["Command", "Meaning"],
      commands.map(({ text, comment }) => [code(/"(.*)"/.exec(text)[1]), comment]),
    ),
    "## Types",
    types.sort((a, b) => a.name.localeCompare(b.name, "en")).map(sectionOf),
  );
}
