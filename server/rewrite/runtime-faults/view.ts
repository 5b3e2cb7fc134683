import { Constants } from "../../analysis/constants";
import { Flow } from "../../analysis/flow";
import { literalOf } from "../../analysis/literals";
import type { Shape, Shapes } from "../../analysis/shapes";
import type { ElementType } from "../../ir/element-type";
import type { Model } from "../../ir/model";
import type { Node } from "../../ir/node";
import type { Tensor } from "../../ir/tensor";
import type { Value } from "../../ir/value";
import { Steps } from "../steps";

type Maybe = Value | undefined;

/** A value in a function that is called very often is followed into this many of the calls. */
const MAX_SOURCES = 256;

/** The model as ONNX Runtime's optimizer comes to see it: with calls inlined, without Identity, and with constants folded. */
export class RuntimeView {
  private readonly flow: Flow;
  private readonly literalCones: Constants;
  private knownSteps: Steps | undefined;

  /** Whether the runtime folds the sizes that we can is uncertain, and `foldsSizes` says what to suppose. */
  constructor(
    readonly model: Model,
    readonly shapes: Shapes,
    private readonly foldsSizes: boolean,
    private readonly isExact = false,
  ) {
    this.flow = new Flow(model);
    this.literalCones = new Constants(model, 0);
  }

  get steps(): Steps {
    return (this.knownSteps ??= new Steps(this.model, this.shapes));
  }

  /** Whether other last bits in the node's result would matter: before a step, or wherever every bit is to be kept. */
  mindsRounding({ outputs }: Node): boolean {
    return this.isExact || this.steps.after(outputs[0]) !== undefined;
  }

  /** Keeps `steps` true across a rewrite; see `Steps.update`. */
  update(value: Value, heir?: Value): void {
    this.knownSteps?.update(value, heir);
  }

  opsetOf({ graph }: Node): number {
    return this.model.opset("", graph) ?? 0;
  }

  shape(value: Maybe): Shape | undefined {
    return value && this.shapes.shapeOf(value);
  }

  elementType(value: Maybe): ElementType | undefined {
    return value && this.shapes.elementTypeOf(value);
  }

  /** The calls of these operators that compute the value. There can be several for the input of a function. */
  producers(value: Maybe, ...opTypes: readonly string[]): Node[] {
    return callsOf(opTypes, this.sources(value, true));
  }

  /** Like `producers`, for the fusions that the runtime makes only where nothing else needs the value. */
  soleProducers(value: Maybe, ...opTypes: readonly string[]): Node[] {
    const isPrivate = ({ uses, isOutput, graph }: Value): boolean =>
      uses.length <= 1 && !(isOutput && (graph === this.model.graph || graph.parent));
    return callsOf(opTypes, this.sources(value, true, isPrivate));
  }

  /** The constants that the value is, each in some call. */
  constants(value: Maybe): Tensor[] {
    return this.sources(value, true).flatMap((source) => {
      const literal = literalOf(this.model, source);
      const folded = !literal && source.producer && this.shapes.constantOf(source);
      return literal ?? (folded && (this.foldsSizes || this.literalCones.isConstant(source)) ? folded : []);
    });
  }

  /** The value, and those that it is another name for. */
  sources(value: Maybe, skipsIdentity: boolean, test: (value: Value) => boolean = () => true): Value[] {
    if (!value || !test(value)) return [];
    if (this.model.functionCount === 0 && value.producer?.opType !== "Identity") return [value];
    const found = new Set([value]);
    for (const next of found) {
      const { producer } = next;
      for (const source of skipsIdentity && producer?.is("Identity") ? producer.inputs : this.flow.acrossCalls(next)) {
        if (source && found.size < MAX_SOURCES && test(source)) found.add(source);
      }
    }
    return [...found];
  }
}

function callsOf(opTypes: readonly string[], values: readonly Value[]): Node[] {
  const nodes: Node[] = [];
  for (const { producer } of values) {
    if (producer && opTypes.includes(producer.opType) && producer.is(producer.opType)) nodes.push(producer);
  }
  return nodes;
}
