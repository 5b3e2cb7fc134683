import {
  type Call,
  type CallGraph,
  defaultOf,
  graphsOfFunction,
  nodesInAttributes,
  OWN_DOMAIN,
  referencesIn,
} from "../analysis/calls";
import { isRuntimeDomain } from "../analysis/validity/operators";
import { namesInQuantizationAnnotations, namesInSharding } from "../formats/binary/kept-fields";
import type { Graph } from "../ir/graph";
import { groupsOf } from "../ir/group-by";
import type { LocalFunction, Model } from "../ir/model";
import { canonicalDomain, type Node, operatorName } from "../ir/node";
import { graphsUnder, valuesDefinedIn } from "../ir/walk";
import { counted, listed, quoted } from "../ir/wording";
import { hasSchema } from "../ops/schemas";
import { opsetConflict } from "./imports";

/** Protobuf's readers stop at 100 nested messages, and each graph takes three. */
const DEEPEST_NESTING = 30;

export type Cause =
  "recursion" | "runtime-operator" | "malformed-call" | "pinned-name" | "opset-conflict" | "growth-cap";

/** Why a function's body cannot be copied for a call. */
export interface Obstacle<Code extends string = Cause> {
  readonly cause: Code;
  readonly message: string;
  readonly advice?: string;
  /** The function under which it is reported, if that is not the one called. */
  readonly reportedAt?: LocalFunction;
}

/** What a copy of some graphs would have to respect. */
interface Contents {
  readonly keptNames: readonly string[];
  readonly isAnnotated: boolean;
  readonly depth: number;
  /** One node of each operator. */
  readonly operators: readonly Node[];
}

export const nameOfFunction = (fn: LocalFunction): string => quoted(operatorName(fn));

const depthOf = ({ parent }: Graph): number => (parent ? depthOf(parent) + 1 : 0);

/** The legality of inlining and of specializing, which both copy a body with its arguments bound. */
export class CallObstacles {
  private readonly kept: ReadonlySet<string>;
  private readonly bodies = new Map<LocalFunction, Contents>();
  private readonly ofFunctions = new Map<LocalFunction, Obstacle | undefined>();

  constructor(
    private readonly model: Model,
    private readonly calls: CallGraph,
    keep: readonly string[],
  ) {
    this.kept = new Set(keep);
  }

  toCloning(call: Call): Obstacle | undefined {
    const { node, fn } = call;
    return (
      this.toCopying(call, 0) ?? this.keptCall(call) ?? this.toMoving(nodesInAttributes(node.attributes), fn.body, fn)
    );
  }

  toInlining(call: Call): Obstacle<Cause | "lost-default"> | undefined {
    const { node, fn } = call;
    return (
      this.toCopying(call, depthOf(node.graph)) ??
      this.keptCall(call) ??
      this.toMoving(this.bodyOf(fn).operators, node.graph, fn) ??
      this.lostDefault(call)
    );
  }

  private keptCall({ node, fn }: Call): Obstacle | undefined {
    if (node.name === "" || !this.kept.has(node.name)) return undefined;
    const message = `${quoted(node.name)} is on the list of names to keep, so it stays a call of ${nameOfFunction(fn)}.`;
    return { cause: "pinned-name", message };
  }

  private toCopying(call: Call, depth: number): Obstacle | undefined {
    const { node, fn } = call;
    const obstacle = this.ofFunction(fn) ?? malformed(call);
    if (obstacle) return obstacle;

    const body = this.bodyOf(fn);
    const passed = this.contentsOf(
      node.subgraphs.flatMap((graph) => graphsUnder(graph)),
      depthOf(node.graph) + 1,
    );
    // A parameter that has its argument's name loses nothing, and undoing a partition gives all names back.
    const surviving = new Set([...node.inputs, ...node.outputs].map((value) => value?.name));
    const isUndo = fn.domain === OWN_DOMAIN && this.calls.callsOf(fn).length === 1;
    const lost = passed.keptNames[0] ?? body.keptNames.find((name) => !isUndo && !surviving.has(name));
    if (lost !== undefined) return keptName(lost, fn);
    if (body.isAnnotated || passed.isAnnotated) {
      const message = `A quantization or sharding annotation names values that a copy of ${nameOfFunction(fn)} may rename.`;
      return { cause: "pinned-name", message };
    }
    if (depth + body.depth + passed.depth < DEEPEST_NESTING) return undefined;
    const message = `A copy of ${nameOfFunction(fn)} may nest graphs ${DEEPEST_NESTING} deep or more, which protobuf cannot read.`;
    return { cause: "growth-cap", message };
  }

  /**
   * The obstacle in a function's body. Functions that call each other share one, which is reported at the first of
   * them.
   */
  private ofFunction(called: LocalFunction): Obstacle | undefined {
    const [fn = called] = this.calls.recursionGroupOf(called) ?? [];
    if (!this.ofFunctions.has(fn)) this.ofFunctions.set(fn, this.examine(fn));
    return this.ofFunctions.get(fn);
  }

  private examine(fn: LocalFunction): Obstacle | undefined {
    if (this.calls.recursionGroupOf(fn)) return recursion(fn, this.calls.cycleThrough(fn));
    const isVendors = canonicalDomain(fn.domain) !== "" && isRuntimeDomain(fn.domain);
    if (isVendors || hasSchema(fn.opType, fn.domain)) {
      const message = `${nameOfFunction(fn)} is named like a runtime's own operator, whose kernel may run in place of this body.`;
      return { cause: "runtime-operator", message };
    }
    const [reference] = referencesIn(fn.attributeDefaults);
    if (reference === undefined) return undefined;
    const message = `A default of ${nameOfFunction(fn)} refers to the attribute ${quoted(reference)}, which runtimes do not resolve.`;
    return { cause: "malformed-call", message };
  }

  private toMoving(nodes: readonly Node[], target: Graph, fn: LocalFunction): Obstacle | undefined {
    const conflict = opsetConflict(this.model, nodes, target);
    if (!conflict) return undefined;
    const { node, from, to } = conflict;
    return {
      cause: "opset-conflict",
      message: `${nameOfFunction(fn)} and its caller import different opsets, and ${quoted(operatorName(node))} may not mean at version ${to} what it does at ${from}.`,
      advice: "Give both the same opset first.",
    };
  }

  /** A reference that the outer call omits falls back on the callee's default, and an inlined body has none. */
  private lostDefault({ node, fn }: Call): Obstacle<"lost-default"> | undefined {
    const caller = this.model.functionOf(node.graph);
    if (!caller) return undefined;
    const passed = node.attributes.find(
      (given) => given.kind === "reference" && defaultOf(fn, given.name) && !defaultOf(caller, given.value),
    );
    return (
      passed && {
        cause: "lost-default",
        message: `${nameOfFunction(fn)} has a default for ${quoted(passed.name)}, which a call of ${nameOfFunction(caller)} can fall back on. Inlining here would lose it.`,
        advice: `Inline ${nameOfFunction(caller)} first.`,
      }
    );
  }

  private bodyOf(fn: LocalFunction): Contents {
    const contents = this.bodies.get(fn) ?? this.contentsOf(graphsOfFunction(fn), 0);
    this.bodies.set(fn, contents);
    return contents;
  }

  private contentsOf(graphs: readonly Graph[], outermostDepth: number): Contents {
    const nodes = graphs.flatMap((graph) => graph.nodes);
    const named = this.kept.size === 0 ? [] : [...nodes, ...graphs.flatMap(valuesDefinedIn)];
    return {
      keptNames: named.map(({ name }) => name).filter((name) => name !== "" && this.kept.has(name)),
      isAnnotated:
        graphs.some((graph) => namesInQuantizationAnnotations(graph).length > 0) ||
        nodes.some((node) => namesInSharding(node).length > 0),
      depth: graphs.reduce((deepest, graph) => Math.max(deepest, depthOf(graph) - outermostDepth), 0),
      operators: groupsOf(nodes, operatorName).map(([node]) => node),
    };
  }
}

function recursion(fn: LocalFunction, cycle: readonly LocalFunction[]): Obstacle {
  const others = listed(cycle.slice(1).map(nameOfFunction), 6);
  const route = others && ` through ${others}, a cycle of ${counted(cycle.length, "function")}`;
  return {
    cause: "recursion",
    message: `${nameOfFunction(fn)} calls itself${route}, so copying its body would never end.`,
    advice: "ONNX has no recursion. Use a Loop instead.",
    reportedAt: fn,
  };
}

function keptName(name: string, fn: LocalFunction): Obstacle {
  const message = `${quoted(name)} is on the list of names to keep, and a copy of ${nameOfFunction(fn)} may rename or remove it.`;
  return { cause: "pinned-name", message };
}

function malformed({ node, fn }: Call): Obstacle | undefined {
  const { inputs, outputs } = fn.body;
  const start = `The call ${quoted(node.label)}`;
  if (node.inputs.length > inputs.length || node.outputs.length > outputs.length) {
    return { cause: "malformed-call", message: `${start} has more inputs or outputs than ${nameOfFunction(fn)}.` };
  }
  const returned = inputs.find(({ value }, index) => !node.inputs[index] && value.isOutput);
  if (!returned) return undefined;
  const message = `${start} omits the input ${quoted(returned.value.name)}, which ${nameOfFunction(fn)} returns.`;
  return { cause: "malformed-call", message };
}
