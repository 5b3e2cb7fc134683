import type { Node } from "../../ir/node";
import type { Value } from "../../ir/value";
import type { Scope } from "./scope";

/**
 * A `stretch` is a run of nodes that no name groups, and a `repeat` stands for copies of the item before it.
 * A `function` is one that nothing calls, or several such. Any other lies inside its calls.
 */
export type ItemKind = "model" | "module" | "stretch" | "repeat" | "branch" | "function" | "node" | "input" | "output";

export interface ItemFacts {
  readonly id: string;
  readonly kind: ItemKind;
  /** For a node, the module that it makes up alone, if any. */
  readonly title: string;
  readonly scope: Scope;
  /** The nodes of `scope` that it stands for, without their helpers. */
  readonly nodes: readonly Node[];
  /** Of an input or an output. */
  readonly value?: Value;
  /** Of a repeat. */
  readonly copies?: { readonly count: number; readonly of: string };
  /** Makes its members. A model of any size is folded only as far as it is opened. */
  readonly unfold?: (() => Item[]) | undefined;
}

/** Whatever can be a box. */
export class Item {
  readonly id: string;
  readonly kind: ItemKind;
  readonly scope: Scope;
  readonly nodes: readonly Node[];
  parent: Item | undefined;
  private unfolded: Item[] | undefined;

  constructor(readonly facts: ItemFacts) {
    ({ id: this.id, kind: this.kind, scope: this.scope, nodes: this.nodes } = facts);
  }

  get canOpen(): boolean {
    return this.facts.unfold !== undefined;
  }

  /** The node whose own box this is. */
  get node(): Node | undefined {
    return this.kind === "node" ? this.nodes[0] : undefined;
  }

  /** Each after those that it reads. */
  get members(): readonly Item[] {
    if (!this.unfolded) {
      this.unfolded = this.facts.unfold?.() ?? [];
      for (const member of this.unfolded) member.parent = this;
    }
    return this.unfolded;
  }

  /** The items around it, outermost first and without the model, and then itself. */
  get path(): Item[] {
    return this.parent ? [...this.parent.path, this] : [];
  }

  /** Whether it is, or lies in, a function that nothing calls. */
  get neverRuns(): boolean {
    return this.path[0]?.kind === "function";
  }

  /** Its nodes, together with the helpers that are shown inside them. */
  get allNodes(): Node[] {
    const all: Node[] = [];
    for (const node of this.nodes) {
      all.push(node);
      for (const helper of this.scope.roster.helpersOf(node)) all.push(helper);
    }
    return all;
  }
}
