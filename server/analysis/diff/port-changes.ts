import { printType } from "../../formats/text/print-type";
import type { Graph } from "../../ir/graph";
import type { DeclaredDim, ValueType } from "../../ir/type";
import type { Declaration } from "../../ir/value";
import { quoted } from "../../ir/wording";
import { isFeedable } from "../literals";
import type { Change } from "./change";
import { type Matching, pairPorts } from "./matching";

/** Compares the inputs and outputs of graphs that stand for each other. One symbol may be renamed to one other. */
export class PortComparison {
  readonly renamed: [string, string][] = [];
  private readonly symbols = new Map<string, string>();
  private readonly takenSymbols = new Set<string>();

  constructor(private readonly matching: Matching) {}

  *changes(first: Graph, second: Graph): Iterable<Change> {
    const { matching } = this;
    const isMain = first === matching.before.model.graph;
    for (const from of first.inputs) {
      const partner = matching.counterpart(from.value);
      if (!partner) continue;
      const [was, is] = [isFeedable(matching.before.model, from.value), isFeedable(matching.after.model, partner)];
      const to = partner.declarations.find(({ role }) => role === "input");
      if (was && !is) yield portChange("structure", from, to, "can no longer be fed");
      else if (to && was) yield* this.typeChange(from, to, isMain);
    }
    const fed = new Set(
      first.inputs
        .filter(({ value }) => isFeedable(matching.before.model, value))
        .map(({ value }) => matching.counterpart(value)),
    );
    for (const { value } of second.inputs) {
      const vertex = matching.after.definitions.get(value);
      if (!vertex || !matching.taken.has(vertex) || fed.has(value) || !isFeedable(matching.after.model, value))
        continue;
      yield {
        aspect: "structure",
        kind: "changed",
        message: `initializer ${quoted(value.name)} can now be fed.`,
        after: value,
      };
    }

    const pairs = pairPorts(first.outputs, second.outputs, isMain);
    const paired = new Set(pairs.flat());
    for (const [from, to] of pairs) {
      // What a subgraph returns counts among the inputs of its node.
      const isRewired = !first.owner && matching.counterpart(from.value) !== to.value;
      if (isRewired) yield portChange("structure", from, to, "is the result of another node");
      yield* this.typeChange(from, to, isMain);
    }
    for (const { value } of first.outputs.filter((port) => !paired.has(port))) {
      yield { aspect: "structure", kind: "removed", message: `output ${quoted(value.name)}`, before: value };
    }
    for (const { value } of second.outputs.filter((port) => !paired.has(port))) {
      yield { aspect: "structure", kind: "added", message: `output ${quoted(value.name)}`, after: value };
    }
  }

  private *typeChange(from: Declaration, to: Declaration, isMain: boolean): Iterable<Change> {
    if (isMain && from.value.name !== to.value.name) this.renamed.push([from.value.name, to.value.name]);
    if (!from.type || !to.type || this.sameType(from.type, to.type)) return;
    yield portChange("shapes", from, to, `is ${quoted(printType(to.type))}, and was ${quoted(printType(from.type))}`);
  }

  private sameType(first: ValueType, second: ValueType): boolean {
    if (!("shape" in first && "shape" in second) || !first.shape || !second.shape)
      return printType(first) === printType(second);
    const { shape } = second;
    const isAlike =
      first.kind === second.kind && first.elementType === second.elementType && first.shape.length === shape.length;
    return isAlike && first.shape.every((dim, axis) => this.sameDim(dim, shape[axis]));
  }

  private sameDim(first: DeclaredDim, second: DeclaredDim): boolean {
    if (typeof first !== "string" || typeof second !== "string") return first === second;
    if (!this.symbols.has(first) && !this.takenSymbols.has(second)) {
      this.symbols.set(first, second);
      this.takenSymbols.add(second);
    }
    return this.symbols.get(first) === second;
  }
}

function portChange(aspect: Change["aspect"], from: Declaration, to: Declaration | undefined, what: string): Change {
  return {
    aspect,
    kind: "changed",
    message: `${from.role} ${quoted(from.value.name)} ${what}.`,
    before: from.value,
    after: to?.value,
  };
}
