// Writes the start of a rule: some nodes of a model as the pattern, and a custom operator as the replacement.
import { existsSync } from "node:fs";
import { currentShapes } from "../../analysis/current-shapes";
import { literalOf } from "../../analysis/literals";
import { explained } from "../../formats/files/file-errors";
import { writeWhole } from "../../formats/files/replace";
import { StandardDialect } from "../../formats/text/dialect";
import { parseRules, RULES_VERSION } from "../../formats/text/parse-rules";
import { Printer } from "../../formats/text/print-model";
import { isBareName } from "../../formats/text/print-names";
import { attribute } from "../../ir/attribute";
import { Editor } from "../../ir/editor";
import { UserError } from "../../ir/errors";
import { Model } from "../../ir/model";
import { canonicalDomain, type Node } from "../../ir/node";
import { dependencyOrder } from "../../ir/order";
import type { Value } from "../../ir/value";
import { listed, quoted } from "../../ir/wording";
import { refuseReferences } from "../../rewrite/interface/extract";
import { defineRules, PATTERN, REPLACEMENT } from "./definition";
import { readRulesText } from "./file";

/** A larger constant is taken for a weight, which differs from place to place, and becomes an input. */
const MAX_CONSTANT_ELEMENTS = 8;
const MAX_OPERATORS_IN_NAME = 3;
const PLACEHOLDER_DOMAIN = "custom";

/** The text to add to a rules file, whose text so far is `existing`. If that is blank, it starts with the header. */
export function starterRule(source: Model, selection: readonly Node[], existing = ""): string {
  const nodes = operatorsAmong(selection);
  const [{ graph }] = nodes;
  const file = existing.trim() === "" ? undefined : parseRules(existing).model;
  const scratch = new Model();
  const editor = new Editor(scratch);
  const { inputs, outputs } = copyPattern(source, nodes, editor);

  const printer = new Printer(new StandardDialect());
  const domains = new Set(["", ...nodes.map(({ domain }) => canonicalDomain(domain))]);
  const opsets = [...domains].map((domain) => ({ domain, version: source.opset(domain, graph) ?? 1 }));
  const custom = { domain: PLACEHOLDER_DOMAIN, version: source.opset(PLACEHOLDER_DOMAIN) ?? 1 };
  const header = (side: string, needed: typeof opsets): string => {
    const lacking = needed.filter(({ domain, version }) => file && file.opset(domain) !== version);
    return `<domain: "${side}"${lacking.length > 0 ? `, opset_import: ${printer.opsets(lacking)}` : ""}>`;
  };
  const operators = [...new Set(nodes.map(({ opType }) => opType.replace(/\W/g, "")))].slice(-MAX_OPERATORS_IN_NAME);
  const taken = new Set(file?.functions.map(({ opType }) => opType));
  const stem = `fuse_${operators.join("_").toLowerCase()}`;
  let name = stem;
  for (let number = 2; taken.has(name); number++) name = `${stem}_${number}`;
  const [given, results] = [inputs, outputs].map((values) => values.map((value) => value.name).join(", "));
  const signature = `${name} (${given}) => (${results})`;
  const rule = [
    "# To take any value of an attribute, make it a variable: list it as in `name <alpha> (x)`, and write `alpha = @alpha`.",
    header(PATTERN, opsets),
    `${signature} {`,
    ...scratch.graph.nodes.map((node) => `  ${printer.node(node, "  ", printer.root)}`),
    "}",
    "",
    "# Put your own nodes here, and import their domains in `opset_import`.",
    header(REPLACEMENT, [...opsets.slice(0, 1), custom]),
    `${signature} {`,
    `  ${results} = ${PLACEHOLDER_DOMAIN}.Fused${operators.join("")} (${given})`,
    "}",
    "",
  ].join("\n");
  const start = `<rules_version: ${RULES_VERSION}, opset_import: ${printer.opsets(domains.has(PLACEHOLDER_DOMAIN) ? opsets : [...opsets, custom])}>\n\n`;
  const fault = defineRules(parseRules(start + rule)).faults.find(({ severity }) => severity === "error");
  if (fault) throw new UserError(`These nodes make no pattern. ${fault.message}`);
  return file ? `${existing.endsWith("\n") ? "" : "\n"}\n${rule}` : start + rule;
}

/** Adds the rule to the file, which need not exist yet, with the line ends that it has. */
export function addStarterRule(path: string, source: Model, selection: readonly Node[]): void {
  const existing = existsSync(path) ? readRulesText(path) : "";
  const added = starterRule(source, selection, existing);
  const text = existing + (existing.includes("\r\n") ? added.replaceAll("\n", "\r\n") : added);
  explained("write", path, () => writeWhole(path, (sink) => sink.write(Buffer.from(text))));
}

function operatorsAmong(selection: readonly Node[]): [Node, ...Node[]] {
  const selected = new Set(selection.filter((node) => !node.is("Constant")));
  const graphs = [...new Set(Array.from(selected, ({ graph }) => graph))];
  const [first, ...others] = graphs.flatMap((graph) =>
    dependencyOrder(graph).nodes.filter((node) => selected.has(node)),
  );
  if (!first) throw new UserError("Select the nodes of the pattern, which needs more than constants.");
  const holders = [...selected].filter(({ subgraphs }) => subgraphs.length > 0).map(({ label }) => quoted(label));
  if (holders.length > 0) throw new UserError(`A rule cannot hold a subgraph, as ${listed(holders)} would.`);
  refuseReferences([...selected]);
  return [first, ...others];
}

/** Copies the nodes into the editor's model under short names, with the small constants that they read. */
function copyPattern(source: Model, nodes: readonly Node[], editor: Editor): { inputs: Value[]; outputs: Value[] } {
  const { graph } = editor.model;
  const selected = new Set(nodes);
  const copies = new Map<Value, Value>();
  const inputs: Value[] = [];
  const add = (value: Value, name: string): Value => {
    const word = name.replace(/\W/g, "").toLowerCase();
    const copy = editor.newValue(graph, isBareName(word) ? word : `v_${word}`);
    copies.set(value, copy);
    return copy;
  };
  const read = (value: Value): Value => {
    const tensor = literalOf(source, value) ?? (value.producer && currentShapes(source).constantOf(value));
    if (tensor && tensor.elementCount <= MAX_CONSTANT_ELEMENTS) {
      const attributes = [attribute.tensor("value", tensor.with({ name: "", external: undefined }))];
      const constant = add(value, "c");
      editor.addNode({ opType: "Constant", inputs: [], outputs: [constant], attributes }, { endOf: graph });
      return constant;
    }
    const input = add(value, tensor ? "w" : "x");
    inputs.push(input);
    return input;
  };
  const isResult = (value: Value): boolean => value.isOutput || value.uses.some(({ node }) => !selected.has(node));
  const outputs: Value[] = [];
  for (const node of nodes) {
    const { opType, domain, overload, attributes } = node;
    const operands = node.inputs.map((input) => input && (copies.get(input) ?? read(input)));
    const isEnd = !node.outputs.some((output) => output?.isUsed);
    const results = node.outputs.map((output) => {
      if (!output || !(isEnd || isResult(output))) return output && add(output, opType);
      const result = add(output, "y");
      outputs.push(result);
      return result;
    });
    editor.addNode({ opType, domain, overload, inputs: operands, outputs: results, attributes }, { endOf: graph });
  }
  return { inputs, outputs };
}
