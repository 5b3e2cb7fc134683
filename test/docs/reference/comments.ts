// The manual's text in the code's comments, which no bundle has to load.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import ts from "typescript";

export const sourceOf = (path: string) => readFileSync(path, "utf8").replaceAll("\r\n", "\n");

const sources = readdirSync("server", { recursive: true, encoding: "utf8" })
  .filter((name) => name.endsWith(".ts") && !name.includes("generated"))
  .map((name) => name.replaceAll("\\", "/"))
  .sort()
  .map((name) => sourceOf(join("server", name)));

const DOC_COMMENT = /^\/\*\*((?:(?!\*\/)[^])*)\*\/\n/gm;
const withoutStars = (comment: string) => comment.replace(/^ *\* ?/gm, "").trim();

const tagged = sources.flatMap((source) =>
  [...source.matchAll(DOC_COMMENT)].flatMap(([, comment]) => {
    const [, tag, text] = /^(@(?:pass|command|target) \S+)\n([^]*)/m.exec(withoutStars(comment)) ?? [];
    return tag ? [{ tag, text }] : [];
  }),
);

export const tags = [...new Set(tagged.map(({ tag }) => tag))];

/** What follows a tag such as `@pass simplify`. Further comments with that tag add sections under their headings. */
export function descriptionOf(kind: "pass" | "command" | "target", name: string) {
  const texts = tagged.filter(({ tag }) => tag === `@${kind} ${name}`).map(({ text }) => text);
  return texts.sort((a, b) => Number(a.startsWith("#")) - Number(b.startsWith("#"))).join("\n\n");
}

/** A rule's declaration has its id as its first property, or as the first argument of the function that makes it. */
const RULE = new RegExp(
  `${DOC_COMMENT.source}(?:export )?const \\w+[^"{;]*(?:\\{\\s*id: |Rule\\()"([a-z0-9-]+)"`,
  "gm",
);
const ruleComments = new Map(
  sources.flatMap((source) => [...source.matchAll(RULE)].map(([, comment, id]) => [id, withoutStars(comment)])),
);

export const commentOnRule = (id: string) => ruleComments.get(id) ?? "";

export interface Declaration {
  readonly name: string;
  readonly comment: string;
  readonly text: string;
  readonly node: ts.Statement;
}

export const commentOn = (node: ts.Node) =>
  withoutStars(ts.getJSDocCommentsAndTags(node).at(-1)?.getText().slice(3, -2) ?? "");

/** The named declarations at the top level of a file, in their order. */
export function declarationsIn(path: string): Declaration[] {
  return ts.createSourceFile(path, sourceOf(path), ts.ScriptTarget.Latest, true).statements.flatMap((node) => {
    const declared = ts.isVariableStatement(node) ? node.declarationList.declarations[0] : node;
    const name = ts.getNameOfDeclaration(declared as ts.Declaration)?.getText();
    return name ? [{ name, comment: commentOn(declared), text: node.getText().replace(/^export /, ""), node }] : [];
  });
}
