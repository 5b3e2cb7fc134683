// Bundles the command as two scripts that share their modules. `command.js` has what a plain `optimize` runs, and
// `command-rest.js` all else. An import from the other script stays a `require` of the module's path, which the
// launcher resolves when one of its names is first used. esbuild's own splitting needs ES modules, for which Node 20
// cannot store bytecode.
import { relative } from "node:path";
import { build } from "esbuild";

/** What the first script leaves to the second. Its modules may import these, but use them only inside functions. */
const SELDOM_RUN = [
  /^server\/(ide|measure|runtime\/(?!choice)|targets)/,
  /^server\/formats\/(json-file|proto|text|view)\b/,
  /^server\/passes\/(budget\/(?!spending)|fit|float16|interface|legalize|opset\/(?!advice)|partition|recipes\/file)/,
  /^server\/passes\/(registry|try-on-clone|tune)/,
  /^server\/cli\/(accuracy-report|target-report|verify)/,
];

/** Packages and `protocol` keep no state, so each script has its own copy of what it uses of them. */
const isShared = (path) => path.startsWith("server/") && !path.startsWith("server/protocol/");

const fromRoot = (path) => relative(".", path).replaceAll("\\", "/");

/** `inputs` is the graph of imports, from esbuild's metafile. */
function modulesOfFirst(entry, inputs) {
  const found = new Set([entry]);
  for (const path of found) {
    for (const { path: imported, kind } of inputs[path].imports) {
      const isCommand = kind === "dynamic-import" && imported !== "server/cli/optimize.ts";
      if (isShared(imported) && !isCommand && !SELDOM_RUN.some((seldom) => seldom.test(imported))) found.add(imported);
    }
  }
  return found;
}

function bundleOf(modules, contents, inputs, options) {
  const leaveOthers = ({ importer, path: original }) => {
    const path = inputs[fromRoot(importer)]?.imports.find((each) => each.original === original)?.path;
    return path && isShared(path) && !modules.has(path) ? { path, external: true } : undefined;
  };
  return build({
    ...options,
    stdin: { contents, resolveDir: "." },
    supported: { "dynamic-import": false },
    plugins: [{ name: "other-script", setup: ({ onResolve }) => onResolve({ filter: /^\./ }, leaveOthers) }],
  });
}

/** Gives the text of each script by its name. Each exports `modules`, with a function for each module that the other imports. */
export async function splitCommand({ entry, ...options }) {
  const { inputs } = (await build({ ...options, entryPoints: [entry], metafile: true })).metafile;
  const first = modulesOfFirst(entry, inputs);
  const rest = new Set(Object.keys(inputs).filter((path) => isShared(path) && !first.has(path)));
  const importedBy = (importers, among) =>
    [...new Set([...importers].flatMap((each) => inputs[each].imports.map(({ path }) => path))).values()].filter(
      (path) => among.has(path),
    );

  // The first script names each export, since `require` would define a getter for each of them at every start.
  const exported = importedBy(rest, first);
  const { outputs } = (await build({ entryPoints: exported, format: "esm", outdir: ".", write: false, metafile: true }))
    .metafile;
  const namesOf = (path) => Object.values(outputs).find(({ entryPoint }) => entryPoint === path).exports;
  const ofFirst = [
    ...exported.map((path, index) => `import * as m${index} from "./${path}";`),
    "export const modules = {",
    ...exported.map(
      (path, index) => `"${path}": () => ({ ${namesOf(path).map((name) => `${name}: m${index}.${name}`)} }),`,
    ),
    "};",
    `void import("./${entry}");`,
  ];
  const ofRest = importedBy(first, rest).map((path) => `"${path}": () => require("./${path}")`);
  const [command, others] = await Promise.all([
    bundleOf(first, ofFirst.join("\n"), inputs, options),
    bundleOf(rest, `export const modules = { ${ofRest} };`, inputs, options),
  ]);
  return { command: command.outputFiles[0].text, "command-rest": others.outputFiles[0].text };
}
