import { basename } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, test } from "vitest";
import { applyTextChanges } from "../../server/formats/text/text-changes";
import { Storage } from "../../server/formats/view/storage";
import { openView } from "../../server/formats/view/view";
import { formattingEdits } from "../../server/ide/features/formatting";
import type { Snapshot } from "../../server/ide/snapshot";
import { allNodes } from "../../server/ir/walk";
import { editorForPasses } from "../../server/passes/run";
import { simplify } from "../../server/passes/simplify";
import { documentOf } from "../ide/features/support";
import { scratchFolder } from "../support/files";
import { labModels, publishedModel } from "../support/lab";
import { applyPass } from "../support/passes";

/** The share of the nodes whose lines all fit in 110 columns. */
function fitting({ sourceMap, parsed: { text } }: Snapshot) {
  const nodes = sourceMap.allNodes;
  const linesOf = ({ start, end }: (typeof nodes)[0]) => text.slice(text.lastIndexOf("\n", start) + 1, end).split("\n");
  return nodes.filter((node) => linesOf(node).every(({ length }) => length <= 110)).length / nodes.length;
}

const namesIn = ({ model }: Snapshot) =>
  allNodes(model).map(({ name, opType, inputs, outputs }) =>
    [name, opType, ...[...inputs, ...outputs].map((value) => value?.name)].join(" "),
  );

describe.each([...labModels(), publishedModel].map((path) => [basename(path), path]))("%s", (_, path) => {
  test("opens at its nodes, which fit, and an action's edit says what the action did", () => {
    const options = { uri: `graphwright:${pathToFileURL(path).pathname}.view`, storage: scratchFolder()() };
    const { snapshot, whole, text } = documentOf(openView(path, new Storage(options.storage), false), options);
    expect(snapshot.rangeOf(snapshot.sourceMap.nodes.get(snapshot.model.graph.first!)!).start.line).toBeLessThan(25);
    expect(fitting(snapshot)).toBeGreaterThan(0.9);
    expect(formattingEdits(snapshot, whole)).toEqual([]);

    const editor = editorForPasses(snapshot.model);
    applyPass(simplify, editor);
    const after = documentOf(applyTextChanges(text, snapshot.changesFor(editor.log)), options);
    expect(after.snapshot.parsed.problems).toEqual([]);
    expect(namesIn(after.snapshot)).toEqual(namesIn(snapshot));
    expect(formattingEdits(after.snapshot, after.whole)).toEqual([]);
  });
});
