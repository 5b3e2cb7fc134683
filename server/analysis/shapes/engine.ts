import { DenseMap } from "../../ir/dense-map";
import type { Subject } from "../../ir/finding";
import type { Graph } from "../../ir/graph";
import type { LocalFunction, Model } from "../../ir/model";
import { type Node, operatorName } from "../../ir/node";
import { dependencyOrder } from "../../ir/order";
import type { Value } from "../../ir/value";
import { countNodes } from "../../ir/walk";
import { quoted } from "../../ir/wording";
import { firstFault } from "../../ops/constraints";
import { newestOpset, schemaAt } from "../../ops/schemas";
import { Call, type RuleHost } from "../../ops/shapes/call";
import { inferNode } from "../../ops/shapes/infer-node";
import { ruleFor } from "../../ops/shapes/rules";
import { type Inferred, NOTHING_KNOWN, shapeIn, withoutShapes } from "../../ops/shapes/types";
import { doubtOf } from "../../ops/symbolic/dim";
import { opsetOfNode } from "../opsets";
import { WorkBudget } from "../work-budget";
import { CallAttributes } from "./call-attributes";
import { DataSizes } from "./data-sizes";
import { Declared } from "./declared";
import { Identities, leaving } from "./identities";
import { callKey } from "./keys";
import { Memo, type Memoized } from "./memo";
import { equal, positive, Proofs, type Requirement } from "./proofs";
import { Scope } from "./scope";

export interface ShapeOptions {
  /** Values for the inputs' symbols. The results then hold for those sizes only. */
  readonly dims?: Readonly<Record<string, number>>;
  /**
   * Gives the shapes for typical inputs: none is empty, axes of one name are equal, and a `float` holds any size exactly.
   * Declarations after unknown operators are believed, and sizes that depend on data get names. No runtime checks any
   * of that, so these shapes suit showing, costs and judging targets, and never a rewrite.
   */
  readonly typical?: boolean;
}

type Arguments = readonly (Inferred | undefined)[];

interface Source {
  readonly initializer: Value["initializer"];
  readonly inputType: Value["declaredType"];
  readonly inferred: Inferred;
}

const UNKNOWN_RESULT: Inferred = { ...NOTHING_KNOWN, isFromData: true };

/** Calls within calls, and the subgraphs between them, are followed this deep. */
const DEEPEST = 160;
/** Once the budget and this reserve are spent, results get vaguer. */
const RESERVE_OF_VISITS = 50_000;
/** Extra visits of nodes, so that inference of a small graph can restart after every new proof. */
const SPARE_VISITS = 200;
/** A model that has more distinct results repeats little. */
const MAX_SHARED = 10_000;

/** Runs the rules over graphs, and binds the inputs of subgraphs and functions. */
export class Engine {
  readonly dataSizes: DataSizes | undefined;
  private readonly memo: Memo;
  private readonly declared: Declared;
  private readonly identities: Identities;
  private readonly proofs = new Proofs();
  /** Whether the node at hand runs whenever the model does, so that what it requires holds for the whole model. */
  private isProving = false;
  private shared = { version: this.proofs.version, results: new Map<Inferred, Inferred>() };
  private readonly sources = new DenseMap<Value, Source>();
  private readonly calls = new Map<LocalFunction, Map<string, Scope>>();
  private readonly activeFunctions = new Set<LocalFunction>();
  private readonly budget: WorkBudget;
  private depth = 0;

  constructor(
    private readonly model: Model,
    private readonly options: ShapeOptions,
  ) {
    const { dims = {}, typical = false } = options;
    this.memo = Memo.of(model, typical);
    this.declared = new Declared(model, dims, typical, this.memo);
    this.dataSizes = typical ? new DataSizes(dims, this.declared.names) : undefined;
    this.identities = new Identities(this.dataSizes);
    this.budget = new WorkBudget(model, () => RESERVE_OF_VISITS);
  }

  /** Whether any size is open. If none is, typical inputs have the same shapes as all inputs. */
  get hasOpenSizes(): boolean {
    return this.identities.hasOpenSizes;
  }

  /**
   * Infers the main graph. A new proof also holds for the nodes before the one that gave it, so inference starts over,
   * for as long as that no more than doubles the work.
   */
  inferMainGraph(): Scope {
    let spare = countNodes(this.model) + SPARE_VISITS;
    for (;;) {
      const [scope, proved] = [new Scope(), this.proofs.count];
      let visits = 0;
      this.isProving = !this.options.typical;
      this.inferGraph(scope, this.model.graph, [], () => ++visits <= spare && this.proofs.count > proved);
      this.isProving = false;
      if (visits > spare || this.proofs.count === proved) return scope;
      spare -= visits;
      this.sources.clear();
      this.restart();
    }
  }

  /** Forgets what may have gone stale since the model was edited. */
  restart(): void {
    this.budget.refill();
    this.calls.clear();
  }

  inferredOf(scope: Scope, value: Value): Inferred {
    if (value.producer) return scope.values.get(value) ?? NOTHING_KNOWN;
    const { initializer, isInput } = value;
    if (isInput && value.graph !== this.model.graph) return scope.values.get(value) ?? NOTHING_KNOWN;
    // An edit may turn any value into an initializer, so these are kept apart, with what they were made from.
    const inputType = isInput ? value.declaredType : undefined;
    const cached = this.sources.get(value);
    if (cached && cached.initializer === initializer && cached.inputType === inputType) return cached.inferred;
    const inferred = this.settled(value, this.declared.source(value));
    this.sources.set(value, { initializer, inputType, inferred });
    return inferred;
  }

  /** The outputs of `graph`. An input without an argument has its declared element type, and any shape. */
  inferGraph(scope: Scope, graph: Graph, inputs: Arguments, stopsEarly?: () => boolean): Inferred[] {
    if (graph !== this.model.graph) {
      graph.inputs.forEach(({ value }, index) => this.store(scope, value, inputs[index] ?? NOTHING_KNOWN));
    }
    const { nodes, cycles } = dependencyOrder(graph);
    // Along a cycle, a node must not see what an earlier pass over this graph left behind.
    if (cycles.length > 0)
      for (const output of nodes.flatMap(({ outputs }) => outputs)) if (output) scope.values.delete(output);
    this.depth++;
    for (const node of nodes) {
      this.inferNode(scope, node);
      if (stopsEarly?.()) break;
    }
    this.depth--;
    return graph.outputs.map(({ value }) => this.inferredOf(scope, value));
  }

  inferNode(scope: Scope, node: Node): void {
    this.budget.spend(1);
    if (scope.conflicts.size > 0) scope.conflicts.delete(node);
    const inputs = node.inputs.map((input) =>
      input && !scope.omitted.has(input) ? this.inferredOf(scope, input) : undefined,
    );
    const unvisited = node.subgraphs.length > 0 ? new Set(node.subgraphs) : undefined;
    const outputs = this.outputsOf(scope, node, this.memo.withoutWeights(node, inputs), unvisited);
    unvisited?.forEach((subgraph) => this.inferSubgraph(scope, subgraph, []));
    const followsUnknown = !outputs || readsAny(node, scope.obscured);
    node.outputs.forEach((output, index) => {
      if (!output) return;
      const inferred = outputs ? (outputs[index] ?? NOTHING_KNOWN) : UNKNOWN_RESULT;
      const trustsDeclaration = followsUnknown || scope.obscured.has(output);
      const result = trustsDeclaration ? this.declared.completing(output, inferred) : inferred;
      if (trustsDeclaration && (shapeIn(result.type)?.some((dim) => doubtOf(dim) === "unknown") ?? true)) {
        scope.obscured.add(output);
      }
      this.store(scope, output, result);
    });
  }

  private store(scope: Scope, value: Value, inferred: Inferred): void {
    // A declared shape may be stale, but a runtime would refuse a wrong element type.
    const isBlank = inferred.type.kind === "unspecified";
    const typed = isBlank ? { ...inferred, type: withoutShapes(this.declared.typeOf(value)) } : inferred;
    scope.values.set(value, this.settled(value, typed));
  }

  /** With the proofs put in, and an identity for each unknown. Like values share a result that needed no identity. */
  private settled(value: Value, inferred: Inferred): Inferred {
    const { proofs } = this;
    if (this.shared.version !== proofs.version) this.shared = { version: proofs.version, results: new Map() };
    const known = this.shared.results.get(inferred);
    if (known) return known;
    const proved = proofs.applyTo(inferred);
    const result = this.identities.identify(value, proved);
    if (result === proved && !result.constant && this.shared.results.size < MAX_SHARED)
      this.shared.results.set(inferred, result);
    return result;
  }

  /** `undefined` for an operator that we do not know. The subgraphs that a rule infers leave `unvisited`. */
  private outputsOf(
    scope: Scope,
    node: Node,
    inputs: Arguments,
    unvisited?: Set<Graph>,
  ): readonly Inferred[] | undefined {
    if (readsAny(node, scope.sometimesOmitted)) return [];
    const opset = opsetOfNode(this.model, node) ?? 0;
    const fn = this.model.functionCalledBy(node);
    const bound = scope.bind(node);
    const isUnique = unvisited ?? fn ?? (node.overload !== "" || readsAny(node, scope.omitted));
    const key = isUnique ? undefined : this.memo.keyOf(bound, opset, inputs);
    const known = key === undefined ? undefined : this.memo.get(key);
    if (known) return this.proved(known);

    const isKnownOpset = node.overload === "" && opset <= (newestOpset(node.domain) ?? 1);
    const schema = isKnownOpset ? schemaAt(node.opType, node.domain, opset) : undefined;
    if (fn && !schema) return this.inferCall(scope, node, fn, inputs);
    const rule = isKnownOpset ? ruleFor(node, schema !== undefined) : undefined;
    if (!rule) return undefined;
    const requirements: Requirement[] = [];
    const call = new Call(bound, opset, schema, inputs, this.hostFor(scope, unvisited, requirements));
    const { outputs, fault: inferred } = inferNode(call, rule);
    const fault = firstFault(call, inferred);
    const result = { outputs, requirements, provedIn: undefined };
    if (fault) {
      const { culprit, ...rest } = fault;
      scope.conflicts.set(node, { ...rest, node, subject: subjectOf(node, culprit) });
    } else if (key !== undefined && !call.hasLookedAround) this.memo.add(key, result);
    return this.proved(result);
  }

  /** The outputs, after the proofs have learned what they can from the node's requirements. */
  private proved(result: Memoized): readonly Inferred[] {
    const { proofs } = this;
    if (this.isProving && result.provedIn !== proofs.version) {
      result.provedIn = proofs.version;
      result.requirements.forEach((requirement) => requirement(proofs));
    }
    return result.outputs;
  }

  private hostFor(scope: Scope, unvisited: Set<Graph> | undefined, requirements: Requirement[]): RuleHost {
    return {
      isTypical: () => this.options.typical ?? false,
      requirePositive: (size) => requirements.push(positive(size)),
      requireEqual: (a, b) => requirements.push(equal(a, b)),
      isExhausted: () => this.budget.isExhausted,
      inferSubgraph: (graph, inputs, runs) => {
        unvisited?.delete(graph);
        if (runs === "never") scope.untaken.add(graph);
        else scope.untaken.delete(graph);
        const outputs = this.inferSubgraph(scope, graph, inputs);
        return runs === "repeatedly" ? outputs.map((output) => leaving(graph, output)) : outputs;
      },
    };
  }

  /** A subgraph may never run, so it proves nothing about the model's inputs. */
  private inferSubgraph(scope: Scope, graph: Graph, inputs: Arguments): Inferred[] {
    const { isProving } = this;
    this.isProving = false;
    const outputs = this.inferGraph(scope, graph, inputs);
    this.isProving = isProving;
    return outputs;
  }

  private inferCall(scope: Scope, node: Node, fn: LocalFunction, inputs: Arguments): Inferred[] {
    const callee = this.calleeScope(fn, scope.bind(node), inputs);
    if (!callee) {
      scope.callees.delete(node);
      return [];
    }
    scope.callees.set(node, callee);
    const [first] = callee.liveConflicts();
    if (first) {
      const message = first.inner ? first.message : `In ${quoted(operatorName(fn))}: ${first.message}`;
      const inner = first.inner ?? first.node;
      scope.conflicts.set(node, {
        ...first,
        node,
        subject: { kind: "node", node },
        message,
        inner,
      });
    }
    // An unknown operator inside the function obscures its results too.
    node.outputs.forEach((output, index) => {
      const returned = fn.body.outputs[index]?.value;
      if (output && returned && callee.obscured.has(returned)) scope.obscured.add(output);
    });
    return fn.body.outputs.map(({ value }) => leaving(fn.body, this.inferredOf(callee, value)));
  }

  private calleeScope(fn: LocalFunction, node: Node, inputs: Arguments): Scope | undefined {
    if (this.activeFunctions.has(fn)) return undefined;
    const scopes = this.calls.get(fn) ?? new Map<string, Scope>();
    this.calls.set(fn, scopes);
    const key = callKey(inputs, node.attributes);
    const known = scopes.get(key);
    if (known || this.depth > DEEPEST || this.budget.isExhausted) return known;
    const callee = new Scope(new CallAttributes(fn, node));
    fn.body.inputs.forEach(({ value }, index) => {
      if (!inputs[index]) callee.omitted.add(value);
    });
    this.activeFunctions.add(fn);
    this.inferGraph(callee, fn.body, inputs);
    this.activeFunctions.delete(fn);
    scopes.set(key, callee);
    return callee;
  }
}

function readsAny(node: Node, values: ReadonlySet<Value>): boolean {
  return values.size > 0 && node.inputs.some((input) => input && values.has(input));
}

function subjectOf(node: Node, culprit: number | string): Subject {
  if (typeof culprit === "number")
    return node.inputs[culprit] ? { kind: "input", node, index: culprit } : { kind: "node", node };
  return node.attribute(culprit) ? { kind: "attribute", node, name: culprit } : { kind: "node", node };
}
