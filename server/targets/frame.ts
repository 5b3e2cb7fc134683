import { Constants } from "../analysis/constants";
import { isOverridable, literalOf } from "../analysis/literals";
import { opsetOfNode } from "../analysis/opsets";
import type { ShapeView } from "../analysis/shapes";
import { CallAttributes } from "../analysis/shapes/call-attributes";
import { DenseMap, DenseSet } from "../ir/dense-map";
import type { Graph } from "../ir/graph";
import type { LocalFunction, Model } from "../ir/model";
import type { Node } from "../ir/node";
import { visitUpstream } from "../ir/order";
import type { Tensor } from "../ir/tensor";
import type { Value } from "../ir/value";
import { graphsUnder } from "../ir/walk";
import { hasSchema } from "../ops/schemas";
import { isQuantizationBoundary, isRandom } from "../ops/traits";

/** Conditions read axes, scales and indices, and never weights. */
const MAX_EVALUATED = 1 << 16;

export const DEEPEST_CALL = 64;

/** Runtimes pick their integer kernels by the DequantizeLinear of a weight, so they never fold it. */
const isKeptForKernels = (node: Node): boolean => isQuantizationBoundary(node) && !node.is("QuantizeLinear");

/** Why the runtime removes a node before it partitions. */
export type Removal = "constant" | "folded" | "no-op" | "dead";

interface Call {
  readonly caller: Frame;
  /** The calling node, with its references to the caller's attributes resolved. */
  readonly node: Node;
  readonly fn: LocalFunction;
}

/**
 * The main graph, or a function's body in one call, as a runtime sees it after its basic optimizations.
 * Answers are kept. They stay true across edits that keep the meaning of every value, and new nodes cost only their own.
 */
export class Frame {
  readonly depth: number;
  private readonly constants: Constants;
  private readonly foldable: Map<LocalFunction, boolean>;
  private readonly attributes: CallAttributes | undefined;
  private readonly arguments = new Map<Value, Value | undefined>();
  /** Maps a node to the non-constant value that stops it from folding, or to `undefined` if it folds. */
  private readonly obstacles = new DenseMap<Node, Value | undefined>();
  private dead: DenseSet<Node> | undefined;

  constructor(
    readonly model: Model,
    /** The shapes for typical inputs, by which conditions are tested. */
    readonly shapes: ShapeView,
    /**
     * The shapes for all inputs. Only these may prove a value constant, since partitioning cuts the edges to constants.
     */
    private readonly exact: ShapeView,
    private readonly call?: Call,
  ) {
    this.depth = call ? call.caller.depth + 1 : 0;
    this.constants = call?.caller.constants ?? new Constants(model, MAX_EVALUATED);
    this.foldable = call?.caller.foldable ?? new Map<LocalFunction, boolean>();
    this.attributes = call && new CallAttributes(call.fn, call.node);
    call?.fn.body.inputs.forEach(({ value }, index) => this.arguments.set(value, call.caller.given(call.node, index)));
  }

  /** The frame of the body that `node` calls, unless the call is recursive or lies too deep. */
  insideCall(node: Node, fn: LocalFunction): Frame | undefined {
    const [shapes, exact] = [this.shapes.insideCall(node), this.exact.insideCall(node)];
    if (!shapes || !exact || this.depth >= DEEPEST_CALL) return undefined;
    return new Frame(this.model, shapes, exact, { caller: this, node: this.bind(node), fn });
  }

  /** `node`, or a draft of it that has this call's attributes. */
  bind(node: Node): Node {
    return this.attributes?.bind(node) ?? node;
  }

  opsetOf(node: Node): number | undefined {
    return opsetOfNode(this.model, node);
  }

  /** The input at `index`, unless the node or the call of its function leaves it out. */
  given(node: Node, index: number): Value | undefined {
    const value = node.inputs[index];
    return value && this.arguments.has(value) && !this.arguments.get(value) ? undefined : value;
  }

  /** What `value` is once functions are inlined: a function's input is the caller's value. */
  resolve(value: Value): { frame: Frame; value: Value } {
    const passed = this.arguments.get(value);
    return passed && this.call ? this.call.caller.resolve(passed) : { frame: this, value };
  }

  /** Whether `value` is an output of the whole model, or of a subgraph, once functions are inlined. */
  isReturned(value: Value): boolean {
    const { call } = this;
    if (!call || value.graph !== call.fn.body) return value.isOutput;
    const isKept = (output: Value | undefined): boolean => output !== undefined && call.caller.isReturned(output);
    return call.fn.body.outputs.some((returned, index) => returned.value === value && isKept(call.node.outputs[index]));
  }

  /** Whether the node lies in the body of a control-flow node, once functions are inlined. */
  isNested(node: Node): boolean {
    return node.graph.parent !== undefined || (this.call?.caller.isNested(this.call.node) ?? false);
  }

  /** What keeps `value` from being constant: an input, or the output of a node that is never folded. */
  obstacleOf(value: Value): Value | undefined {
    if (value.producer) this.settle(value.producer);
    return this.settledObstacleOf(value);
  }

  /** May do I/O. */
  tensorOf(given: Value): Tensor | undefined {
    const { frame, value } = this.resolve(given);
    return literalOf(this.model, value) ?? frame.exact.constantOf(value) ?? this.constants.tensorOf(value);
  }

  removalOf(node: Node): Removal | undefined {
    if (node.is("Constant")) return "constant";
    this.settle(node);
    if (!this.obstacles.get(node) && node.outputs.some(Boolean)) return "folded";
    return this.isNoOp(node) ? "no-op" : undefined;
  }

  /** Drops what is cached about a node that was changed in place. */
  forget(node: Node): void {
    this.obstacles.delete(node);
  }

  /** Whether no output needs the node. The graph is walked once, so a node that is added later counts as needed. */
  isDead(node: Node): boolean {
    return (this.dead ??= this.findDead()).has(node);
  }

  /** The bodies that can run: of an `If` whose condition is constant, only one branch. */
  bodiesOf(node: Node): readonly Graph[] {
    const condition = node.is("If") ? node.inputs[0] : undefined;
    const truth = condition && !this.obstacleOf(condition) ? this.tensorOf(condition)?.numbers()?.[0] : undefined;
    const taken = truth === undefined ? undefined : node.subgraph(truth === 0 ? "else_branch" : "then_branch");
    return taken ? [taken] : node.subgraphs;
  }

  private isNoOp(node: Node): boolean {
    if (node.is("Identity")) return !this.passesInputOut(node);
    if (node.is("Dropout")) return !node.outputs[1]?.isUsed && !this.isRandom(node) && !this.passesInputOut(node);
    if (!node.is("Cast")) return false;
    const [from, to] = [node.inputs[0], node.outputs[0]].map((value) => value && this.shapes.elementTypeOf(value));
    return from !== undefined && from === to;
  }

  /** Whether the node leads straight from an input of the model to an output, so that it has to copy the data. */
  private passesInputOut({ inputs: [input], outputs: [output], graph }: Node): boolean {
    if (!input || !output || graph.parent || !this.isReturned(output)) return false;
    const { value } = this.resolve(input);
    return value.isInput && value.graph === this.model.graph;
  }

  private isRandom(node: Node): boolean {
    return isRandom(this.bind(node), this.opsetOf(node), (value) => this.tensorOf(value));
  }

  private settle(start: Node): void {
    visitUpstream(start, this.obstacles, (node) => this.findObstacle(node));
  }

  private settledObstacleOf(value: Value): Value | undefined {
    const { producer } = value;
    // A producer that is not settled yet lies on a cycle.
    if (producer) return this.obstacles.has(producer) ? this.obstacles.get(producer) : value;
    if (this.arguments.has(value)) {
      const passed = this.arguments.get(value);
      return passed && this.call?.caller.obstacleOf(passed);
    }
    return value.initializer && !isOverridable(this.model, value) ? undefined : value;
  }

  private findObstacle(node: Node): Value | undefined {
    const outputs = node.outputs.filter((output) => output !== undefined);
    if (isKeptForKernels(node)) return outputs[0];
    const isKnown = (value: Value): boolean =>
      this.exact.contentsOf(value)?.every((item) => typeof item === "number") ?? false;
    // The runtime folds the Shape of a static tensor, but not its Size, nor what follows from that.
    const isSize = (value: Value | undefined): boolean => value?.producer?.is("Size") ?? false;
    const size = node.inputs.map((input) => input && this.settledObstacleOf(input)).find(isSize);
    if (size) return size;
    if (node.is("Size")) return node.inputs[0] && this.settledObstacleOf(node.inputs[0]) && outputs[0];
    if (node.subgraphs.length === 0 && outputs.every(isKnown)) return undefined;
    for (const input of node.inputs) {
      const obstacle = input && this.settledObstacleOf(input);
      if (obstacle) return obstacle;
    }
    return this.canFold(node, 0) ? undefined : outputs[0];
  }

  /** Whether the node would be folded if its inputs were constant. A call is inlined first. */
  private canFold(node: Node, depth: number): boolean {
    if (node.overload === "" && hasSchema(node.opType, node.domain)) {
      return node.subgraphs.length === 0 && !isKeptForKernels(node) && !this.isRandom(node);
    }
    const fn = this.model.functionCalledBy(node);
    if (!fn || depth > DEEPEST_CALL) return false;
    if (!this.foldable.has(fn)) {
      // This entry ends the descent into a recursive function, which then counts as not foldable.
      this.foldable.set(fn, false);
      this.foldable.set(
        fn,
        fn.body.nodes.every((inner) => this.canFold(inner, depth + 1)),
      );
    }
    return this.foldable.get(fn) ?? false;
  }

  private findDead(): DenseSet<Node> {
    const root = this.call?.fn.body ?? this.model.graph;
    const dead = new DenseSet<Node>();
    for (const graph of graphsUnder(root)) for (let node = graph.first; node; node = node.next) dead.add(node);
    const needed = root.outputs.map(({ value }) => value);
    for (let value = needed.pop(); value; value = needed.pop()) {
      const { producer } = value;
      if (!producer || !dead.has(producer)) continue;
      dead.delete(producer);
      if (this.removalOf(producer) === "folded") continue;
      for (const input of producer.inputs) if (input) needed.push(input);
      for (const body of this.bodiesOf(producer)) for (const output of body.outputs) needed.push(output.value);
    }
    return dead;
  }
}
