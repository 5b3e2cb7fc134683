import { callsAmong, functionsReachedFrom, nodesOfFunction } from "../analysis/calls";
import type { Editor } from "../ir/editor";
import type { LocalFunction } from "../ir/model";
import type { Node } from "../ir/node";
import { allNodes } from "../ir/walk";
import { dropUnusedImports, trainingNodes } from "./imports";

/** Removes the functions that a pass leaves unused, and no others. Make it before the pass changes anything. */
export class UnusedFunctions {
  /** What training calls, and what was not in use to begin with. */
  private readonly permanent: ReadonlySet<LocalFunction>;
  private readonly vacatedDomains = new Set<string>();

  constructor(private readonly editor: Editor) {
    const { model } = editor;
    const called = new Set(callsAmong(model, allNodes(model)).map(({ fn }) => fn));
    const inUse = this.reachedWith(model.functions.filter((fn) => !called.has(fn)));
    const inTraining = callsAmong(model, trainingNodes(model)).map(({ fn }) => fn);
    this.permanent = new Set([...model.functions.filter((fn) => !inUse.has(fn)), ...inTraining]);
  }

  isRemovable(fn: LocalFunction): boolean {
    return !this.permanent.has(fn);
  }

  /** For a function that is known to have no calls left. */
  remove(fn: LocalFunction): void {
    if (!this.isRemovable(fn)) return;
    this.editor.removeFunction(fn);
    this.vacatedDomains.add(fn.domain);
  }

  /** Removes all that are unused by now, and the imports that served only them. */
  sweep(): void {
    const inUse = this.reachedWith([...this.permanent]);
    for (const fn of this.editor.model.functions) if (!inUse.has(fn)) this.remove(fn);
    if (this.vacatedDomains.size > 0) dropUnusedImports(this.editor, this.vacatedDomains);
  }

  private reachedWith(roots: readonly LocalFunction[]): Set<LocalFunction> {
    const { model } = this.editor;
    const nodes: Node[] = [...model.graph.nodes, ...roots.flatMap(nodesOfFunction)];
    return functionsReachedFrom(model, nodes);
  }
}
