import { DenseMap } from "../ir/dense-map";
import { atNode } from "../ir/finding";
import type { Graph } from "../ir/graph";
import { groupsOf } from "../ir/group-by";
import type { LocalFunction } from "../ir/model";
import { type Node, operatorName } from "../ir/node";
import { graphsUnder } from "../ir/walk";
import { quoted } from "../ir/wording";
import { hasSchema } from "../ops/schemas";
import { isExpanded, objectionsToParts } from "./expansions";
import type { Frame } from "./frame";
import { Probe } from "./probe";
import { applyRule } from "./rules";
import type { Target } from "./target";
import { isDequantize, isQuantizedOperator, operatorOf, type Unit, unitAround } from "./units";
import {
  addObjections,
  type Failure,
  isHarmful,
  MISREAD_CALL,
  noObjections,
  type Objections,
  type Verdict,
  verdictFrom,
} from "./verdict";

/** What the examiners of one model share. */
export interface ExaminerContext {
  readonly target: Target;
  /** Counts a body of that size against the work allowed, and says whether it may still be examined. */
  readonly affords: (nodeCount: number) => boolean;
  /** Infers a draft's shapes, and judges it. */
  readonly assess: (draft: Node) => Verdict;
  /** Told of the examiner of each call. */
  readonly onCall: (fn: LocalFunction, examiner: Examiner) => void;
}

interface KnownUnit extends Unit {
  readonly memberSet: ReadonlySet<Node>;
  verdict?: Verdict;
}

/** Judges the nodes of one frame. */
export class Examiner {
  private readonly verdicts = new DenseMap<Node, Verdict>();
  private readonly units = new DenseMap<Node, KnownUnit | undefined>();

  constructor(
    private readonly context: ExaminerContext,
    private readonly frame: Frame,
  ) {}

  /** Drops all cached verdicts, because an edit can change the surroundings of any node. */
  forgetVerdicts(): void {
    this.verdicts.clear();
    this.units.clear();
  }

  verdictOf(node: Node): Verdict {
    const { frame, verdicts } = this;
    let verdict = verdicts.get(node);
    if (!verdict) {
      const removal = frame.removalOf(node) ?? (frame.isDead(node) ? "dead" : undefined);
      verdict = removal ? { kind: "free", removal } : this.examine(node);
      verdicts.set(node, verdict);
    }
    return verdict;
  }

  /** Judges the node as if its outputs were needed, and ignores any cached answer. */
  assess(node: Node): Verdict {
    this.frame.forget(node);
    const removal = this.frame.removalOf(node);
    return removal ? { kind: "free", removal } : this.examine(node);
  }

  /** Judges the node as if the runtime folded and removed nothing. */
  examine(node: Node): Verdict {
    const { frame } = this;
    const fn = frame.model.functionCalledBy(node);
    if (fn && !hasSchema(node.opType, node.domain)) return this.examineCall(node, fn);
    const operator = operatorOf(node);
    const nearby = operator && this.unitAt(operator);
    const unit = nearby?.memberSet.has(node) ? nearby : undefined;
    if (this.context.target.grouping.judgesUnits) {
      const verdict = unit ? this.examineUnit(unit) : this.examineSharedDequantize(node);
      if (verdict) return verdict;
    }
    const nodeClass = unit || isQuantizedOperator(node) ? "int8" : "float";
    return verdictFrom(this.objectionsTo(node, false), unit?.members ?? [node], nodeClass);
  }

  /** The unit around an operator. It is cached, because each member asks for it, and a wide `Concat` has many. */
  private unitAt(operator: Node): KnownUnit | undefined {
    if (this.units.has(operator)) return this.units.get(operator);
    const unit = unitAround(this.frame, operator);
    const known = unit && { ...unit, memberSet: new Set(unit.members) };
    // Each offer has drafts of its own, and an entry would keep them all in memory.
    if (!operator.isDraft) this.units.set(operator, known);
    return known;
  }

  private examineUnit(unit: KnownUnit): Verdict {
    return (unit.verdict ??= verdictFrom(this.objectionsTo(unit.operator, true), unit.members, "int8"));
  }

  /**
   * Judges a `DequantizeLinear` that several units read. The runtime copies it for each unit, so it is accepted if any
   * of them is.
   */
  private examineSharedDequantize(node: Node): Verdict | undefined {
    const readers = isDequantize(node) ? (node.outputs[0]?.readers ?? []) : [];
    const verdicts = readers.flatMap((reader) => {
      const unit = this.unitAt(reader);
      return unit ? [this.examineUnit(unit)] : [];
    });
    if (verdicts.length < readers.length || node.outputs[0]?.isOutput) return undefined;
    const best = verdicts.find(({ kind }) => kind === "accepted") ?? verdicts[0];
    return best?.kind === "free" ? undefined : best && { ...best, unit: [node] };
  }

  private examineCall(node: Node, fn: LocalFunction): Verdict {
    const { frame, context } = this;
    const inside = frame.insideCall(node, fn);
    if (!inside || !context.affords(fn.body.nodeCount)) {
      const condition = `The body of ${quoted(operatorName(fn))} must be taken.`;
      const reason = "The calls of local functions are recursive here, or too deeply nested to follow.";
      const doubts = [{ cause: "unknown:call", subject: atNode(node), condition, reason }];
      return { kind: "cannot-tell", doubts, unit: [node] };
    }
    const callee = new Examiner(context, inside);
    context.onCall(fn, callee);
    const found = noObjections();
    const verdicts = callee.addBody(fn.body, found);
    // The nodes in a refused node's bodies have verdicts too, and may be calls themselves.
    for (const graph of graphsUnder(fn.body).slice(1)) for (const inner of graph.nodes) callee.verdictOf(inner);
    if (context.target.misreads(fn))
      return { kind: "refused", failures: [misreadCall(node)], doubts: [], unit: [node] };
    const isQuantized = verdicts.some((verdict) => verdict.kind === "accepted" && verdict.class === "int8");
    return verdictFrom(found, [node], isQuantized ? "int8" : "float");
  }

  private addBody(body: Graph, found: Objections): Verdict[] {
    const verdicts = body.nodes.map((node) => this.verdictOf(node));
    for (const verdict of new Set(verdicts)) addObjections(found, verdict);
    return verdicts;
  }

  private objectionsTo(node: Node, inUnit: boolean): Objections {
    const { target } = this.context;
    const { frame } = this;
    const freezesInitializers = target.definition.freezesInitializers ?? false;
    const probe = new Probe({ frame, freezesInitializers }, node, inUnit);
    const rules = target.rulesFor(node);
    const found = noObjections();
    if (!rules) found.failures.push(unsupported(target, node));
    else for (const rule of [...rules, ...target.generalRules]) applyRule(rule, probe, target.definition, found);
    found.failures = distinct(found.failures);
    if (target.definition.lacksFallback) found.failures = found.failures.map(withoutFallback);
    if (rules && !target.grouping.placesBodiesApart) for (const body of frame.bodiesOf(node)) this.addBody(body, found);

    if (found.failures.every(isHarmful) || inUnit || !isExpanded(node)) return found;
    const ofParts = objectionsToParts(probe, target.remedyFor(node), this.context.assess);
    return rules && ofParts.failures.length + ofParts.doubts.length > 0 ? found : ofParts;
  }
}

/** An operator's own rule and a general one may both object to the type of one input. */
function distinct(failures: Failure[]): Failure[] {
  if (failures.length < 2) return failures;
  const keyOf = ({ cause, subject }: Failure): string =>
    `${cause} ${subject.kind} ${"index" in subject ? subject.index : ""}`;
  return groupsOf(failures, keyOf).map(([first]) => first);
}

const withoutFallback = (failure: Failure): Failure => (isHarmful(failure) ? failure : { ...failure, effect: "fails" });

function unsupported(target: Target, node: Node): Failure {
  const name = quoted(operatorName(node));
  const otherwise = target.definition.lacksFallback
    ? "register a library that has it"
    : "move it to the start or the end of the model";
  const usualAdvice = `Express it through operators that are taken, or ${otherwise}.`;
  const { advice = usualAdvice, fixes = [] } = target.remedyFor(node);
  return {
    cause: `${operatorName(node)}:operator`,
    title: `the operator ${name}`,
    subject: atNode(node),
    condition: `The operator ${name} is not supported.`,
    actual: "",
    advice,
    effect: "falls-back",
    fixes,
  };
}

function misreadCall(node: Node): Failure {
  const name = quoted(node.opType);
  return {
    cause: MISREAD_CALL,
    title: "a local function that is named like an operator",
    subject: atNode(node),
    condition: "A local function must not be named like an operator.",
    actual: `The parser reads ${quoted(operatorName(node))} as ${name}, and never sees its body, so it fails or computes something else.`,
    advice: "Inline the function, or give it another name.",
    effect: "differs",
    fixes: [],
  };
}
