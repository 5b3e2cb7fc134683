// Which values of the first model feed which inputs of the second, and whether they fit.
import { didYouMean, nearest } from "../../analysis/validity/spelling";
import { UserError } from "../../ir/errors";
import type { Model } from "../../ir/model";
import type { ValueType } from "../../ir/type";
import type { Declaration, Value } from "../../ir/value";
import { valuesDefinedIn } from "../../ir/walk";
import { listed, quoted } from "../../ir/wording";
import { dimsIn } from "../../rewrite/interface/dims";
import { portNamed } from "../../rewrite/interface/port-edits";
import { portTypeOf } from "../../rewrite/interface/port-type";
import { inputsOf, isFixed, typeText } from "../../runtime/inputs";

const MAX_PORTS_SHOWN = 6;

export interface Connection {
  /** In the first model. */
  readonly from: Value;
  readonly type: ValueType;
  /** An input of the second. */
  readonly to: Declaration;
}

/** Why a value of the type `given` cannot feed the input, if it cannot. */
function misfit(given: ValueType, { type: wanted }: Declaration): string | undefined {
  if (!wanted) return undefined;
  if (typeText(given, false) !== typeText(wanted, false)) return "Change the element type of one of them first.";
  const isRanked = (type: ValueType): boolean => "shape" in type && type.shape !== undefined;
  const [from, to] = [dimsIn(given), dimsIn(wanted)];
  const differs =
    from.length !== to.length || from.some((size, axis) => isFixed(size) && isFixed(to[axis]) && size !== to[axis]);
  return isRanked(given) && isRanked(wanted) && differs ? "Their shapes differ." : undefined;
}

export function connectionsBetween(first: Model, second: Model, named: Readonly<Record<string, string>>): Connection[] {
  const inputs = inputsOf(second);
  const link = (from: Value, to: Declaration): Connection => {
    const declared = from.declarations.find(({ role }) => role !== "info")?.type;
    return { from, type: declared && dimsIn(declared).length > 0 ? declared : portTypeOf(from, first), to };
  };
  const values = new Map(valuesDefinedIn(first.graph).map((value) => [value.name, value]));
  const given = Object.entries(named).map(([name, input]) => {
    const from = values.get(name);
    if (from) return link(from, portNamed(input, inputs, "input", "The second model"));
    const outputs = first.graph.outputs.map(({ value }) => value.name);
    const hint =
      didYouMean(nearest(name, outputs, String)) || ` Its outputs are ${listed(outputs.map(quoted), MAX_PORTS_SHOWN)}.`;
    throw new UserError(`The first model has no value ${quoted(name)}.${hint}`);
  });
  const connections = given.length > 0 ? given : evidentConnections(first, inputs, link);
  for (const [index, { from, type, to }] of connections.entries()) {
    const [source, target] = [quoted(from.name), quoted(to.value.name)];
    const reason = misfit(type, to);
    if (reason)
      throw new UserError(
        `${source} is ${typeText(type)}, and cannot feed ${target}, which is ${typeText(to.type)}. ${reason}`,
      );
    const earlier = connections.slice(0, index).find((other) => other.to === to);
    if (earlier) throw new UserError(`${target} cannot be fed by both ${quoted(earlier.from.name)} and ${source}.`);
  }

  // An input that both models take under one name and type, such as a mask, is asked for once.
  const own = new Map(inputsOf(first).map(({ value }) => [value.name, value]));
  const shared = inputs.flatMap((to) => {
    const from = own.get(to.value.name);
    if (!from || from.initializer || to.value.initializer || connections.some((other) => other.to === to)) return [];
    const connection = link(from, to);
    return misfit(connection.type, to) === undefined ? connection : [];
  });
  return [...connections, ...shared];
}

function evidentConnections(
  first: Model,
  inputs: readonly Declaration[],
  link: (from: Value, to: Declaration) => Connection,
): Connection[] {
  const { outputs } = first.graph;
  const required = inputs.filter(({ value }) => !value.initializer);
  const all = outputs.flatMap(({ value }) => required.map((to) => link(value, to)));
  const namesakes = all.filter(({ from, to }) => from.name === to.value.name);
  if (namesakes.length > 0) return namesakes;
  const fitting = all.length === 1 ? all : all.filter(({ type, to }) => misfit(type, to) === undefined);
  if (fitting.length === 1) return fitting;
  const namesOf = (ports: readonly Declaration[]): string =>
    listed(
      ports.map(({ value }) => quoted(value.name)),
      MAX_PORTS_SHOWN,
    ) || "nothing";
  throw new UserError(
    `Say which output feeds which input, as OUTPUT=INPUT. The first model gives ${namesOf(outputs)}, and the second takes ${namesOf(required)}.`,
  );
}
