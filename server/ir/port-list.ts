import type { Declaration } from "./value";

/**
 * A graph's inputs, or its outputs. Before IR 4 each initializer is an input too, so a pass may add and remove tens of
 * thousands, and the array is made again only when somebody asks for it.
 */
export class PortList {
  private members: Set<Declaration> | undefined;

  constructor(private array: readonly Declaration[] | undefined = []) {}

  /** Later changes to the list do not reach this array. */
  get items(): readonly Declaration[] {
    return (this.array ??= [...(this.members ?? [])]);
  }

  add(declaration: Declaration): void {
    this.forChange().add(declaration);
  }

  delete(declaration: Declaration): void {
    this.forChange().delete(declaration);
  }

  private forChange(): Set<Declaration> {
    this.members ??= new Set(this.array);
    this.array = undefined;
    return this.members;
  }
}
