// Checks a rule at one place, by running the nodes that it takes and those that it puts there as two small models.
import { createHash } from "node:crypto";
import { functionsReachedFrom } from "../../analysis/calls";
import { shapesAtDefaultSizes } from "../../analysis/default-sizes";
import { declarableType, type Shapes } from "../../analysis/shapes";
import { SMALL_TENSOR_BYTES } from "../../formats/binary/read-tensor";
import { callKey } from "../../analysis/shapes/keys";
import { cloneFunction } from "../../ir/clone";
import { Editor } from "../../ir/editor";
import { required } from "../../ir/errors";
import type { Model } from "../../ir/model";
import { type Node, operatorName } from "../../ir/node";
import { Numbering } from "../../ir/numbering";
import { Tensor } from "../../ir/tensor";
import { isCompleteType, type ValueType } from "../../ir/type";
import { Value } from "../../ir/value";
import { quoted } from "../../ir/wording";
import { emptyModelLike } from "../../measure/values/part-model";
import { verify } from "../../measure/verify/verify";
import type { Context } from "../../rewrite/context";
import { isUnknownToRuntime } from "../../rewrite/missing-kernels";
import { isNewOutput, nameOfNew, type NewNode, partsOf, type Term } from "../../rewrite/term";
import type { Runtime } from "../../runtime/runtime";
import { outputSlotsOf, type Site } from "./rewriter";

export interface Trial {
  /** Equal for the places that would run alike. */
  readonly key: string;
  /** The two models, or a clause that says why they cannot be run. */
  readonly sides: readonly [pattern: Model, replacement: Model] | string;
}

export interface Outcome {
  readonly verdict: "same" | "different" | "unchecked";
  /** A sentence, unless the two sides agree. */
  readonly reason: string;
}

/** A size of 1 broadcasts, and so hides mistakes. */
const aboveOne = (size: number): number | undefined => (size === 1 ? 2 : undefined);
/** A typical length only makes each run slower. Any other size is a sum of others, and follows them. */
const shortened = (size: number): number | undefined =>
  size >= 128 && size % 16 === 0 ? (3 * size) / 16 : aboveOne(size);

/** The shapes to run at: the first choice of the open sizes that the model takes. */
export function shapesForTrials(model: Model): Shapes {
  const usual = shapesAtDefaultSizes(model, {});
  for (const choose of [shortened, aboveOne]) {
    const sizes = Object.entries(usual.sizes).flatMap(([symbol, size]) => {
      const chosen = choose(size);
      return chosen === undefined ? [] : [[symbol, chosen] as const];
    });
    const { shapes } = sizes.length > 0 ? shapesAtDefaultSizes(model, Object.fromEntries(sizes)) : usual;
    if (shapes.failures().length <= usual.shapes.failures().length) return shapes;
  }
  return usual.shapes;
}

/** Makes the trials of one rule. */
export class Trials {
  private readonly weightIds = new Numbering();

  /** `sized` are the model's shapes before the rule has changed it. */
  constructor(private readonly sized: Shapes) {}

  at({ offer, context }: Site): Trial {
    const outputs = (offer.replaces ?? []).map((value) => ({ name: value.name, type: this.typeOf(value, context) }));
    const sides = [
      termsOf(offer.absorbs ?? [], offer.replaces ?? []),
      offer.results.filter((term) => term !== undefined),
    ];
    const parts = sides.map(partsOf);
    const sources = new Map<Value, Tensor | ValueType>();
    for (const value of parts[0]?.values ?? []) {
      sources.set(value, context.constant(value) ?? this.sized.constantOf(value) ?? this.typeOf(value, context));
    }
    const unable = (sides: string): Trial => ({ key: sides, sides });
    const nodes = parts.flatMap((each) => each.nodes);
    const foreign = nodes.find(
      (node) => isUnknownToRuntime(node) && !context.model.functionCalledBy({ ...node, overload: "" }),
    );
    if (foreign) return unable(`ONNX Runtime has no ${quoted(nameOfNew(foreign))} for the CPU.`);
    const untyped = [...sources].find(([, source]) => !(source instanceof Tensor) && !isCompleteType(source))?.[0];
    if (untyped) return unable(`The type of ${quoted(untyped.name)} is not known.`);

    const [pattern, replacement] = sides.map((terms) => modelOf(terms, sources, outputs, context));
    const models = [required(pattern, "the pattern"), required(replacement, "the replacement")] as const;
    return { key: this.keyOf(models), sides: models };
  }

  private typeOf(value: Value, { shapes }: Context): ValueType {
    const sized = declarableType(this.sized.typeOf(value));
    return isCompleteType(sized) ? sized : declarableType(shapes.typeOf(value));
  }

  /** A rule may hold for some weights and not for others, so places with different ones are both run. */
  private keyOf(models: readonly Model[]): string {
    const contentOf = (tensor: Tensor): unknown => {
      if (tensor.byteLength <= SMALL_TENSOR_BYTES) return createHash("sha256").update(tensor.bytes()).digest("base64");
      return this.weightIds.of(tensor.content);
    };
    const describe = ({ opsets, graph }: Model): unknown => {
      const numbers = new Numbering();
      const numberOf = (value: Value | undefined): number => numbers.of(value);
      return [
        opsets,
        graph.inputs.map(({ value, type }) => [numberOf(value), type]),
        Array.from(graph.initializers, (value) => [
          numberOf(value),
          value.tensor?.type,
          value.tensor && contentOf(value.tensor),
        ]),
        graph.nodes.map((node) => [
          operatorName(node),
          [...node.inputs, ...node.outputs].map(numberOf),
          callKey([], node.attributes),
        ]),
      ];
    };
    return JSON.stringify(models.map(describe));
  }
}

/** The terms that compute `outputs` as these nodes of the model do. */
function termsOf(nodes: readonly Node[], outputs: readonly Value[]): Term[] {
  const specs = new Map<Node | undefined, NewNode & { inputs: (Term | undefined)[] }>(
    nodes.map((node) => {
      const { opType, domain, attributes } = node;
      return [node, { opType, domain, attributes, inputs: [], ...outputSlotsOf(node) }];
    }),
  );
  const termOf = (value: Value): Term => {
    const node = specs.get(value.producer);
    return node ? { node, index: value.producer?.outputs.indexOf(value) ?? 0 } : value;
  };
  for (const node of nodes) specs.get(node)?.inputs.push(...node.inputs.map((input) => input && termOf(input)));
  return outputs.map(termOf);
}

function modelOf(
  results: readonly Term[],
  sources: ReadonlyMap<Value, Tensor | ValueType>,
  outputs: readonly { name: string; type: ValueType }[],
  context: Context,
): Model {
  const model = emptyModelLike(context.model);
  const { graph } = model;
  const editor = new Editor(
    model,
    outputs.map(({ name }) => name),
  );
  const { nodes, tensors } = partsOf(results);
  const values = new Map<Value | Tensor, Value>();
  for (const [key, source] of [...sources, ...Array.from(tensors, (tensor) => [tensor, tensor] as const)]) {
    const value = editor.newValue(graph, key instanceof Value ? key.name : "constant");
    if (source instanceof Tensor) editor.setInitializer(value, source);
    else editor.addDeclaration("input", graph, value, source);
    values.set(key, value);
  }
  const built = new Map<NewNode, Node>();
  const valueOf = (term: Term | undefined): Value | undefined =>
    term && (isNewOutput(term) ? built.get(term.node)?.outputs[term.index] : values.get(term));
  editor.setOpset(model, "", context.opset);
  for (const spec of nodes) {
    editor.setOpset(model, spec.domain, context.model.opset(spec.domain, context.graph) ?? spec.opset);
    const fresh = Array.from({ length: spec.outputCount }, (_, index) =>
      spec.omitted?.includes(index) ? undefined : editor.newValue(graph, spec.opType),
    );
    built.set(spec, editor.addNode({ ...spec, inputs: spec.inputs.map(valueOf), outputs: fresh }, { endOf: graph }));
  }
  outputs.forEach(({ name, type }, index) => {
    const output = new Value(name, graph);
    editor.addNode({ opType: "Identity", inputs: [valueOf(results[index])], outputs: [output] }, { endOf: graph });
    // Without a declared shape, a replacement of another shape runs, and the report has both shapes.
    editor.addDeclaration(
      "output",
      graph,
      output,
      !isCompleteType(type) ? undefined : "shape" in type ? { ...type, shape: undefined } : type,
    );
  });
  for (const fn of functionsReachedFrom(context.model, graph.nodes)) editor.addFunction(cloneFunction(fn));
  return model;
}

export async function runTrial({ sides }: Trial, minSqnr: number | undefined, runtime: Runtime): Promise<Outcome> {
  if (typeof sides === "string") return { verdict: "unchecked", reason: sides };
  const { verdict, reasons } = await verify(...sides, { runtime, minSqnr, skipOptimizedRun: true });
  const reason = (reasons[0] ?? "")
    .replace(/\b([Tt]he) original\b/g, "$1 pattern")
    .replace(/\b([Tt]he) result\b/g, "$1 replacement");
  return { verdict, reason };
}
