// Keeps a rewrite from turning nodes that ONNX Runtime loads into one for which it has no kernel.
import { type ElementType, elementTypeOfCode } from "../ir/element-type";
import type { Node } from "../ir/node";
import { Tensor } from "../ir/tensor";
import type { Value } from "../ir/value";
import { listed, quoted } from "../ir/wording";
import { cpuKernels, hasKernel, type Runtime, runtimes, type TypeBinding } from "../ops/runtime-kernels";
import { hasSchema, type OperatorSchema, parameterAt, type ParameterSchema, schemaAt } from "../ops/schemas";
import type { Context } from "./context";
import { isNewOutput, nameOfNew, type NewNode, type Term } from "./term";

export type TypeOf = (value: Value) => ElementType | undefined;

/** The types that these arguments give to the type variables of `parameters`, added to `binding`. */
function bind<Argument>(
  binding: Map<string, ElementType>,
  parameters: readonly ParameterSchema[],
  given: readonly (Argument | undefined)[],
  typeOf: (argument: Argument) => ElementType | undefined,
): Map<string, ElementType> {
  given.forEach((argument, index) => {
    const variable = parameterAt(parameters, index)?.type;
    const type = argument && variable !== undefined && !binding.has(variable) ? typeOf(argument) : undefined;
    if (variable !== undefined && type) binding.set(variable, type);
  });
  return binding;
}

/** Whether the runtime loads a node of the model. One whose operator ONNX does not define is taken to load. */
export function loadsIn(runtime: Runtime, node: Node, { facts, model }: Context, typeOf: TypeOf): boolean {
  const schema = facts.schemaOf(node);
  if (schema?.domain !== "") return true;
  const binding = bind(bind(new Map(), schema.inputs, node.inputs, typeOf), schema.outputs, node.outputs, typeOf);
  return hasKernel(runtime, node.opType, model.opset("", node.graph) ?? 0, binding);
}

/** Outside the standard domain, the table of kernels names each type variable by the position of an input. */
const positionalParameter = (_: unknown, index: number): ParameterSchema => ({
  name: "",
  type: String(index),
  option: "single",
  allowedTypes: new Set(),
});

/** The type variables of each new node, from its inputs. `added` lists a node after those that it reads. */
function bindingsOf(added: readonly NewNode[], opset: number, typeOf: TypeOf): Map<NewNode, TypeBinding> {
  const bindings = new Map<NewNode, TypeBinding>();
  const schemaOf = ({ opType, domain }: NewNode): OperatorSchema | undefined =>
    domain === "" ? schemaAt(opType, "", opset) : undefined;
  const typeOfTerm = (term: Term): ElementType | undefined => {
    if (!isNewOutput(term)) return term instanceof Tensor ? term.elementType : typeOf(term);
    const output = parameterAt(schemaOf(term.node)?.outputs ?? [], term.index);
    const bound = output && bindings.get(term.node)?.get(output.type);
    if (bound || output?.allowedTypes.size !== 1) return bound;
    return (["bool", "int64"] as const).find((type) => output.allowedTypes.has(`tensor(${type})`));
  };
  for (const node of added) {
    const parameters = node.domain === "" ? (schemaOf(node)?.inputs ?? []) : node.inputs.map(positionalParameter);
    const binding = bind(new Map(), parameters, node.inputs, typeOfTerm);
    const to = nameOfNew(node) === "Cast" ? node.attributes.find(({ name }) => name === "to") : undefined;
    if (to?.kind === "int") binding.set("T2", elementTypeOfCode(Number(to.value)));
    bindings.set(node, binding);
  }
  return bindings;
}

/** Whether neither ONNX nor its runtime's CPU knows the operator, as with a vendor's. */
export function isUnknownToRuntime(node: NewNode): boolean {
  return !hasSchema(node.opType, node.domain) && cpuKernels.kernelsOf(nameOfNew(node)).length === 0;
}

/** Says which of the `added` nodes, at the context's opset, has no kernel in a runtime that loads the `removed` ones. */
export function missingKernel(
  removed: Iterable<Node>,
  added: readonly NewNode[],
  context: Context,
  typeOf: TypeOf = (value) => context.elementType(value),
): string | undefined {
  if (added.length === 0) return undefined;
  for (const [spec, binding] of bindingsOf(added, context.opset, typeOf)) {
    const [name, opset] = [nameOfNew(spec), context.opsetOf(spec.domain)];
    for (const runtime of runtimes) {
      if (hasKernel(runtime, name, opset, binding)) continue;
      if (![...removed].every((node) => loadsIn(runtime, node, context, typeOf))) continue;
      const hasOthers = hasKernel(runtime, name, opset, new Map());
      const types = hasOthers ? ` for ${listed([...new Set(binding.values())])}` : "";
      return `ONNX Runtime ${runtime.release} has no ${quoted(name)}${types} at opset ${opset}.`;
    }
  }
  return undefined;
}
