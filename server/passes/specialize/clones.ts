import { CallGraph } from "../../analysis/calls";
import type { Editor } from "../../ir/editor";
import { groupBy } from "../../ir/group-by";
import type { LocalFunction, Model } from "../../ir/model";
import { type Node, type Operator, operatorName } from "../../ir/node";
import { allNodes } from "../../ir/walk";
import { Fingerprint } from "./fingerprint";

/** The name is the only record of where a clone comes from, and one that every format and tool keeps. */
const CLONE_SUFFIX = /_spec\d+$/;

const isClone = ({ opType }: Operator): boolean => CLONE_SUFFIX.test(opType);

function originalOf({ opType, domain, overload }: Operator): Operator {
  return { opType: opType.replace(CLONE_SUFFIX, ""), domain, overload };
}

const familyOf = (fn: Operator): string => operatorName(originalOf(fn));

/** Names clones `F_spec1`, `F_spec2` and so on, past any function or custom operator that has such a name. */
export class CloneNames {
  private readonly taken: Set<string>;
  private readonly lastNumber = new Map<string, number>();

  constructor(model: Model) {
    this.taken = new Set([...model.functions, ...allNodes(model)].filter(isClone).map(operatorName));
  }

  next(fn: LocalFunction): string {
    const original = originalOf(fn);
    for (let number = (this.lastNumber.get(familyOf(fn)) ?? 0) + 1; ; number++) {
      const opType = `${original.opType}_spec${number}`;
      if (this.taken.has(operatorName({ ...original, opType }))) continue;
      this.lastNumber.set(familyOf(fn), number);
      return opType;
    }
  }
}

/**
 * Sends the calls of each `fresh` clone to an equal one, if there is one. Different arguments can give the same body,
 * and an earlier run may have made it. Callees go first, since merging them can make their callers equal.
 */
export function shareEqualClones(editor: Editor, fresh: ReadonlySet<LocalFunction>): void {
  const graph = new CallGraph(editor.model);
  const clones = graph.calleesFirst.filter(
    (fn) => isClone(fn) && fn.attributeNames.length + fn.attributeDefaults.length === 0,
  );
  const families = groupBy(clones, familyOf);
  const byContent = new Map<string, LocalFunction>();
  for (const fn of [...clones.filter((clone) => !fresh.has(clone)), ...clones.filter((clone) => fresh.has(clone))]) {
    if (families.get(familyOf(fn))?.length === 1) continue;
    const content = new Fingerprint().add(familyOf(fn), fn.opsets).addGraph(fn.body).digest();
    const equal = byContent.get(content);
    if (!equal) byContent.set(content, fn);
    else if (fresh.has(fn)) for (const { node } of graph.callsOf(fn)) editor.setOperator(node, equal);
  }
}

export interface FunctionUsage {
  readonly calls: readonly Node[];
  /** A clone of a clone counts for the original. */
  readonly clones: readonly LocalFunction[];
  /** For a clone, the name of its original, which may be gone. */
  readonly cloneOf: string | undefined;
}

export function functionUsage(model: Model): Map<LocalFunction, FunctionUsage> {
  const { functions } = model;
  if (functions.length === 0) return new Map();
  const graph = new CallGraph(model);
  const families = groupBy(functions.filter(isClone), familyOf);
  const usageOf = (fn: LocalFunction): FunctionUsage => ({
    calls: graph.callsOf(fn).map(({ node }) => node),
    clones: isClone(fn) ? [] : (families.get(familyOf(fn)) ?? []),
    cloneOf: isClone(fn) ? familyOf(fn) : undefined,
  });
  return new Map(functions.map((fn) => [fn, usageOf(fn)]));
}
