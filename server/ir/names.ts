import type { Model } from "./model";
import { allGraphs, allNodes, valuesDefinedIn } from "./walk";

/** Hands out names that nothing in the model has, in any scope, so a new name can neither shadow nor be shadowed. */
export class NameSupply {
  private readonly nextSuffix = new Map<string, number>();

  private constructor(private readonly taken: Set<string>) {}

  static forValues(model: Model, reserved: readonly string[]): NameSupply {
    const taken = new Set(["", ...reserved]);
    for (const graph of allGraphs(model)) {
      for (const { name } of valuesDefinedIn(graph)) taken.add(name);
      // A stale `value_info` entry would lend its type to a new value of that name.
      for (const { value } of graph.valueInfos) taken.add(value.name);
    }
    return new NameSupply(taken);
  }

  static forNodes(model: Model): NameSupply {
    return new NameSupply(new Set(allNodes(model).map(({ name }) => name)));
  }

  reserve(name: string): void {
    this.taken.add(name);
  }

  fresh(wanted: string): string {
    let name = wanted;
    let suffix = this.nextSuffix.get(wanted) ?? 1;
    while (this.taken.has(name)) name = `${wanted}_${suffix++}`;
    if (name !== wanted) this.nextSuffix.set(wanted, suffix);
    this.taken.add(name);
    return name;
  }
}
