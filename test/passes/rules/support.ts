import { writeFileSync } from "node:fs";
import { rules } from "../../../server/passes/rules";
import { scratchFolder } from "../../support/files";
import { withHeader } from "../../support/models";
import { afterRecipe, findingsOf } from "../../support/passes";

export const header = (opset = 21) =>
  `<rules_version: 1, opset_import: ["" : ${opset}, "com.acme" : 3, "com.microsoft" : 1]>\n`;

/** A rule named `r`, from the two functions' texts after their names. */
export const pair = (pattern: string, replacement: string, name = "r") =>
  `<domain: "pattern">\n${name} ${pattern}\n<domain: "replacement">\n${name} ${replacement}\n`;

export function rulesFile(text: string | Buffer, name = "house.onnxrules") {
  const path = scratchFolder()(name);
  writeFileSync(path, text);
  return path;
}

export const findingsWith = (text: string, model: string, settings = {}) =>
  findingsOf(rules, model, { rules: [rulesFile(text)], ...settings });

export const afterRules = (text: string, model: string, settings = {}) =>
  afterRecipe(model, [{ pass: "rules" }], { rules: [rulesFile(text)], ...settings });

export const SWISH = pair("(x) => (y) { s = Sigmoid (x)  y = Mul (x, s) }", "(x) => (y) { y = com.acme.Swish (x) }");

export const swishModel = withHeader(`g (float[n,4] x) => (float[n,4] y) {
  gate = Sigmoid (x)
  act = Mul (gate, x)
  y = Neg (act)
}`);
