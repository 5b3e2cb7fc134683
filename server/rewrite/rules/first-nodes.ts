import type { Node } from "../../ir/node";
import type { Context } from "../context";

/** The first node seen with each key. A rewrite may have changed or removed it since, so its key is checked again. */
export class FirstNodes {
  private readonly byKey = new Map<string, Node>();

  constructor(
    private readonly context: Context,
    private readonly keyOf: (node: Node) => string | undefined,
  ) {}

  /** A node with this key whose results `reader` may read. */
  find(key: string, reader: Node): Node | undefined {
    const first = this.byKey.get(key);
    const isUsable = first && !first.removed && this.context.isBefore(first, reader) && this.keyOf(first) === key;
    return isUsable ? first : undefined;
  }

  /** An earlier node with the same key. If there is none, `node` is the first from now on. */
  before(node: Node): Node | undefined {
    const key = this.keyOf(node);
    if (key === undefined) return undefined;
    const first = this.find(key, node);
    if (!first) this.byKey.set(key, node);
    return first;
  }
}
