import { appendFileSync, existsSync, renameSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { writeNewFile } from "../../server/formats/files/file-sink";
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

test("a copy from several files fails if any of them has changed, and leaves nothing", () => {
  const at = scratchFolder();
  const files = ["a", "b"].map((name) => {
    writeFileSync(at(name), name);
    return SourceFile.open(at(name));
  });
  appendFileSync(at("a"), "more");
  const copy = () =>
    writeNewFile(at("c"), (sink) => files.forEach((file) => sink.copy({ file, offset: 0, length: 1 })));
  expect(copy).toThrow("a has changed on disk");
  expect(existsSync(at("c"))).toBe(false);
});
