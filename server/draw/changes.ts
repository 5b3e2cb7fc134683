import type { ChangeLog } from "../ir/change-log";
import { LocalFunction, type Model } from "../ir/model";
import { Node, operatorName } from "../ir/node";
import { Value } from "../ir/value";
import type { Mark } from "../protocol";
import { After, Before, type Item, present, type Side } from "./sides";

/** A value or a function that several changes involve. Changes that share a link are drawn together. */
export type Link = Value | LocalFunction;

export class Change {
  private knownLinks: readonly Link[] | undefined;

  constructor(
    readonly item: Item,
    readonly mark: Exclude<Mark, "unchanged">,
    /** Such as "removed", or "rewired" and "renamed". */
    readonly verbs: readonly string[],
    private readonly all: Changes,
  ) {}

  /** The values and functions that the item has started or stopped defining, reading or calling. Few changes are asked. */
  get links(): readonly Link[] {
    return (this.knownLinks ??= this.all.linksOf(this));
  }
}

/** A change log, read as the items that differ between its two sides. */
export class Changes {
  readonly before: Side;
  readonly after: Side;
  readonly sides: readonly Side[];
  readonly byItem = new Map<Item, Change>();
  private readonly changedFunctions: Map<string, LocalFunction>;
  private replacements: Map<Value, Value | undefined> | undefined;

  constructor(
    edited: Model,
    readonly log: ChangeLog,
  ) {
    this.before = new Before(edited, log);
    this.after = new After(edited, log);
    this.sides = [this.before, this.after];
    const functions = [...log.functions.removed, ...log.functions.added];
    this.changedFunctions = new Map(functions.map((fn) => [operatorName(fn), fn]));
    new Set(this.loggedItems().concat(functions)).forEach((item) => {
      const change = this.changeOf(item);
      if (change) this.byItem.set(item, change);
    });
  }

  /** The added or removed function that `item` calls on `side`. */
  private functionCalledBy(item: Item, side: Side): LocalFunction | undefined {
    if (this.changedFunctions.size === 0 || !(item instanceof Node) || !side.has(item)) return undefined;
    return this.changedFunctions.get(operatorName(side.stateOf(item)));
  }

  private loggedItems(): Item[] {
    const { nodes, nodesBefore, movedNodes, initializers, initializersBefore, declarations } = this.log;
    const logged = [
      nodes.removed,
      nodes.added,
      initializersBefore.keys(),
      initializers.added,
      nodesBefore.keys(),
      movedNodes,
    ];
    const items = new Array<Item>().concat(...logged.map((each) => Array.from<Item>(each)));
    const redeclared = this.log.changedDeclarations.keys();
    for (const declaration of [...declarations.removed, ...declarations.added, ...redeclared]) {
      if (declaration.role !== "info") items.push(declaration.role === "input" ? declaration.value : declaration);
    }
    for (const value of this.log.namesBefore.keys()) {
      items.push(value.producer ?? value, ...value.declarations.filter(({ role }) => role === "output"));
    }
    return items;
  }

  /** The value that the readers of `value` read in its place now. */
  replacementOf(value: Value): Value | undefined {
    if (!this.replacements) {
      this.replacements = new Map();
      this.log.nodesBefore.forEach(({ inputs }, node) => {
        if (node.removed) return;
        inputs.forEach(
          (old, index) => old && old !== node.inputs[index] && this.replacements?.set(old, node.inputs[index]),
        );
      });
    }
    return this.replacements.get(value);
  }

  private changeOf(item: Item): Change | undefined {
    const was = this.before.has(item);
    const is = this.after.has(item);
    if (!was && !is) return undefined;
    const mark = was ? (is ? "changed" : "removed") : "added";
    const differences = mark === "changed" && this.differencesOf(item);
    const verbs = differences ? Object.keys(differences).filter((verb) => differences[verb]) : [mark];
    return verbs.length > 0 ? new Change(item, mark, verbs, this) : undefined;
  }

  linksOf({ item, mark }: Change): Link[] {
    const functions = this.sides.flatMap((each) => this.functionCalledBy(item, each) ?? []);
    if (item instanceof LocalFunction) functions.push(item);
    const side = mark === "added" ? this.after : this.before;
    const values = [...side.valuesDefinedBy(item), ...side.valuesReadBy(item)];
    if (mark !== "changed") return [...values, ...functions];
    const isInPlace = item instanceof Node && !this.log.movedNodes.has(item);
    const links = isInPlace ? this.changedValuesOf(item) : new Set([...values, ...this.after.valuesReadBy(item)]);
    return [...links, ...functions];
  }

  private differencesOf(item: Item): Record<string, boolean> {
    const { before, after, log } = this;
    if (item instanceof LocalFunction) return {};
    if (item instanceof Node) {
      const old = before.stateOf(item);
      return {
        rewired: differing(old.inputs, item.inputs).length + differing(old.outputs, item.outputs).length > 0,
        changed: operatorName(old) !== operatorName(item) || differing(old.attributes, item.attributes).length > 0,
        renamed: old.name !== item.name || present(item.outputs).some((output) => this.isRenamed(output)),
        moved: log.movedNodes.has(item),
      };
    }
    if (item instanceof Value) {
      const input = after.inputOf(item);
      const isReplaced = before.initializerOf(item) !== item.initializer;
      return {
        changed: isReplaced || before.inputOf(item) !== input || (!!input && log.changedDeclarations.has(input)),
        renamed: this.isRenamed(item),
        moved: before.graphOf(item) !== item.graph,
      };
    }
    const old = before.declared(item);
    return {
      rewired: old.value !== item.value,
      changed: old.type !== item.type,
      renamed: before.nameOf(old.value) !== item.value.name,
    };
  }

  private changedValuesOf(node: Node): Value[] {
    const old = this.before.stateOf(node);
    const renamed = present(node.outputs).filter((output) => this.isRenamed(output));
    return [...differing(old.inputs, node.inputs), ...differing(old.outputs, node.outputs), ...renamed];
  }

  private isRenamed(value: Value): boolean {
    return this.log.nameBefore(value) !== value.name;
  }
}

/** Returns the entries of both lists at the positions where they differ. */
function differing<Entry>(old: readonly (Entry | undefined)[], now: readonly (Entry | undefined)[]): Entry[] {
  const found: (Entry | undefined)[] = [];
  for (let index = 0; index < Math.max(old.length, now.length); index++) {
    if (old[index] !== now[index]) found.push(old[index], now[index]);
  }
  return found.filter((entry) => entry !== undefined);
}
