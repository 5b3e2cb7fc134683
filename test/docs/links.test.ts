import { existsSync, readdirSync } from "node:fs";
import { posix } from "node:path";
import { expect, test } from "vitest";
import { codeEntries } from "../../server/ide/codes";
import { sourceOf } from "./reference/comments";
import { GENERATED } from "./reference/markdown";

const filesIn = (folders: string, pattern: RegExp) =>
  folders
    .split(" ")
    .flatMap((folder) => readdirSync(folder, { recursive: true }).map((name) => `${folder}/${name}`))
    .map((path) => path.replaceAll("\\", "/"))
    .filter((path) => pattern.test(path));

const pages = ["README.md", "CHANGELOG.md", ...filesIn("docs media", /\.md$/)];
const proseOf = (page: string) => sourceOf(page).replace(/^```[^]*?^```/gm, "");

/** GitHub and VS Code make the same anchor of a heading. */
const anchorOf = (heading: string) =>
  heading
    .toLowerCase()
    .replace(/[^\w -]/g, "")
    .replaceAll(" ", "-");
const anchors = new Map(
  pages.map((page) => [page, Array.from(proseOf(page).matchAll(/^#+ (.*)/gm), ([, heading]) => anchorOf(heading))]),
);

function isBroken(address: string) {
  const [path, anchor] = address.split("#");
  return !existsSync(path) || (anchor !== undefined && !anchors.get(path)?.includes(anchor));
}

const linksOn = (page: string) =>
  Array.from(proseOf(page).matchAll(/\]\((?!https:)([^)\s]+)\)/g), ([, link]) =>
    link.startsWith("#") ? page + link : posix.join(posix.dirname(page), link),
  );

test("every link of the manual leads to a file and a heading", () => {
  expect(pages.flatMap((page) => linksOn(page).flatMap((link) => (isBroken(link) ? `${page}: ${link}` : [])))).toEqual(
    [],
  );
});

test("every page and every screenshot is linked from another page", () => {
  const linked = new Set(
    pages.flatMap((page) => linksOn(page).flatMap((link) => (link.startsWith(page) ? [] : link.split("#")[0]))),
  );
  expect(filesIn("docs media/screenshots", /\.(md|png)$/).filter((path) => !linked.has(path))).toEqual([]);
});

test("every page that the code names is there", () => {
  const sources = [
    "package.json",
    ...filesIn("client media scripts server test webview", /\.(ts|mjs|py|schema\.json)$/),
  ];
  const named = sources.flatMap((path) => sourceOf(path).match(/(?<![\w/])docs\/[\w/-]+\.md(#[\w-]+)?/g) ?? []);
  expect(named.filter(isBroken)).toEqual([]);
});

test("each code has the anchor to itself that the editor links to", () => {
  const headings = anchors.get("docs/reference/codes.md");
  expect([...codeEntries.keys()].filter((code) => headings.filter((each) => each === code).length !== 1)).toEqual([]);
});

test("the hand-written pages for users stay under 15,000 words", () => {
  const forUsers = pages.filter((page) => !/^(media|docs\/(contributing|architecture))/.test(page));
  const texts = forUsers.map(sourceOf).filter((text) => !text.includes(GENERATED));
  expect(texts.join(" ").split(/\s+/).length).toBeLessThan(15_000);
});
