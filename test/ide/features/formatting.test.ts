import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { formattingEdits } from "../../../server/ide/features/formatting";
import { tokensIn } from "../../../server/ide/features/tokens";
import { filesUnder } from "../../support/lab";
import { canonical, withHeader } from "../../support/models";
import { base64, floatValue, weightOf } from "../../support/protobuf";
import { seeded } from "../../support/seeded";
import { documentOf, sample, viewOf } from "./support";

function format(text: string) {
  const { snapshot, whole, edited } = documentOf(text);
  return edited(formattingEdits(snapshot, whole));
}

const messy = `  # About
<ir_version:10,opset_import:["":21,"l":1]> g(float [N, 2] x,
float [ 2 ]w={1.50,2e0})= >(seq (float) y){a=Relu(x)   # why



# next
      y=l . F : v <k:ints=[ 1,2 ]>(a,,w)@"n"
   # last
}<domain:"l",opset_import:["":21]>F(a)=>(b){}  # end`;

const tidy = `# About
<ir_version: 10, opset_import: ["" : 21, "l" : 1]>
g (
  float[N,2] x,
  float[2] w = {1.50, 2e0}
) => (seq(float) y) {
  a = Relu (x)   # why

  # next
  y = l.F:v <k: ints = [1, 2]> (a, , w)  @"n"
  # last
}

<domain: "l", opset_import: ["" : 21]>
F (a) => (b) {}  # end
`;

test("lays out the text, and keeps comments and literals", () => expect(format(messy)).toBe(tidy));

test("does not respace a symbol that has no quotes, which would rename it", () => {
  expect(format(withHeader("g (float[ max(2*n, 1) , n+1] x) => () {}"))).toContain("float[max(2*n, 1),n+1] x");
});

test("keeps CRLF", () => {
  expect(format(messy.replaceAll("\n", "\r\n"))).toBe(tidy.replaceAll("\n", "\r\n"));
});

test("leaves text with a syntax error alone", () => {
  const broken = messy.replace("Relu(x)", "Relu(x");
  expect(format(broken)).toBe(broken);
});

test("edits only what differs, and only within the range", () => {
  const { snapshot, whole, text } = documentOf(tidy.replace("a = Relu", "a =  Relu").replace("F (a)", "F(a)"));
  expect(formattingEdits(snapshot, whole).map(({ newText }) => newText)).toEqual(["", " "]);
  expect(formattingEdits(snapshot, { start: 0, end: text.indexOf("# next") })).toHaveLength(1);
});

test("a view is formatted already, ids and all", () => {
  const initializer = [{ name: "w", dataType: 1, dims: ["600"], rawData: base64(weightOf(1)) }];
  const node = [{ opType: "Add", name: "/a", input: ["x", "w"], output: ["y"], docString: "d" }];
  const graph = { name: "g", docString: "d", initializer, node, input: [floatValue("x", 600)] };
  const { snapshot, whole } = viewOf({ graph, metadataProps: [{ key: "k", value: "v" }] }, "g");
  expect(snapshot.parsed.problems).toEqual([]);
  expect(formattingEdits(snapshot, whole)).toEqual([]);
});

test("any layout keeps its meaning and its comments, and settles at once", () => {
  const random = seeded(5);
  const gaps = [" ", " ", " ", "\t ", "\n", "\n\n\n ", " # note \n", "\n#note\n\n"];
  const files = filesUnder("test/cases/traps", ".onnxtxt").map((path) => withHeader(readFileSync(path, "utf8")));
  for (const original of [sample, tidy, ...files]) {
    const printed = canonical(original);
    expect(format(printed)).toBe(printed);
    const tokens = [...tokensIn(original, { start: 0, end: original.length })];
    const scattered = tokens.map(({ text }) => random.pick(gaps) + text).join("");
    const formatted = format(scattered);
    expect(canonical(formatted)).toBe(printed);
    expect(formatted.match(/#.*note/g)).toEqual(scattered.match(/#.*note/g));
    expect(format(formatted)).toBe(formatted);
  }
});
