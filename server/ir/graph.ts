import type { Node } from "./node";
import { PortList } from "./port-list";
import type { ValueType } from "./type";
import type { Declaration, Value } from "./value";

/** The main graph, a function's body, or a graph in an attribute. Only readers of files and the editor change it. */
export class Graph {
  name = "";
  /** The graph whose values this one may capture. */
  parent: Graph | undefined = undefined;
  /** The node in whose attribute it stands. A function's default attribute has a parent but no owner. */
  owner: Node | undefined = undefined;
  readonly valueInfos = new Set<Declaration>();
  readonly initializers = new Set<Value>();
  /** Protobuf fields that we do not model, such as the doc string and quantization annotations. */
  extras: Uint8Array | undefined = undefined;
  first: Node | undefined = undefined;
  last: Node | undefined = undefined;
  nodeCount = 0;
  /** False until one of its nodes has had a subgraph. It spares most walks over the graphs a look at each node. */
  mayHaveSubgraphs = false;
  /** Whether the file that it was read from defines each of its names once. It says nothing after an edit. */
  wasReadWithUniqueNames = false;
  /** The nodes, until the list next changes. In a large graph, each step along the links waits for memory. */
  private listed: Node[] | undefined = [];
  private readonly ports = { input: new PortList(), output: new PortList() };

  get inputs(): readonly Declaration[] {
    return this.ports.input.items;
  }

  set inputs(inputs: readonly Declaration[]) {
    this.ports.input = new PortList(inputs);
  }

  get outputs(): readonly Declaration[] {
    return this.ports.output.items;
  }

  set outputs(outputs: readonly Declaration[]) {
    this.ports.output = new PortList(outputs);
  }

  /** The list that holds the declarations of this role. */
  listOf(role: Declaration["role"]): Pick<PortList, "add" | "delete"> {
    return role === "info" ? this.valueInfos : this.ports[role];
  }

  /** The nodes in the file's order, which need not be sorted. It is a copy, so editing while iterating is safe. */
  get nodes(): Node[] {
    if (!this.listed) {
      this.listed = [];
      for (let node = this.first; node; node = node.next) this.listed.push(node);
    }
    return this.listed.slice();
  }

  /** The main graph or function body that this graph lies in. */
  get root(): Graph {
    return this.parent?.root ?? this;
  }

  /** Whether `other` is this graph, or lies inside it. */
  encloses(other: Graph): boolean {
    return other === this || (other.parent !== undefined && this.encloses(other.parent));
  }

  /** The node of this graph that is `node`, or that holds it in a subgraph. */
  holderOf(node: Node): Node | undefined {
    let holder: Node | undefined = node;
    while (holder && holder.graph !== this) holder = holder.graph.owner;
    return holder;
  }

  /** Links `node` in before `next`, or last. */
  link(node: Node, next?: Node): void {
    const previous = next ? next.previous : this.last;
    node.graph = this;
    node.previous = previous;
    node.next = next;
    if (previous) previous.next = node;
    else this.first = node;
    if (next) next.previous = node;
    else this.last = node;
    this.nodeCount++;
    if (next) this.listed = undefined;
    else this.listed?.push(node);
    if (node.subgraphs.length > 0) this.mayHaveSubgraphs = true;
  }

  unlink(node: Node): void {
    if (node.previous) node.previous.next = node.next;
    else this.first = node.next;
    if (node.next) node.next.previous = node.previous;
    else this.last = node.previous;
    node.previous = node.next = undefined;
    this.nodeCount--;
    this.listed = undefined;
  }
}

/** Makes a declaration that its value knows of. The caller puts it in the graph's list. */
export function declare(
  role: Declaration["role"],
  graph: Graph,
  value: Value,
  type: ValueType | undefined,
  extras?: Uint8Array,
): Declaration {
  const declaration = { role, graph, value, type, extras };
  value.declarations = value.declarations.concat(declaration);
  return declaration;
}

export function undeclare(declaration: Declaration): void {
  declaration.value.declarations = declaration.value.declarations.filter((other) => other !== declaration);
}
