import type { ElementType } from "../ir/element-type";
import type { Graph } from "../ir/graph";
import type { Model } from "../ir/model";
import type { Node } from "../ir/node";
import type { Tensor } from "../ir/tensor";
import type { Value } from "../ir/value";
import { allGraphs, dependenciesOf } from "../ir/walk";
import { tensorIn } from "../ops/shapes/constants";
import { elementTypeIn, type Inferred, type InferredType, type Shape, shapeIn } from "../ops/shapes/types";
import type { Dim } from "../ops/symbolic/dim";
import { checkDeclaration, type Conflict, type NodeConflict } from "./shapes/conflict";
import { Engine, type ShapeOptions } from "./shapes/engine";
import { inferFunctionBodies } from "./shapes/function-bodies";
import type { Scope } from "./shapes/scope";

export { formatInferred, formatShape, type InferredType, isStatic, sameShape, type Shape } from "../ops/shapes/types";
export { type Dim, doubtOf, isNamed, sameDim } from "../ops/symbolic/dim";
export { formatDim } from "../ops/symbolic/format";
export { evaluateDim } from "../ops/symbolic/substitute";
export { type Conflict, declarableType } from "./shapes/conflict";
export type { ShapeOptions };

/**
 * What holds for each value on every input on which the model runs, or with the option `typical` on typical inputs.
 * Compare dimensions with `sameDim` and `sameShape`, which also recognize an unknown dimension as itself.
 */
export class ShapeView {
  constructor(
    protected readonly engine: Engine,
    protected readonly scope: Scope,
  ) {}

  typeOf(value: Value): InferredType {
    return this.inferredOf(value).type;
  }

  /** `undefined` if it is unknown, or the value is no tensor. */
  elementTypeOf(value: Value): ElementType | undefined {
    const type = elementTypeIn(this.typeOf(value));
    return type === "undefined" ? undefined : type;
  }

  /** `undefined` if the rank is unknown, or the value is no tensor. */
  shapeOf(value: Value): Shape | undefined {
    return shapeIn(this.typeOf(value));
  }

  /** The elements of a small integer or boolean tensor, in row-major order. Truth is 0 or 1. */
  contentsOf(value: Value): readonly Dim[] | undefined {
    return this.inferredOf(value).contents;
  }

  /** The value of a small tensor that is the same on every run, such as the `Shape` of a static tensor. */
  constantOf(value: Value): Tensor | undefined {
    return tensorIn(this.inferredOf(value));
  }

  /** The values of a function's body in one call of it, unless the call is recursive or lies too deep. */
  insideCall(node: Node): ShapeView | undefined {
    const callee = this.scope.callees.get(node);
    return callee && new ShapeView(this.engine, callee);
  }

  protected inferredOf(value: Value): Inferred {
    return this.engine.inferredOf(this.scope, value);
  }
}

/** The view of a whole model. In a function's body it has what holds for all calls. */
export class Shapes extends ShapeView {
  private readonly followers = new Set<Shapes>();

  constructor(
    private readonly model: Model,
    options: ShapeOptions,
  ) {
    const engine = new Engine(model, options);
    super(engine, engine.inferMainGraph());
    inferFunctionBodies(model, this.engine, this.scope);
  }

  /** The names that typical shapes give to the sizes that depend on data. */
  get dataSizeNames(): readonly string[] {
    return this.engine.dataSizes?.names ?? [];
  }

  get hasOpenSizes(): boolean {
    return this.engine.hasOpenSizes;
  }

  /** The faults that are certain, outside branches that are never taken. This walks the model. */
  conflicts(): Conflict[] {
    const { scope } = this;
    // What fails in every call is reported once, in the body.
    const conflicts: Conflict[] = scope.liveConflicts().filter(({ inner }) => !inner || !scope.conflicts.has(inner));
    for (const graph of allGraphs(this.model)) {
      if (!scope.mayRun(graph)) continue;
      for (const declaration of [...graph.outputs, ...graph.valueInfos]) {
        const conflict = checkDeclaration(declaration, this.typeOf(declaration.value));
        if (conflict) conflicts.push(conflict);
      }
    }
    return conflicts;
  }

  /** The nodes that would fail if they ran, even in branches that are never taken. */
  failures(): NodeConflict[] {
    return [...this.scope.conflicts.values()].filter(({ node }) => !node.removed && !node.isDraft);
  }

  /** Whether a node would fail in this call of a function, or in the calls that it makes, even in an untaken branch. */
  failsInside(call: Node): boolean {
    const scopes = new Set([this.scope.callees.get(call)]);
    for (const scope of scopes) for (const callee of scope?.callees.values() ?? []) scopes.add(callee);
    return [...scopes].some((scope) => scope && scope.conflicts.size > 0);
  }

  /** False inside a branch whose condition is known to be against it. */
  mayRun(graph: Graph): boolean {
    return this.scope.mayRun(graph);
  }

  /** From now on, each `update` of these shapes also updates `other`. */
  alsoUpdate(other: Shapes): void {
    if (other !== this) this.followers.add(other);
  }

  /**
   * Infers a node again after an edit that kept the meaning of every value, and before it any new nodes that it reads
   * from. A value that became an initializer needs no update.
   */
  update(node: Node): void {
    for (const follower of this.followers) follower.update(node);
    const { engine, scope } = this;
    engine.restart();
    const seen = new Set([node]);
    const pending = [node];
    for (let next = pending.at(-1); next; next = pending.at(-1)) {
      const isNew = (value: Value): boolean =>
        !!value.producer && !seen.has(value.producer) && !scope.values.has(value);
      const producer = dependenciesOf(next).find(isNew)?.producer;
      if (producer) {
        seen.add(producer);
        pending.push(producer);
      } else {
        engine.inferNode(scope, next);
        pending.pop();
      }
    }
  }
}

export function inferShapes(model: Model, options: ShapeOptions = {}): Shapes {
  return new Shapes(model, options);
}
