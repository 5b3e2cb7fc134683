// Turns a generated table of kernels into a target's operators. A provider takes a node if a kernel matches its
// operator, opset and types.
import { type KnownElementType, knownElementTypes } from "../../ir/element-type";
import { groupsOf } from "../../ir/group-by";
import type { Kernel, KernelTable } from "../../ops/kernel-table";
import { type OperatorSchema, type ParameterSchema, schemaAt } from "../../ops/schemas";
import type { Clause, Condition, Operators, Ports } from "../definition";
import { splitOperatorName } from "../target";

/** `more` has the conditions that the registry does not hold, for some of the operators. */
export function operatorsOf(
  table: KernelTable,
  more: Readonly<Record<string, readonly Condition[]>> = {},
  release = 0,
): Operators {
  const entries = table.operators.map((name) => {
    const kernels = (): Condition[] =>
      conditionsOf(
        name,
        table.kernelsOf(name).filter((kernel) => kernel.release === release),
      );
    return [name, { kernels, conditions: more[name] }] as const;
  });
  return Object.fromEntries(entries);
}

function conditionsOf(name: string, kernels: readonly Kernel[]): Condition[] {
  const { opType, domain } = splitOperatorName(name);
  const runs = groupsOf(kernels, ({ firstOpset }) => firstOpset);
  const types = runs.flatMap((run, index) => {
    const { firstOpset: min, lastOpset: max } = run[0];
    const conditions = typeConditions(run, schemaAt(opType, domain, max));
    // Beyond the last run its types still count, since moving to an older opset would not cure them.
    const opset = { ...(index > 0 && { min }), ...(index < runs.length - 1 && { max }) };
    const within = runs.length > 1 ? [{ opset }] : [];
    return conditions.map((each) => ({ ...each, when: [...within, ...(each.when ?? [])] }));
  });
  return [...opsetConditions(kernels), ...types];
}

function opsetConditions(kernels: readonly Kernel[]): Condition[] {
  const min = Math.min(...kernels.map(({ firstOpset }) => firstOpset));
  const max = Math.max(...kernels.map(({ lastOpset }) => lastOpset));
  const gaps = Array.from({ length: max - min }, (_, index) => min + index).filter(
    (opset) => !kernels.some(({ firstOpset, lastOpset }) => firstOpset <= opset && opset <= lastOpset),
  );
  return [{ opset: { min, max } }, ...(gaps.length > 0 ? [{ opset: { not: gaps } }] : [])];
}

/** A type variable, and the types that it may have so far. */
interface Variable {
  readonly name: string;
  readonly ports: Clause;
  readonly type: readonly KnownElementType[];
}

/** For the kernels of one run of opsets. */
function typeConditions(kernels: readonly Kernel[], schema: OperatorSchema | undefined): Condition[] {
  const variables = [...new Set(kernels.flatMap(({ types }) => [...types.keys()]))].flatMap((name) => {
    const [ports, type] = [portsOf(name, schema), typesOf(name, kernels)];
    return ports && type.length > 0 ? [{ name, ports, type }] : [];
  });
  return [...variables.flatMap((each) => overallCondition(each, schema)), ...combinations(kernels, variables, [])];
}

/** A table says nothing of sequences and optionals, so a variable that may be one names the tensors that are refused. */
function overallCondition({ name, ports, type }: Variable, schema: OperatorSchema | undefined): Condition[] {
  const parameter = schema && [...schema.inputs, ...schema.outputs].find((each) => each.type === name);
  const allowed = [...(parameter?.allowedTypes ?? [])];
  if (allowed.every((each) => each.startsWith("tensor("))) return [{ ...ports, type }];
  const not = knownElementTypes.filter((each) => allowed.includes(`tensor(${each})`) && !type.includes(each));
  return not.length > 0 ? [{ ...ports, type: { not } }] : [];
}

/** Where only some combinations of types have a kernel, each variable's type narrows those of the later ones. */
function combinations(kernels: readonly Kernel[], [first, ...others]: Variable[], premises: Clause[]): Condition[] {
  if (!first || kernels.length < 2) return [];
  const takes = (given: KnownElementType) => (kernel: Kernel) => kernel.types.get(first.name)?.has(given);
  return groupsOf(first.type, (given) => kernels.map(takes(given)).join()).flatMap((given) => {
    const matching = kernels.filter(takes(given[0]));
    const when = [...premises, { ...first.ports, type: given }];
    const narrowed = others.map((other) => ({ ...other, type: typesOf(other.name, matching) }));
    const changed = narrowed.filter(({ type }, index) => type.length !== others[index]?.type.length);
    return [...changed.map(({ ports, type }) => ({ ...ports, type, when })), ...combinations(matching, narrowed, when)];
  });
}

/** It is empty where a kernel sets no limit, and for a variable that stands for sequences or maps alone. */
function typesOf(variable: string, kernels: readonly Kernel[]): KnownElementType[] {
  const lists = kernels.map(({ types }) => types.get(variable));
  return lists.includes(undefined) ? [] : knownElementTypes.filter((type) => lists.some((list) => list?.has(type)));
}

/** The inputs that have the type variable, or else the outputs. */
function portsOf(variable: string, schema: OperatorSchema | undefined): Clause | undefined {
  if (/^\d+$/.test(variable)) return { input: Number(variable) };
  const among = (parameters: readonly ParameterSchema[] = []): Ports | undefined => {
    const positions = parameters.flatMap(({ type }, position) => (type === variable ? [position] : []));
    if (positions.length === 0) return undefined;
    return parameters.length === 1 && parameters[0]?.option === "variadic" ? "all" : positions;
  };
  const [input, output] = [among(schema?.inputs), among(schema?.outputs)];
  if (input !== undefined) return { input };
  return output === undefined ? undefined : { output };
}
