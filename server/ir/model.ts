import type { Attribute } from "./attribute";
import { Graph } from "./graph";
import { canonicalDomain, type Operator } from "./node";

export interface OpsetImport {
  readonly domain: string;
  readonly version: number;
  readonly extras?: Uint8Array | undefined;
}

/** A model-local function. The types of its inputs and outputs, if any, are `value_info` entries of its body. */
export class LocalFunction implements Operator {
  opType = "";
  domain = "";
  overload = "";
  docString = "";
  opsets: readonly OpsetImport[] = [];
  /** The attributes that have no default. */
  attributeNames: readonly string[] = [];
  attributeDefaults: readonly Attribute[] = [];
  extras: Uint8Array | undefined = undefined;

  constructor(readonly body: Graph = new Graph()) {}
}

function functionKey({ domain, opType, overload }: Operator): string {
  return `${canonicalDomain(domain)}\0${opType}\0${overload}`;
}

/** Only readers of files and the editor change a model. */
export class Model {
  irVersion = 0;
  opsets: readonly OpsetImport[] = [];
  producerName = "";
  producerVersion = "";
  domain = "";
  modelVersion = 0n;
  docString = "";
  metadata: readonly (readonly [key: string, value: string])[] = [];
  /** Protobuf fields that we do not model, such as training information. */
  extras: Uint8Array | undefined = undefined;
  /** Counts edits, so 0 means "as it was read". */
  revision = 0;
  private readonly functionsByBody = new Map<Graph, LocalFunction>();
  private readonly functionsByKey = new Map<string, LocalFunction>();

  constructor(readonly graph: Graph = new Graph()) {}

  /** A copy, so editing while iterating is safe. */
  get functions(): LocalFunction[] {
    return [...this.functionsByBody.values()];
  }

  get functionCount(): number {
    return this.functionsByBody.size;
  }

  functionCalledBy(operator: Operator): LocalFunction | undefined {
    return this.functionsByKey.size === 0 ? undefined : this.functionsByKey.get(functionKey(operator));
  }

  /** The function that `graph` lies in, at any depth. */
  functionOf(graph: Graph): LocalFunction | undefined {
    return this.functionsByBody.get(graph.root);
  }

  /** The version of `domain` in force in `graph`. A function has imports of its own. */
  opset(domain = "", graph: Graph = this.graph): number | undefined {
    const wanted = canonicalDomain(domain);
    const { opsets } = graph === this.graph ? this : (this.functionOf(graph) ?? this);
    for (let index = opsets.length - 1; index >= 0; index--) {
      const entry = opsets[index];
      if (entry && canonicalDomain(entry.domain) === wanted) return entry.version;
    }
    return undefined;
  }

  linkFunction(fn: LocalFunction): void {
    this.functionsByBody.set(fn.body, fn);
    this.functionsByKey.set(functionKey(fn), fn);
  }

  unlinkFunction(fn: LocalFunction): void {
    this.functionsByBody.delete(fn.body);
    if (this.functionCalledBy(fn) === fn) this.functionsByKey.delete(functionKey(fn));
  }
}
