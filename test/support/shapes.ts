import { expect } from "vitest";
import { formatDim, formatInferred, inferShapes, type ShapeOptions } from "../../server/analysis/shapes";
import { allGraphs, valuesDefinedIn } from "../../server/ir/walk";
import { parse } from "./models";

/** Infers a model given as text, and looks its values up by name. */
export function inferText(text: string, options?: ShapeOptions) {
  const model = parse(text);
  const shapes = inferShapes(model, options);
  const value = (name: string) =>
    allGraphs(model)
      .flatMap(valuesDefinedIn)
      .find((each) => each.name === name) ?? expect.unreachable(`There is no ${name}.`);
  return {
    model,
    shapes,
    value,
    type: (name: string) => formatInferred(shapes.typeOf(value(name))),
    contents: (name: string) => shapes.contentsOf(value(name))?.map(formatDim).join(),
  };
}

/** Integers from `low` to `high`, the same on every run. */
export function seededIntegers(seed: number) {
  let state = seed;
  return (low: number, high: number) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return low + Math.floor((state / 2 ** 32) * (high - low + 1));
  };
}
