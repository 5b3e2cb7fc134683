import type { Graph } from "./graph";
import type { Node } from "./node";
import { type SparseTensor, Tensor } from "./tensor";
import type { ValueType } from "./type";

/** One input slot of a node. The node may lie in a graph nested inside the value's own: that is a capture. */
export interface Use {
  readonly node: Node;
  readonly index: number;
  /** The position in `Value.uses`, so that a use is dropped in constant time. */
  slot: number;
}

/** One entry in a graph's list of inputs, outputs or `value_info`. */
export interface Declaration {
  readonly role: "input" | "output" | "info";
  readonly graph: Graph;
  value: Value;
  type: ValueType | undefined;
  extras: Uint8Array | undefined;
}

const noDeclarations: readonly Declaration[] = [];
const isInputDeclaration = ({ role }: Declaration): boolean => role === "input";
const isOutputDeclaration = ({ role }: Declaration): boolean => role === "output";
let valueCount = 0;

/** A name in a graph, with its definition and its readers. Only readers of files and the editor change it. */
export class Value {
  /** Its place in a `DenseMap`. */
  readonly serial = valueCount++;
  producer: Node | undefined = undefined;
  initializer: Tensor | SparseTensor | undefined = undefined;
  declarations = noDeclarations;
  /** In no particular order. */
  uses: Use[] = [];

  constructor(
    public name: string,
    public graph: Graph,
  ) {}

  get isInput(): boolean {
    return this.declarations.length > 0 && this.declarations.some(isInputDeclaration);
  }

  /** Whether its own graph, or one nested in that, returns it. */
  get isOutput(): boolean {
    return this.declarations.length > 0 && this.declarations.some(isOutputDeclaration);
  }

  /** False for a name that is read or declared, and that nothing in scope defines. */
  get isDefined(): boolean {
    return this.producer !== undefined || this.initializer !== undefined || this.isInput;
  }

  get isUsed(): boolean {
    return this.uses.length > 0 || this.isOutput;
  }

  get declaredType(): ValueType | undefined {
    const input = this.declarations.find(isInputDeclaration);
    return input?.type ?? this.declarations.find(({ type }) => type !== undefined)?.type;
  }

  /** The dense initializer. It is a constant only if no caller can override it: see `analysis/literals`. */
  get tensor(): Tensor | undefined {
    return this.initializer instanceof Tensor ? this.initializer : undefined;
  }

  /** Each node that reads the value, once. */
  get readers(): Node[] {
    return [...new Set(this.uses.map(({ node }) => node))];
  }

  /** Makes it an undefined name in `graph`, without readers. */
  reset(graph: Graph): void {
    this.graph = graph;
    this.producer = this.initializer = undefined;
    this.declarations = noDeclarations;
    this.uses = [];
  }

  attach(use: Use): Use {
    use.slot = this.uses.length;
    // Pushing onto a short array reserves 17 slots, and most values have one reader or two.
    if (use.slot < 2) this.uses = use.slot === 0 ? [use] : this.uses.concat(use);
    else this.uses.push(use);
    return use;
  }

  detach(use: Use): void {
    const last = this.uses.pop();
    if (last === undefined || last === use) return;
    last.slot = use.slot;
    this.uses[use.slot] = last;
  }
}
