import { canonicalDomain, type Operator, operatorName } from "../ir/node";
import { ownEntry } from "../ir/own-entry";
import { hasSchema } from "../ops/schemas";
import type { Condition, Grouping, Remedy, TargetDefinition } from "./definition";
import type { TargetProfile } from "./profile";
import { type Rule, rulesOf } from "./rules";

const USUAL_GROUPING: Grouping = {
  mixesClasses: true,
  judgesUnits: false,
  placesBodiesApart: false,
  cutsInOrder: false,
  miscountsCaptures: false,
  minimumSize: 1,
  dropsLone: [],
  dropsTrivial: [],
  dropsConstantPartitions: false,
};

/** The inverse of `operatorName`. */
export function splitOperatorName(name: string): Pick<Operator, "opType" | "domain"> {
  const dot = name.lastIndexOf(".");
  return { opType: name.slice(dot + 1), domain: name.slice(0, Math.max(dot, 0)) };
}

/** An accelerator's table, whose conditions become rules as operators are met. */
export class Target {
  readonly title: string;
  readonly version: string;
  readonly closedStage: boolean;
  readonly grouping: Grouping;
  readonly profile: TargetProfile;
  /** What every operator must meet. */
  readonly generalRules: readonly Rule[];
  private readonly rulesByOperator = new Map<string, readonly Rule[]>();

  /** `name` is a built-in target's, or the path of a custom one. */
  constructor(
    readonly name: string,
    readonly definition: TargetDefinition,
  ) {
    this.title = definition.title;
    this.version = definition.version;
    this.closedStage = definition.closedStage ?? false;
    this.grouping = { ...USUAL_GROUPING, ...definition.grouping };
    const { title, version, needs = null, checked = null, precisions = {}, session = {}, operators } = definition;
    // A custom target may have removed an operator that its base runs well.
    const fusedOperators = definition.fusedOperators?.filter((fused) => Object.hasOwn(operators, fused)) ?? [];
    const { lacksFallback = false } = definition;
    this.profile = { name, title, version, needs, lacksFallback, checked, precisions, fusedOperators, session };
    this.generalRules = rulesOf(definition.conditions ?? []);
  }

  /** The operator's own rules, or `undefined` if it is not taken at all. */
  rulesFor(operator: Operator): readonly Rule[] | undefined {
    const { operators, opsets: usualOpsets, ignoresDomains } = this.definition;
    const name = operatorName(operator);
    const known = this.rulesByOperator.get(name);
    if (known) return known;
    const key = Object.hasOwn(operators, name) || !ignoresDomains ? name : operator.opType;
    const entry = ownEntry(operators, key);
    if (!entry) return undefined;

    // Bounds that were written for the standard domain say nothing about another domain's versions.
    const opset =
      canonicalDomain(operator.domain) === "" ? { ...usualOpsets, ...entry.opsets } : key === name && entry.opsets;
    const conditions: Condition[] = [];
    if (opset && Object.keys(opset).length > 0) conditions.push({ opset });
    if (entry.types) conditions.push({ input: 0, type: entry.types });
    const rules = rulesOf([...conditions, ...(entry.kernels?.() ?? []), ...(entry.conditions ?? [])], name);
    this.rulesByOperator.set(name, rules);
    return rules;
  }

  /** Whether the target takes a call of this local function for one of ONNX's operators, and never sees its body. */
  misreads({ opType, domain }: Operator): boolean {
    const { shadowsFunctions = false, operators } = this.definition;
    const isOperatorsName = Object.hasOwn(operators, opType) && hasSchema(opType, "");
    return shadowsFunctions && isOperatorsName && !hasSchema(opType, domain);
  }

  /** What to do about an operator that is not taken. */
  remedyFor(operator: Operator): Remedy {
    return ownEntry(this.definition.unsupported, operatorName(operator)) ?? {};
  }
}
