import { doubtOf } from "../analysis/shapes";
import { operatorName } from "../ir/node";
import type { Value } from "../ir/value";
import { quoted } from "../ir/wording";
import type { Frame } from "./frame";

/** Thrown when a condition asks for something that is not known. Its message says what, and why. */
export class Unknown extends Error {
  constructor(
    message: string,
    /** Equal for all that is unknown for one reason. */
    readonly key: string,
    readonly value?: Value,
  ) {
    // It may be thrown for every node and is always caught, so a stack trace would only cost time.
    const { stackTraceLimit } = Error;
    Error.stackTraceLimit = 0;
    super(message);
    Error.stackTraceLimit = stackTraceLimit;
  }
}

const origins = new WeakMap<Frame, Map<Value, Value>>();

function hasGap({ shapes }: Frame, value: Value): boolean {
  const type = shapes.typeOf(value);
  if (!("shape" in type)) return type.kind === "unspecified";
  return type.elementType === "undefined" || (type.shape?.some((dim) => doubtOf(dim) === "unknown") ?? true);
}

/** The first value upstream whose type or shape is not fully known. Each value is walked over once. */
export function originOfGap(frame: Frame, start: Value): Value {
  const known = origins.get(frame) ?? new Map<Value, Value>();
  origins.set(frame, known);
  const path = new Set<Value>();
  let value = start;
  while (!known.has(value) && !path.has(value)) {
    path.add(value);
    value = value.producer?.inputs.find((input) => input && hasGap(frame, input)) ?? value;
  }
  const passed = frame.resolve(value);
  const origin = known.get(value) ?? (passed.frame === frame ? value : originOfGap(passed.frame, passed.value));
  for (const visited of path) known.set(visited, origin);
  return origin;
}

function describeOrigin({ producer, name, isDefined }: Value): string {
  if (producer) return `it cannot be inferred past the ${quoted(operatorName(producer))} that computes ${quoted(name)}`;
  return isDefined ? `the input ${quoted(name)} has no full type and shape` : `nothing defines ${quoted(name)}`;
}

/** `what` is the thing that is missing, such as "rank". */
export function gapIn(frame: Frame, value: Value, what: string): Unknown {
  const origin = originOfGap(frame, value);
  const { producer, name } = origin;
  const key = producer ? `after:${operatorName(producer)}` : `input:${name}`;
  return new Unknown(
    `The ${what} of ${quoted(value.name)} is not known, because ${describeOrigin(origin)}.`,
    key,
    value,
  );
}
