// Finds nodes of a model that have the operators and the edges of a pattern.
import { type Node, operatorName } from "../../ir/node";
import type { Value } from "../../ir/value";
import { counted, quoted } from "../../ir/wording";
import type { Context } from "../../rewrite/context";
import { isReserved } from "../../rewrite/facts";
import { refuse, type Refusal } from "../../rewrite/rule";
import { isCommutative } from "../../rewrite/rules/operands";
import type { NearMiss } from "./codes";
import { sameTensor } from "./literals";
import type { Step } from "./steps";

/** A symmetric pattern can be laid over a graph in exponentially many ways, so one search tries this many nodes. */
const MAX_TRIES = 5000;

/** The model's node or value for each one of the pattern. */
export interface Embedding {
  readonly nodes: ReadonlyMap<Node, Node>;
  readonly values: ReadonlyMap<Value, Value>;
}

type Ports = Node["inputs"];

const withoutOmitted = (ports: Ports): Ports => ports.slice(0, ports.findLastIndex(Boolean) + 1);

export const hasOperatorOf = (node: Node, wanted: Node): boolean =>
  node.opType === wanted.opType && operatorName(node) === operatorName(wanted);

export class StructureSearch implements Embedding {
  readonly nodes = new Map<Node, Node>();
  readonly values = new Map<Value, Value>();
  /** The try that got furthest: how many nodes it had found, and what stopped it. */
  furthest: { readonly found: number; readonly refusal: Refusal<NearMiss> } | undefined;
  private readonly taken = new Set<Node>();
  private tries = 0;

  /** `mayTake` says which nodes of the model the rule may replace. */
  constructor(
    private readonly steps: readonly Step[],
    private readonly root: Node,
    private readonly context: Context,
    private readonly mayTake: (node: Node) => boolean,
  ) {}

  /** Each embedding whose last node is the root. One is valid until the next is asked for. */
  *embeddings(): Generator<Embedding> {
    const step = this.steps[this.nodes.size];
    if (!step) {
      yield this;
      return;
    }
    for (const node of this.candidatesFor(step)) {
      const inputs = withoutOmitted(node.inputs);
      for (const order of isCommutative(node) && inputs[0] !== inputs[1] ? [inputs, inputs.toReversed()] : [inputs]) {
        if (this.tries++ > MAX_TRIES) return;
        const added: Value[] = [];
        if (
          this.bind(step.node, node, "output", node.outputs, added) &&
          this.bind(step.node, node, "input", order, added)
        ) {
          this.nodes.set(step.node, node);
          this.taken.add(node);
          yield* this.embeddings();
          this.nodes.delete(step.node);
          this.taken.delete(node);
        }
        for (const value of added) this.values.delete(value);
      }
    }
  }

  private candidatesFor({ node: wanted, via }: Step): Node[] {
    const value = via && this.values.get(via);
    if (!value) return this.isFree(this.root) ? [this.root] : [];
    const isProducer = via.producer === wanted;
    const near = isProducer ? [value.producer] : value.uses.slice(0, MAX_TRIES).map(({ node }) => node);
    const found = [...new Set(near)].filter(
      (node): node is Node => !!node && hasOperatorOf(node, wanted) && this.isFree(node),
    );
    const [name, operator] = [quoted(value.name), quoted(operatorName(wanted))];
    if (found.length > 0) return found;
    const { producer } = value;
    if (!isProducer) this.miss(value, `no further ${operator} node reads ${name}`);
    else if (!producer || producer.graph !== this.root.graph)
      this.miss(value, `no node of this graph computes ${name}, where the pattern has ${operator}`);
    else if (!hasOperatorOf(producer, wanted)) {
      this.miss(producer, `${name} comes from ${quoted(operatorName(producer))}, where the pattern has ${operator}`);
    } else if (this.taken.has(producer))
      this.miss(producer, `${quoted(producer.label)} stands for two nodes of the pattern`);
    return found;
  }

  private isFree(node: Node): boolean {
    const { context } = this;
    const isUsable = !isReserved(node) && !context.facts.isFaulty(node) && node.subgraphs.length === 0;
    return node.graph === context.graph && isUsable && !this.taken.has(node) && this.mayTake(node);
  }

  /** Binds the inputs or the outputs of `wanted` to `given`, and lists in `added` those that had no value yet. */
  private bind(wanted: Node, node: Node, role: "input" | "output", given: Ports, added: Value[]): boolean {
    const [formals, actuals] = [withoutOmitted(wanted[`${role}s`]), withoutOmitted(given)];
    if (formals.length !== actuals.length) {
      return this.miss(
        node,
        `${quoted(node.label)} has ${counted(actuals.length, role)}, where the pattern has ${formals.length}`,
      );
    }
    return formals.every((formal, index) => {
      const actual = actuals[index];
      if (!formal || !actual) {
        return formal === actual || this.miss(node, `${quoted(node.label)} omits other ${role}s than the pattern`);
      }
      const bound = this.values.get(formal);
      const isConstant = formal.producer?.is("Constant");
      if (isConstant && !this.context.constant(actual)) {
        const cause = actual.initializer ? "can be overridden" : "is computed";
        return this.miss(
          actual,
          `${quoted(actual.name)} ${cause}, where the pattern has a constant`,
          "rule-constant-differs",
        );
      }
      if (bound && bound !== actual && !(isConstant && this.areEqualConstants(bound, actual))) {
        const names = `${quoted(bound.name)} and ${quoted(actual.name)}`;
        return this.miss(node, `the pattern's ${quoted(formal.name)} would be both ${names}`);
      }
      if (!bound) added.push(formal);
      this.values.set(formal, bound ?? actual);
      return true;
    });
  }

  /** Exporters write a constant once for each of its readers. */
  private areEqualConstants(first: Value, second: Value): boolean {
    const [a, b] = [this.context.constant(first), this.context.constant(second)];
    return !!a && !!b && sameTensor(a, b);
  }

  private miss(culprit: Node | Value, cause: string, code: NearMiss = "rule-structure-differs"): false {
    const found = this.nodes.size;
    if (found > (this.furthest?.found ?? -1)) this.furthest = { found, refusal: refuse(code, culprit, cause) };
    return false;
  }
}
