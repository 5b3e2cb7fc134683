import type { Editor } from "../../ir/editor";
import type { Action, Finding, FindingDetails, Subject } from "../../ir/finding";
import type { Graph } from "../../ir/graph";
import type { Model } from "../../ir/model";
import type { Value } from "../../ir/value";
import { allGraphs } from "../../ir/walk";
import { inPlaces } from "../../ir/wording";
import { type ValidityCode, validityCodes } from "./codes";

export interface Fix extends Action {
  /** Whether it mends what a converter to float16 has left behind. */
  readonly followsConversion?: boolean;
  apply(editor: Editor): void;
}

/** One occurrence of a fault. */
export interface Fault extends Pick<FindingDetails, "message" | "subjects" | "related" | "advice"> {
  /** Occurrences with one code and one cause become one finding, which the first of them words. */
  readonly cause: string;
  /** ONNX Runtime may load the model all the same, so this must not be an error. */
  readonly tolerated?: boolean;
  readonly fix?: Fix | undefined;
}

interface Group {
  readonly code: ValidityCode;
  readonly faults: [Fault, ...Fault[]];
  isError: boolean;
}

export function graphOf(subject: Subject): Graph | undefined {
  if ("node" in subject) return subject.node.graph;
  if (subject.kind === "value") return subject.value.graph;
  if (subject.kind === "declaration") return subject.declaration.graph;
  return subject.kind === "function" ? subject.fn.body : undefined;
}

/**
 * The graphs that a runtime is sure to look into. A function that nothing calls is not among them, and neither is a
 * graph that is a function's argument, which the function may ignore.
 */
function loadedGraphs(model: Model): Set<Graph> {
  const graphs = new Set([model.graph]);
  for (const graph of graphs) {
    for (let node = graph.first; node; node = node.next) {
      const fn = model.functionCalledBy(node);
      for (const inner of fn ? [fn.body] : node.subgraphs) graphs.add(inner);
    }
  }
  return graphs;
}

/** Adds `sources` to `reached`, and all that is computed from them along the edges that `passes` lets through. */
function spread(
  reached: Set<Value>,
  sources: readonly (Value | undefined)[],
  passes: (from: Value, to: Value) => boolean,
): void {
  const pending = sources.filter((source) => source !== undefined);
  for (let value = pending.pop(); value; value = pending.pop()) {
    if (reached.has(value)) continue;
    reached.add(value);
    const owners = value.declarations.map(({ role, graph }) => (role === "output" ? graph.owner : undefined));
    for (const reader of [...value.readers, ...owners]) {
      const inner = reader?.subgraphs.flatMap(({ inputs }) => inputs) ?? [];
      for (const result of [...(reader?.outputs ?? []), ...inner.map((input) => input.value)]) {
        if (result && passes(value, result)) pending.push(result);
      }
    }
  }
}

/** Collects the faults of one model and groups them into findings. */
export class Report {
  readonly graphs: readonly Graph[];
  /** The occurrences that are errors, ungrouped. A group that is an error may also hold some that are not. */
  readonly errors: { readonly code: ValidityCode; readonly fault: Fault }[] = [];
  private readonly groups = new Map<string, Group>();
  private readonly doubted = new Set<Value>();
  private readonly doubtedTypes = new Set<Value>();
  private loaded: Set<Graph> | undefined;

  constructor(readonly model: Model) {
    this.graphs = allGraphs(model);
  }

  add(code: ValidityCode, fault: Fault): void {
    const isError = fault.tolerated !== true && fault.subjects.some((subject) => this.isLoaded(subject));
    if (isError && validityCodes.entries[code].severity === "error") this.errors.push({ code, fault });
    const key = validityCodes.key(code, fault.cause);
    const group = this.groups.get(key);
    if (!group) this.groups.set(key, { code, faults: [fault], isError });
    else {
      group.faults.push(fault);
      group.isError ||= isError;
    }
  }

  /**
   * Marks values as unreliable after a fault, so that what was inferred for them, or downstream of them, leads to no
   * further faults.
   */
  doubt(values: readonly (Value | undefined)[]): void {
    spread(this.doubted, values, () => true);
  }

  /**
   * Like `doubt`, for element types only. The mark spreads along the edges for which `passes` says that one value has
   * its type from the other.
   */
  doubtTypes(values: readonly (Value | undefined)[], passes: (from: Value, to: Value) => boolean): void {
    spread(this.doubtedTypes, values, passes);
  }

  isInDoubt(value: Value): boolean {
    return this.doubted.has(value);
  }

  isTypeInDoubt(value: Value): boolean {
    const hasDoubts = this.doubted.size + this.doubtedTypes.size > 0;
    return hasDoubts && (this.doubted.has(value) || this.doubtedTypes.has(value));
  }

  get findings(): Finding[] {
    return Array.from(this.groups.values(), ({ code, faults, isError }) => {
      const [{ cause, message, advice, fix }] = faults;
      return validityCodes.finding(code, {
        key: cause,
        message: inPlaces(message, faults.length),
        memberMessages:
          faults.length > 1 ? faults.flatMap((fault) => fault.subjects.map(() => fault.message)) : undefined,
        subjects: faults.flatMap(({ subjects }) => subjects),
        related: faults[0].related,
        advice,
        action: fix && { title: fix.title, changesInterface: faults.some((each) => each.fix?.changesInterface) },
        severity: isError ? undefined : "warning",
      });
    });
  }

  fixesOf(key: string): Fix[] {
    return this.groups.get(key)?.faults.flatMap(({ fix }) => fix ?? []) ?? [];
  }

  private isLoaded(subject: Subject): boolean {
    const graph = graphOf(subject);
    return !graph || graph === this.model.graph || (this.loaded ??= loadedGraphs(this.model)).has(graph);
  }
}
