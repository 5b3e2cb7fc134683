import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { blocks, graph } from "../draw/graph/support";
import { graphwright, scratchFolder } from "../support/files";
import { withHeader } from "../support/models";

function drawn(output: string, ...options: string[]) {
  const at = scratchFolder();
  writeFileSync(at("model.onnxtxt"), withHeader(graph(blocks(5))));
  const { status, stderr } = graphwright("draw", at("model.onnxtxt"), "-o", at(output), ...options);
  return { status, stderr, svg: existsSync(at(output)) ? readFileSync(at(output), "utf8") : undefined };
}

test("draw opens as many levels as --depth says", () => {
  const negations = (depth: string) => drawn("out.svg", "--depth", depth).svg!.split(">Neg</text>").length - 1;
  expect([negations("0"), negations("2")]).toEqual([0, 5]);
});

test("draw writes nothing but an .svg file", () => {
  expect(drawn("out.onnx")).toEqual({ status: 2, stderr: expect.stringContaining("must end in .svg"), svg: undefined });
});
