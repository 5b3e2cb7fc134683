/** Gives each distinct thing a number, so that a list of things can be the key for a table. */
export class Numbering {
  private readonly numbers = new Map<unknown, number>();
  private count = 0;

  get size(): number {
    return this.numbers.size;
  }

  /** Objects are told apart by their identity, and all else by its value. */
  of(thing: unknown): number {
    let number = this.numbers.get(thing);
    if (number === undefined) this.numbers.set(thing, (number = this.count++));
    return number;
  }

  /** For an object that never changes. Those whose descriptions are equal have one number, and each is described once. */
  byContent<Thing extends object>(thing: Thing, describe: (thing: Thing) => unknown): number {
    let number = this.numbers.get(thing);
    if (number === undefined) this.numbers.set(thing, (number = this.of(describe(thing))));
    return number;
  }

  /** No number is given again, so an old key can match no new one. */
  clear(): void {
    this.numbers.clear();
  }
}
