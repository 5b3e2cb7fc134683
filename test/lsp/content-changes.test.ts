import { expect, test } from "vitest";
import { TextDocument } from "vscode-languageserver-textdocument";
import { updateDocument } from "../../server/lsp/content-changes";

const change = ([line, character]: number[], [endLine, endCharacter]: number[], text: string) => ({
  range: { start: { line, character }, end: { line: endLine, character: endCharacter } },
  text,
});

test.each([
  {
    order: "from the last to the first",
    changes: [change([2, 0], [2, 1], "T"), change([0, 3], [1, 3], ""), change([0, 0], [0, 0], "zero\n")],
    expected: "zero\none\nThree",
  },
  {
    order: "at one place",
    changes: [change([1, 0], [1, 3], "2"), change([1, 0], [1, 0], "b"), change([1, 0], [1, 0], "a")],
    expected: "one\r\nab2\nthree",
  },
  {
    order: "from the first to the last",
    changes: [change([0, 0], [1, 0], ""), change([1, 0], [1, 1], "T")],
    expected: "two\nThree",
  },
  {
    order: "that overlap",
    changes: [change([0, 1], [0, 2], "---"), change([0, 0], [0, 2], "")],
    expected: "--e\r\ntwo\nthree",
  },
  {
    order: "around a new text",
    changes: [change([2, 0], [2, 1], "T"), { text: "new" }, change([0, 0], [0, 1], "f")],
    expected: "few",
  },
])("changes $order each apply to the text that the one before left", ({ changes, expected }) => {
  const document = updateDocument(TextDocument.create("file:///m.onnxtxt", "onnx", 1, "one\r\ntwo\nthree"), changes, 2);
  expect([document.getText(), document.version]).toEqual([expected, 2]);
  expect(document.lineCount).toBe(expected.split("\n").length);
});
