import { expect, test } from "vitest";
import { attribute } from "../../server/ir/attribute";
import { newestOpset, parameterAt, referenceUrl, schemaAt, schemasAt, schemaVersions } from "../../server/ops/schemas";

const schema = (opType: string, opset: number, domain = "") => schemaAt(opType, domain, opset) ?? expect.unreachable();

test("the schema follows the opset", () => {
  expect(schema("Squeeze", 12).attributes.has("axes")).toBe(true);
  expect(schema("Squeeze", 13).inputs[1]).toMatchObject({ name: "axes", option: "optional", type: "tensor(int64)" });
  expect(schemaAt("Gelu", "", 19)).toBeUndefined();
  expect(schema("Gelu", 20, "ai.onnx").sinceVersion).toBe(20);
  expect(schemaVersions("Relu").map(({ sinceVersion }) => sinceVersion)).toEqual([1, 6, 13, 14]);
});

test("attributes have kinds and defaults", () => {
  expect(schema("LeakyRelu", 16).attributes.get("alpha")?.default).toEqual(attribute.float("alpha", 0.01));
  expect(schema("Conv", 11).attributes.get("auto_pad")?.default).toEqual(attribute.string("auto_pad", "NOTSET"));
  expect(schema("Concat", 13).attributes.get("axis")).toMatchObject({ kind: "int", required: true });
});

test("a variadic parameter covers every later position", () => {
  const { inputs, maxInputs } = schema("Concat", 13);
  expect(maxInputs).toBe(Infinity);
  expect(parameterAt(inputs, 5)?.allowedTypes.has("tensor(bfloat16)")).toBe(true);
  expect(parameterAt(schema("Relu", 14).inputs, 1)).toBeUndefined();
});

test("a deprecated operator is found, but not listed", () => {
  const names = (opset: number) => schemasAt("", opset).map(({ opType }) => opType);
  expect(schema("Upsample", 10).deprecated).toBe(true);
  expect(names(9)).toContain("Upsample");
  expect(names(10)).not.toContain("Upsample");
});

test("names that every object has are no operators or domains", () => {
  expect(schemaVersions("constructor")).toEqual([]);
  expect(newestOpset("toString")).toBeUndefined();
});

test("each domain has its pages", () => {
  expect(referenceUrl(schema("Conv", 11))).toBe("https://onnx.ai/onnx/operators/onnx__Conv.html");
  expect(referenceUrl(schema("ZipMap", 1, "ai.onnx.ml"))).toBe(
    "https://onnx.ai/onnx/operators/onnx_aionnxml_ZipMap.html",
  );
});
