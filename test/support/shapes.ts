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
