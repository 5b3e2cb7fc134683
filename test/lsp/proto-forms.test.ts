import { readFileSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import type { Location } from "vscode-languageserver-types";
import { startServer } from "../support/server";

let server: Awaited<ReturnType<typeof startServer>>;
beforeAll(async () => void (server = await startServer()));
afterAll(() => server.stop());

const sample = (name: string) => readFileSync(`test/formats/samples/${name}`, "utf8");

describe.each(["json", "txtpb"])("a .%s document", (ending) => {
  const text = sample(`model.${ending}`).replace(/^#.*\n/, "");

  test("has diagnostics, hovers and definitions in place", async () => {
    const document = server.open(`file:///reading.${ending}`, text);
    const tokenWith = async (wanted: string) => {
      const all = await document.diagnostics((each) => each.some(({ code }) => code === wanted));
      return document.textAt(all.find(({ code }) => code === wanted)!.range);
    };
    expect(await tokenWith("drop-identity")).toBe('"Identity"');
    expect(await document.hover('"sum"')).toContain("float[N,2]");
    const position = document.positionOf('"bias"');
    const [{ range }] = await document.request<Location[]>("textDocument/definition", { position });
    expect([document.textAt(range), range.start.line > position.line]).toEqual(['"bias"', true]);

    document.replace('"bias"', '"bais"');
    expect(await tokenWith("undefined-name")).toBe('"bais"');
    document.replace("0.1", "x");
    expect(await tokenWith("syntax-error")).toBe("x");
  });

  test("takes an action in its own form, and no edit in ONNX's syntax", async () => {
    const document = server.open(`file:///acting.${ending}`, text.replaceAll("\n", "\r\n"));
    expect(await document.request("textDocument/formatting", { options: {} })).toEqual([]);
    const rename = document.request("textDocument/rename", { position: document.positionOf('"sum"'), newName: "a" });
    await expect(rename).rejects.toThrow("Open as ONNX Text");
    await document.apply((await document.actions('"Identity"'))[0]);
    expect(document.text).not.toMatch(/Identity|[^\r]\n/);
    expect((await document.diagnostics()).filter(({ source }) => source === "validity")).toEqual([]);
    expect(await document.hover('"y"')).toContain("float[N,2]");
  });
});

test("an action does not drop the comments of a textproto", async () => {
  const document = server.open("file:///commented.txtpb", sample("model.txtpb"));
  await expect(document.apply((await document.actions('"Identity"'))[0])).rejects.toThrow("comments would be lost");
});
