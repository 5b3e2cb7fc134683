import { literalOf } from "../analysis/literals";
import { pinReasons } from "../analysis/pins";
import type { ElementType } from "../ir/element-type";
import type { Node } from "../ir/node";
import { Tensor } from "../ir/tensor";
import { Value } from "../ir/value";
import { formatBytes, quoted } from "../ir/wording";
import { hasSchema, newestOpset, type OperatorSchema, parameterAt, schemaAt, schemaVersions } from "../ops/schemas";
import { isQuantizationBoundary } from "../ops/traits";
import type { Context } from "./context";
import type { NodeTest } from "./facts";
import type { GrowthCap } from "./growth";
import { isUnknownToRuntime, missingKernel } from "./missing-kernels";
import { bytesSaved, findRunBy, forwarding, needsConstantNode, nodesInside, type RewritePlan } from "./plan";
import { refuse, type Refusal, type Rule } from "./rule";
import { isFloat } from "./rules/operands";
import { faultOfPlan } from "./runtime-faults/guard";
import { describeFault, runtimeFaults } from "./runtime-faults/table";
import { isNewOutput, nameOfNew, type NewNode, type Term } from "./term";
import { askVeto, type Veto } from "./veto";

/** The refusals that any rule can meet. A rule set puts its pass's name in front of each code. */
export const guardRefusals = {
  "name-must-stay": "A node or value that would go is an output, is kept, or is named by an annotation or by training.",
  "value-is-shared": "A fusion would take over a node whose result something else needs too.",
  "keeps-quantization": "A rewrite would remove a live Q or DQ node, or change the operator between two of them.",
  "keeps-randomness": "A rewrite would remove or merge a live random node.",
  "strands-node": "A rewrite would bypass an unknown operator, or a node that another pass put there.",
  "opset-lacks-operator":
    "The replacement needs an operator, or a type for one, that ONNX or its runtime lacks at this opset.",
  "not-exact": "A rewrite may change the last bits of a result, which the option `exact` forbids.",
  "rounds-before-step": "A rewrite would change the rounding of a value that a Floor, a comparison or the like reads.",
  "runtime-fault": "The result would be valid, but ONNX Runtime would refuse it or get it wrong.",
  "would-grow": "The new constants would be much larger than those that they replace.",
  vetoed: "The target would refuse the replacement.",
} as const;

export type GuardRefusal = Refusal<keyof typeof guardRefusals>;

/** Why a move to this opset, for the sake of this operator, is bad advice. It is one or more sentences. */
export type OpsetObjection = (version: number, operator: string) => string | undefined;

export interface Limits {
  readonly opsetObjection?: OpsetObjection | undefined;
  readonly growth: GrowthCap | undefined;
  readonly veto: Veto | undefined;
  readonly isExact: boolean;
}

/** What stands in the way of a plan, whichever rule made it. */
export function objectionTo(
  rule: Rule,
  plan: RewritePlan,
  context: Context,
  { growth, veto, isExact, opsetObjection }: Limits,
): GuardRefusal | undefined {
  const namesQuantization =
    plan.offer.replacesQuantization ?? (rule.isCustom && plan.offer.absorbs?.some(isQuantizationBoundary)) ?? false;
  const objection =
    pinnedName(plan, context) ??
    sharedValue(plan, context) ??
    lostNode(plan, context, namesQuantization ? isRandom : mustSurvive) ??
    (namesQuantization ? undefined : brokenUnit(plan)) ??
    (isExact ? changedBits(rule, plan, context) : undefined) ??
    roundingBeforeStep(rule, plan, context) ??
    revealedFailure(plan, context) ??
    runtimeFault(plan, context) ??
    missingOperator(rule, plan, context, opsetObjection) ??
    (growth && excessGrowth(plan, growth));
  const reason = objection ? undefined : veto && askVeto(veto, plan, context);
  return reason === undefined ? objection : refuse("vetoed", plan.root, reason);
}

function pinnedName(plan: RewritePlan, context: Context): GuardRefusal | undefined {
  const { facts } = context;
  const { root, replaced, replacements, removed, offer } = plan;
  const going = facts.keepsAny ? [...replaced, ...[...removed].flatMap((node) => nodesInside(node, offer))] : [];
  const kept = going.find((node) => facts.isKept(node));
  if (kept) return refuse("name-must-stay", kept, `${quoted(kept.label)} ${pinReasons.kept}.`);
  for (const value of replaced.size > 1 ? [...replaced].flatMap(({ outputs }) => outputs) : root.outputs) {
    if (!value) continue;
    const pin = facts.pins.of(value);
    const term = replacements.get(value);
    const isCopyAgain = root.is("Identity") && term instanceof Value && forwarding(value, term, context) === "copy";
    if (isCopyAgain || (pin && (pin !== "output" || !term))) {
      const reason = pin ? pinReasons[pin] : "is read where another value hides the name of its source";
      return refuse("name-must-stay", value, `${quoted(value.name)} ${reason}, so it needs a node to define it.`);
    }
    if (!term && value.uses.some(({ node }) => !removed.has(node)))
      return refuse("value-is-shared", value, `${quoted(value.name)} is needed too.`);
  }
  return undefined;
}

function sharedValue({ offer, removed, parts }: RewritePlan, { facts }: Context): GuardRefusal | undefined {
  if (!offer.absorbs) return undefined;
  const staying = offer.absorbs.filter((node) => !removed.has(node));
  for (const value of staying.flatMap(({ outputs }) => outputs)) {
    if (!value || parts.values.has(value)) continue;
    const pin = facts.pins.of(value);
    const other = value.uses.find(({ node }) => !removed.has(node) && !staying.includes(node))?.node;
    const reason = pin ? pinReasons[pin] : other && `is also read by ${quoted(other.label)}`;
    if (!reason) continue;
    return refuse(
      "value-is-shared",
      other ?? value,
      `${quoted(value.name)} ${reason}, so its work would be done twice.`,
    );
  }
  const [node] = staying;
  return node && refuse("value-is-shared", node, `The result of ${quoted(node.label)} is still needed.`);
}

const mustSurvive: NodeTest = (node, facts) => facts.mustSurvive(node);
const isRandom: NodeTest = (node, facts) => facts.isRandom(node);

function lostNode(
  { removed, replacements, stranded, offer }: RewritePlan,
  { facts }: Context,
  isProtected: NodeTest,
): GuardRefusal | undefined {
  // If no value is replaced, all the removed nodes were dead already.
  if (replacements.size === 0) return undefined;
  if (stranded) {
    return refuse("strands-node", stranded, `Nothing would read ${quoted(stranded.label)}, which has to stay.`);
  }
  for (const node of removed) {
    const lost = findRunBy(node, isProtected, facts, offer);
    if (!lost) continue;
    const name = `${lost.opType} ${quoted(lost.label)}`;
    return isQuantizationBoundary(lost)
      ? refuse("keeps-quantization", lost, `The ${name} would go, and runtimes choose integer kernels by it.`)
      : refuse("keeps-randomness", lost, `The ${name} would go, and it draws new numbers on each run.`);
  }
  return undefined;
}

const isDequantized = (value: Value | undefined): boolean =>
  !!value?.producer && isQuantizationBoundary(value.producer);

/** Runtimes have integer kernels for these even when no Q follows at once. */
const weightedOperators = new Set(["Conv", "ConvTranspose", "Gemm", "MatMul"]);

export function isInQuantizedUnit(node: Node): boolean {
  if (node.is("Identity") || !node.inputs.some(isDequantized)) return false;
  const isQuantized = (value: Value | undefined): boolean =>
    value?.uses.some((use) => use.index === 0 && isQuantizationBoundary(use.node)) ?? false;
  return weightedOperators.has(node.opType) || node.outputs.some(isQuantized);
}

/**
 * Refuses to break a DQ-op-Q unit. Its operator may get other arguments, such as a constant shape, but must stay
 * between its DQ and Q.
 */
function brokenUnit({ root, removed, replacements }: RewritePlan): GuardRefusal | undefined {
  const inUnits = [...removed].filter(isInQuantizedUnit);
  if (inUnits.length === 0) return undefined;
  const [term] = replacements.values();
  if (!term) return undefined;
  const heir = isNewOutput(term) && root.is(term.node.opType, term.node.domain) ? term.node : undefined;
  const isIntact = heir && root.inputs.every((input, index) => !isDequantized(input) || heir.inputs[index] === input);
  const broken = inUnits.find((node) => !(node === root && isIntact));
  if (!broken) return undefined;
  const message = `${quoted(broken.label)} forms a unit with its Q and DQ nodes, which a runtime turns into one integer kernel.`;
  return refuse("keeps-quantization", broken, message);
}

/** The float16 values whose rounding a plan may move, by taking out a node that only hands them on. */
function bypassedHalves({ removed, replacements, parts }: RewritePlan, context: Context): Value[] {
  if (removed.size <= parts.nodes.length || [...replacements.values()].every((term) => term instanceof Tensor))
    return [];
  const halves: Value[] = [];
  for (const node of removed) {
    const [value] = node.is("Cast") && context.elementType(node.inputs[0]) === "float16" ? node.inputs : node.outputs;
    if (value && context.elementType(value) === "float16" && !context.constant(value)) halves.push(value);
  }
  return halves.length > parts.nodes.filter(({ opType }) => opType !== "Cast").length ? halves : [];
}

/** The values whose last bits the plan may change. */
function roundedBy({ changes }: Rule, plan: RewritePlan, context: Context): readonly Value[] {
  return changes === "nothing" ? bypassedHalves(plan, context) : (plan.offer.rounds ?? [...plan.replacements.keys()]);
}

/** The inputs that ONNX Runtime packs ahead of time if they are stored. It then adds their products in another order. */
const packedInputs = new Map([
  ["MatMul", [1]],
  ["FusedMatMul", [1]],
  ["Gemm", [1]],
  ["Attention", [1]],
  ["ConvTranspose", [1]],
  ["LSTM", [1, 2]],
  ["GRU", [1, 2]],
]);

/** The results of the nodes whose computed weight the plan turns into a stored one. */
function repacked({ replacements }: RewritePlan, context: Context): Value[] {
  const isStored = (term: Term): boolean =>
    term instanceof Tensor || (term instanceof Value && literalOf(context.model, term) !== undefined);
  return [...replacements]
    .filter(([value, term]) => isStored(term) && !isStored(value) && isFloat(context.elementType(value)))
    .flatMap(([{ uses }]) => uses.filter(({ node, index }) => packedInputs.get(node.opType)?.includes(index)))
    .flatMap(({ node }) => node.outputs.filter((output) => output !== undefined));
}

function changedBits(rule: Rule, plan: RewritePlan, context: Context): GuardRefusal | undefined {
  const [value] = plan.offer.changesZeroSign
    ? plan.replacements.keys()
    : [...roundedBy(rule, plan, context), ...repacked(plan, context)];
  return value && refuse("not-exact", plan.root, `${quoted(value.name)} may not keep every bit, as \`exact\` demands.`);
}

function roundingBeforeStep(rule: Rule, plan: RewritePlan, context: Context): GuardRefusal | undefined {
  const isExact = rule.changes === "nothing";
  for (const value of roundedBy(rule, plan, context)) {
    const step = context.facts.runtime.steps.after(value);
    if (!step) continue;
    const message = `${quoted(value.name)} may round otherwise, which the ${quoted(step.opType)} node ${quoted(step.label)} can turn into a whole step.`;
    const cause = isExact ? ` ${describeFault(runtimeFaults["float16-not-rounded"])}.` : "";
    return refuse("rounds-before-step", step, message + cause);
  }
  return undefined;
}

function revealedFailure(
  { root, offer, replacements }: RewritePlan,
  { facts, shapes }: Context,
): GuardRefusal | undefined {
  if (root.is("Constant")) return undefined;
  for (const value of replacements.keys()) {
    const failing = facts.latentFailures.hiddenBy(value);
    // A branch that is known to be untaken goes in this same sweep.
    if (!failing || (offer.hoists && !shapes.mayRun(failing.graph))) continue;
    const id = facts.latentFailures.misleadsInference(failing)
      ? "inference-unlike-kernel"
      : "failure-in-untaken-branch";
    const message = `It could show the runtime what is wrong with ${quoted(failing.label)}. ${describeFault(runtimeFaults[id])}.`;
    return refuse("runtime-fault", failing, message);
  }
  return undefined;
}

function runtimeFault(plan: RewritePlan, context: Context): GuardRefusal | undefined {
  const fault = faultOfPlan(plan, context);
  return fault && refuse("runtime-fault", plan.root, `${describeFault(fault)}.`);
}

function missingOperator(
  { isCustom }: Rule,
  { root, parts, replacements, removed }: RewritePlan,
  context: Context,
  objection: OpsetObjection | undefined,
): GuardRefusal | undefined {
  if (parts.nodes.length === 0 && parts.tensors.size === 0) return undefined;
  const { opset, model } = context;
  /** The advice names the first later opset whose form of the operator `serves`. */
  const lacks = (
    { opType, domain }: Pick<NewNode, "opType" | "domain">,
    what: string,
    serves: (schema: OperatorSchema) => boolean,
  ): GuardRefusal => {
    const version = context.opsetOf(domain);
    const later = domain === "" ? schemaVersions(opType).filter(({ sinceVersion }) => sinceVersion > version) : [];
    const since = later.find((schema) => !schema.deprecated && serves(schema))?.sinceVersion;
    const advice = since && (objection?.(since, opType) ?? `Move the model to opset ${since} (\`--opset ${since}\`).`);
    return refuse("opset-lacks-operator", root, `Opset ${version} has no ${what}.`, advice || undefined);
  };
  const allows = (types: ReadonlySet<string> | undefined, type: ElementType | undefined): boolean =>
    type === undefined || (types?.has(`tensor(${type})`) ?? false);

  for (const node of parts.nodes) {
    const { opType, domain, inputs } = node;
    // ONNX has no schemas for a runtime's own operators, so only the table of kernels can speak for them.
    if (!hasSchema(opType, domain) && (domain === "" || newestOpset(domain) === undefined)) continue;
    const version = context.opsetOf(domain);
    const schema = schemaAt(opType, domain, version);
    // An operator in a function must mean the same at the model's opset.
    const isSettled = schema === schemaAt(opType, domain, model.opset(domain) ?? version);
    if (!schema || schema.deprecated || !isSettled) return lacks(node, nameOfNew(node), () => true);
    for (const [index, input] of inputs.entries()) {
      if (!input || isNewOutput(input)) continue;
      const type = input instanceof Tensor ? input.elementType : context.elementType(input);
      const takes = ({ inputs: taken }: OperatorSchema): boolean =>
        allows(parameterAt(taken, index)?.allowedTypes, type);
      if (!takes(schema)) return lacks(node, `${nameOfNew(node)} for ${type ?? ""}`, takes);
    }
  }
  const asNodes: Term[] = context.holdsInitializers ? [] : [...parts.tensors];
  replacements.forEach((term, value) => needsConstantNode(value, context) && asNodes.push(term));
  for (const term of asNodes) {
    if (!(term instanceof Tensor)) continue;
    const holds = (schema?: OperatorSchema): boolean => allows(schema?.outputs[0]?.allowedTypes, term.elementType);
    if (holds(schemaAt("Constant", "", opset))) continue;
    return lacks({ opType: "Constant", domain: "" }, `Constant for ${term.elementType}`, holds);
  }
  const reason = missingKernel(
    removed,
    isCustom ? parts.nodes.filter((node) => !isUnknownToRuntime(node)) : parts.nodes,
    context,
  );
  return reason === undefined ? undefined : refuse("opset-lacks-operator", root, reason);
}

function excessGrowth(plan: RewritePlan, { allowance }: GrowthCap): GuardRefusal | undefined {
  const growth = plan.parts.tensors.size > 0 ? -bytesSaved(plan) : 0;
  if (growth <= allowance) return undefined;
  const message = `The model would grow by ${formatBytes(growth)}, and the cap for one rewrite is ${formatBytes(allowance)}.`;
  return refuse("would-grow", plan.root, message);
}
