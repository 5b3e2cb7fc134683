import { appendFileSync, renameSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { keepingFilesOpen, SourceFile } from "../../server/formats/files/source-file";
import { scratchFolder } from "../support/files";

test("files that are kept open read as themselves, and a change is noticed during the work and after it", () => {
  const at = scratchFolder();
  const [a, b] = ["a", "b", "c"].map((name) => {
    writeFileSync(at(name), name);
    return SourceFile.open(at(name));
  });
  keepingFilesOpen(() => {
    expect([a, a, b, a].map((file) => file.read(0, 1)).join("")).toBe("aaba");
    appendFileSync(a.path, "more");
    expect(() => a.read(0, 1)).toThrow("has changed on disk");
    expect(b.read(0, 1).toString()).toBe("b");
  });
  renameSync(at("c"), b.path);
  expect(() => b.read(0, 1)).toThrow("has changed on disk");
});
