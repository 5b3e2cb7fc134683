// Makes rules of the functions in a rules file, and says what keeps a pair of them from being one.
import { currentShapes } from "../../analysis/current-shapes";
import { checkValidity } from "../../analysis/validity";
import { validityCodes } from "../../analysis/validity/codes";
import { didYouMean, nearest } from "../../analysis/validity/spelling";
import type { ParsedRules } from "../../formats/text/parse-rules";
import { isIdentifier } from "../../formats/text/print-names";
import { atNode, atValue, type Finding, type Subject } from "../../ir/finding";
import { groupBy } from "../../ir/group-by";
import type { LocalFunction } from "../../ir/model";
import type { Node } from "../../ir/node";
import { ownEntry } from "../../ir/own-entry";
import { counted, grouped, quoted } from "../../ir/wording";
import { nodesBetween } from "../../rewrite/interface/extract";
import { ruleCodes } from "./codes";
import { operatorsOf, type Step, stepsThrough } from "./steps";

export const [PATTERN, REPLACEMENT] = ["pattern", "replacement"];

/** Matching recurses once for each node. */
const MAX_PATTERN_NODES = 1000;

export interface RuleDefinition {
  readonly name: string;
  readonly pattern: LocalFunction;
  readonly replacement: LocalFunction;
  /** The order in which the pattern's nodes are looked for, from its last one. */
  readonly steps: readonly [Step, ...Step[]];
  /** Present if the replacement is an approximation. */
  readonly minSqnr: number | undefined;
}

type Complain = (subject: Subject, message: string) => void;

/** The rules, in the file's order. They may be used only if no fault is an error. The text must have no problems. */
export function defineRules({ model, minSqnrs }: ParsedRules): { rules: RuleDefinition[]; faults: Finding[] } {
  // Nothing calls these functions, which in a model would make their errors mere warnings.
  const faults = checkValidity(model, currentShapes(model)).map((fault): Finding => {
    const isGrave = ownEntry(validityCodes.entries, fault.code)?.severity === "error";
    return {
      ...fault,
      // The fix for a missing import would write a model's header.
      action: fault.code === "domain-not-imported" ? undefined : fault.action,
      severity: isGrave || fault.code === "duplicate-function" ? "error" : fault.severity,
    };
  });
  if (faults.some(({ severity }) => severity === "error")) return { rules: [], faults };
  const complain: Complain = (subject, message) =>
    void faults.push(ruleCodes.finding("invalid-rule", { key: String(faults.length), message, subjects: [subject] }));

  const rules: RuleDefinition[] = [];
  for (const [name, functions] of groupBy(model.functions, ({ opType }) => opType)) {
    const known = faults.length;
    for (const fn of functions) checkFunction(fn, complain);
    if (faults.length > known) continue;
    const [pattern, replacement] = [PATTERN, REPLACEMENT].map((side) => functions.find((fn) => fn.domain === side));
    if (!pattern || !replacement) {
      const lacking = pattern ? REPLACEMENT : PATTERN;
      const others = model.functions.filter(({ domain }) => domain === lacking);
      const meant = nearest(name, others, ({ opType }) => opType)?.opType;
      complain(at(functions[0]), `The rule ${quoted(name)} has no ${lacking} of that name.${didYouMean(meant)}`);
      continue;
    }
    if (minSqnrs.has(pattern)) complain(at(pattern), "`min_sqnr` belongs in the header of the replacement.");
    checkPair(pattern, replacement, complain);
    const steps = checkPattern(pattern, complain);
    if (steps) rules.push({ name, pattern, replacement, steps, minSqnr: minSqnrs.get(replacement) });
  }
  return { rules, faults };
}

const at = (fn: LocalFunction): Subject => ({ kind: "function", fn });

function checkFunction(fn: LocalFunction, complain: Complain): void {
  const name = quoted(fn.opType);
  if ((fn.domain !== PATTERN && fn.domain !== REPLACEMENT) || fn.overload !== "") {
    complain(at(fn), `${name} needs the header \`<domain: "${PATTERN}">\` or \`<domain: "${REPLACEMENT}">\`.`);
  }
  if (!isIdentifier(fn.opType)) complain(at(fn), `${name} is no name for a rule. Use letters, digits and \`_\`.`);
  if (fn.body.outputs.length === 0) complain(at(fn), `${name} has no output.`);
  for (const node of fn.body.nodes) {
    if (node.subgraphs.length > 0) complain(atNode(node), "A rule cannot hold a subgraph.");
    if (node.overload !== "") complain(atNode(node), "A rule cannot name an overload.");
  }
}

const variablesIn = ({ body }: LocalFunction): { node: Node; name: string; variable: string }[] =>
  body.nodes.flatMap((node) =>
    node.attributes.flatMap(({ name, kind, value }) => (kind === "reference" ? { node, name, variable: value } : [])),
  );

function checkPair(pattern: LocalFunction, replacement: LocalFunction, complain: Complain): void {
  const inputs = pattern.body.inputs.map(({ value }) => value.name);
  for (const declaration of replacement.body.inputs) {
    const { name } = declaration.value;
    if (inputs.includes(name)) continue;
    const message = `The pattern has no input ${quoted(name)}.${didYouMean(nearest(name, inputs, String))}`;
    complain({ kind: "declaration", declaration }, message);
  }
  const [wanted, given] = [pattern.body.outputs, replacement.body.outputs];
  if (wanted.length !== given.length) {
    complain(
      at(replacement),
      `The replacement has ${counted(given.length, "output")}, and the pattern ${wanted.length}.`,
    );
  }
  // Outputs go by position, so two that have changed places are surely a slip.
  const names = wanted.map(({ value }) => value.name);
  const moved = given.find(({ value }, index) => names.includes(value.name) && names[index] !== value.name);
  if (moved && wanted.length === given.length) {
    const message = `The pattern has ${quoted(moved.value.name)} in another position, and outputs go by position.`;
    complain({ kind: "declaration", declaration: moved }, message);
  }
  const bound = new Set(variablesIn(pattern).map(({ variable }) => variable));
  for (const { node, name, variable } of variablesIn(replacement)) {
    if (bound.has(variable)) continue;
    const message = `No node of the pattern sets the variable ${quoted(variable)}.`;
    complain({ kind: "attribute", node, name }, message + didYouMean(nearest(variable, bound, String)));
  }
}

function checkPattern(pattern: LocalFunction, complain: Complain): RuleDefinition["steps"] | undefined {
  const { body } = pattern;
  const outputs = body.outputs.map(({ value }) => value);
  const idle = outputs.find(({ producer }) => !producer || producer.is("Constant"));
  const repeated = outputs.find((value, index) => outputs.indexOf(value) !== index);
  if (idle) complain(atValue(idle), `An operator of the pattern must compute its output ${quoted(idle.name)}.`);
  if (repeated) complain(at(pattern), `The pattern has the output ${quoted(repeated.name)} twice.`);
  if (idle) return undefined;
  if (body.nodeCount > MAX_PATTERN_NODES) {
    complain(at(pattern), `A pattern may have ${grouped(MAX_PATTERN_NODES)} nodes.`);
    return undefined;
  }
  const needed = new Set(nodesBetween([], outputs));
  for (const node of body.nodes) {
    if (!needed.has(node)) complain(atNode(node), `No output of the pattern needs ${quoted(node.label)}.`);
  }
  for (const { value } of body.inputs) {
    if (!value.isUsed) complain(atValue(value), `No node of the pattern reads its input ${quoted(value.name)}.`);
  }
  const steps = stepsThrough(body);
  const reached = new Set(steps.map(({ node }) => node));
  const apart = operatorsOf(body).find((node) => !reached.has(node) && needed.has(node));
  if (apart) complain(atNode(apart), `${quoted(apart.label)} shares no value with the rest of the pattern.`);
  return steps;
}
