import { required } from "../ir/errors";
import { listed, quoted } from "../ir/wording";
import { type OperatorSchema, parameterAt } from "../ops/schemas";
import type { Clause, FactName, Ports } from "./definition";
import { isRelative } from "./demands";
import { type Expectation, meets, type Scalar } from "./expectation";
import { attributeFacts, type Fact, nodeFacts, portFacts } from "./facts";
import { Unknown } from "./gaps";
import type { Operand } from "./operand";
import type { Breach, FaultLocation, Probe } from "./probe";

/** The breaches, which are none if the test passes; or `undefined` if the node has nothing that it applies to. */
export type Outcome = readonly Breach[] | undefined;

/** One fact of one clause. */
export interface Test {
  /** Identifies what the test looks at, whatever value it expects. */
  readonly id: string;
  readonly fact: FactName;
  readonly run: (probe: Probe) => Outcome;
  /** "input 1 (W) must be constant", or "input 1 (W) is constant". */
  readonly describe: (mood: "must" | "is", schema?: OperatorSchema) => string;
}

interface Observation {
  readonly at: FaultLocation;
  readonly seen: readonly Scalar[];
  readonly report: () => string;
}

export function factsFor({ input, output, attribute }: Clause): Readonly<Partial<Record<FactName, unknown>>> {
  if (attribute !== undefined) return attributeFacts;
  return input === undefined && output === undefined ? nodeFacts : portFacts;
}

export function testsOf(clause: Clause): Test[] {
  const facts = factsFor(clause);
  const isFact = (key: string): key is FactName => Object.hasOwn(facts, key);
  return Object.keys(clause)
    .filter(isFact)
    .map((name) => testOf(clause, name, required(clause[name], name)));
}

function testOf(clause: Clause, name: FactName, expected: Expectation): Test {
  const { attribute } = clause;
  const test = <Source>(
    fact: Fact<Source> | undefined,
    subject: (schema?: OperatorSchema) => string,
    look: (probe: Probe, fact: Fact<Source>) => Outcome,
  ): Test => {
    const known = required(fact, name);
    return {
      id: idOf(clause, name),
      fact: name,
      run: (probe) => look(probe, known),
      describe: (mood, schema) => {
        const demand = known.demand(expected, clause);
        const isPlural = [clause.input ?? [], clause.output ?? []].flat().length > 1;
        return `${subject(schema)} ${mood === "must" ? `must ${demand}` : stated(demand, isPlural)}`;
      },
    };
  };
  const lookAt = <Source>(fact: Fact<Source>, source: Source, at: FaultLocation): Observation[] => {
    const seen = fact.read(source, clause);
    return seen?.length ? [{ at, seen, report: () => fact.report(source, seen) }] : [];
  };

  if (attribute !== undefined) {
    return test(
      attributeFacts[name],
      () => `attribute ${quoted(attribute)}`,
      (probe, fact) => compare(lookAt(fact, { probe, name: attribute }, attribute), expected),
    );
  }
  if (factsFor(clause) === nodeFacts) {
    return test(
      nodeFacts[name],
      () => "the node",
      (probe, fact) => compare(lookAt(fact, probe, undefined), expected),
    );
  }
  const [inputsOf, outputsOf] = [selector(clause.input), selector(clause.output)];
  return test(
    portFacts[name],
    (schema) => describePorts(clause, schema),
    (probe, fact) => {
      const ports = [...inputsOf(probe.inputs), ...outputsOf(probe.outputs)];
      const observations: Observation[] = [];
      let unknown: Unknown | undefined;
      for (const port of ports) {
        try {
          if (port) observations.push(...lookAt(fact, port, port));
          else if (name === "present")
            observations.push({ at: undefined, seen: [false], report: () => "It is absent" });
        } catch (error) {
          if (!(error instanceof Unknown)) throw error;
          unknown ??= error;
        }
      }
      // A breach at one input or output is reported even if the fact is unknown for another.
      const outcome = compare(observations, expected);
      if (unknown && !outcome?.length) throw unknown;
      return outcome;
    },
  );
}

/** `input-1-2-constant`, `mode-value` or `opset`. */
function idOf({ input, output, attribute, axis }: Clause, name: FactName): string {
  const numbered = Object.entries({ input, output, axis }).flatMap(([word, at]) =>
    at === undefined ? [] : [word, at],
  );
  return [attribute ?? [], ...numbered, name].flat().join("-");
}

function selector(ports: Ports | undefined): (operands: Probe["inputs"]) => (Operand | undefined)[] {
  if (ports === "all") return (operands) => operands.filter(Boolean);
  const indices = [ports ?? []].flat();
  return (operands) => indices.map((index) => operands[index]);
}

function compare(observations: readonly Observation[], expected: Expectation): Outcome {
  const [first] = observations;
  const reference = first?.seen[0];
  if (!first || reference === undefined) return undefined;
  return observations
    .filter(({ seen }) => !seen.every((item) => meets(expected, item, reference)))
    .map(({ at, report }) => ({
      at,
      actual: isRelative(expected) && at !== first.at ? `${first.report()}, but ${report()}` : report(),
    }));
}

/** "be constant" as a statement: "is constant" or "are constant". */
function stated(demand: string, isPlural: boolean): string {
  return isPlural ? demand.replace(/^be\b/, "are") : demand.replace(/^be\b/, "is").replace(/^have\b/, "has");
}

function describePorts(clause: Clause, schema: OperatorSchema | undefined): string {
  const sides = (["input", "output"] as const).flatMap((side) => {
    const ports = clause[side];
    if (ports === "all") return [`every ${side}`];
    return [ports ?? []].flat().map((index) => {
      const parameter = schema && parameterAt(schema[`${side}s`], index);
      return `${side} ${index}${parameter ? ` (${parameter.name})` : ""}`;
    });
  });
  return listed(sides, Infinity);
}
