import { expect, test } from "vitest";
import { convertOpset } from "../../../server/passes/opset";
import { withHeader } from "../../support/models";
import { edited } from "../../support/passes";
import { expectSameOutputs } from "../../support/run-models";

const normalizing = (data: string) =>
  withHeader(
    `g (${data}[N,3] x, float[3] scale) => (float[N,3] y) { y = LayerNormalization <axis = -1, epsilon = 0.5> (x, scale) }`,
    11,
  );
const moved = (text: string, opset: number) => edited(text, (editor) => convertOpset(editor, opset));

test("the runtime's own LayerNormalization moves to an opset where it is standard", async () => {
  const after = moved(normalizing("float"), 17);
  expect(after).toMatch(/"" ?: ?17/);
  await expectSameOutputs(normalizing("float"), after, { exact: true });
});

test("it does not move with mixed types, nor to another opset that lacks it", () => {
  expect(() => moved(normalizing("float16"), 17)).toThrow("no such operator at opset 11");
  expect(() => moved(normalizing("float"), 13)).toThrow("no such operator at opset 11");
});
