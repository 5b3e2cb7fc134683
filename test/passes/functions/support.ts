import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { encodeModel } from "../../../server/formats/binary/write-model";
import { bytesOf } from "../../../server/ir/elements";
import { operatorName } from "../../../server/ir/node";
import type { Pass } from "../../../server/passes/pass";
import { parse } from "../../support/models";
import { applied, findingsOf } from "../../support/passes";
import { runtime } from "../../support/run-models";

const limits = { timeoutSeconds: 60, signal: undefined };

/** `y` for a given `x`, in ONNX Runtime. Many of the originals do not load there, so they cannot be the reference. */
export async function resultOf(text: string, x = [1, 2]) {
  const pieces = encodeModel(parse(text), () => undefined);
  const model = Buffer.concat(pieces.map((piece) => piece.read(0, piece.byteLength)));
  runtime.loaded = undefined;
  await runtime.call("load", { model, optimized: false }, limits);
  const feed = new Map([["x", { type: "float" as const, dims: [x.length], bytes: bytesOf(Float32Array.from(x)) }]]);
  const y = (await runtime.call("run", { feed, outputs: ["y"] }, limits)).get("y");
  if (y?.type !== "float") throw new Error("The model gave no y.");
  return [...new Float32Array(Uint8Array.from(y.bytes).buffer)];
}

export const caseText = (name: string) => readFileSync(`test/cases/functions/${name}.onnxtxt`, "utf8");

export const functionsOf = (text: string) => parse(text).functions.map(operatorName);

export const operatorsOf = (text: string, index: number) =>
  parse(text).functions[index]?.body.nodes.map(({ opType }) => opType);

/** A model from `x` to `y`. A function without a header gets the usual one. */
export function modelWith(body: string, ...functions: string[]) {
  const imports = `opset_import: ["" : 18, "l" : 1]`;
  return [
    `<ir_version: 10, ${imports}>`,
    `main (float[2] x) => (float[2] y) ${body}`,
    ...functions.map((fn) => (fn.startsWith("<") ? fn : `<domain: "l", ${imports}>\n${fn}`)),
  ].join("\n");
}

/** A loop body that computes `next` from `s`. */
export const step = (nodes: string) =>
  `b (int64 i, bool go, float[2] s) => (bool more, float[2] next) { more = Identity (go)\n ${nodes} }`;

export const repeat = `Rep <body> (n, v) => (r) { r = Loop (n, "", v) <body: graph = @body> }`;

/** The refusal with this code, after checking that the pass leaves the model alone. */
export function refusalOf(pass: Pass, code: string, text: string, keep: string[] = []) {
  const finding = findingsOf(pass, text, { keep }).find((candidate) => candidate.code === code);
  expect(finding?.kind).toBe("refusal");
  expect(applied(pass, text, { keep })).toBe(text);
  return finding!;
}

/** `F0` calls `F1` twice, which calls `F2` twice, and so on, each time with another `k`. */
export function doublingNest(depth: number) {
  const levels = Array.from(
    { length: depth },
    (_, level) => `F${level} (k, v) => (r) {
      one = Constant <value_int = 1> ()
      even = Add (k, k)
      odd = Add (even, one)
      u = l.F${level + 1} (even, v)
      r = l.F${level + 1} (odd, u) }`,
  );
  const last = `F${depth} (k, v) => (r) { f = Cast <to = 1> (k)\n r = Add (v, f) }`;
  return modelWith(`<int64 k = {0}> { y = l.F0 (k, x) }`, ...levels, last);
}
