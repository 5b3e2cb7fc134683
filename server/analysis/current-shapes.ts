import type { Model } from "../ir/model";
import { inferShapes, type ShapeOptions, type Shapes } from "./shapes";
import { hasOpenInputs } from "./shapes/declared";
import type { Sizes } from "./unnamed-dims";

const known = new WeakMap<Model, { revision: number; byOptions: Map<string, Shapes> }>();

/**
 * The model's shapes, inferred once for each revision however many passes and features ask.
 * Without `dims` they hold for every input on which the model runs. With `dims`, even empty ones, they are those for
 * typical inputs, which nothing that rewrites the model may rely on.
 */
export function currentShapes(model: Model, dims?: Sizes): Shapes {
  if (!dims) return cached(model, {});
  const isStatic = !hasOpenInputs(model) && !cached(model, {}).hasOpenSizes;
  return cached(model, isStatic ? {} : { dims, typical: true });
}

export function forgetShapes(model: Model): void {
  known.delete(model);
}

function cached(model: Model, options: ShapeOptions): Shapes {
  let entry = known.get(model);
  if (entry?.revision !== model.revision)
    known.set(model, (entry = { revision: model.revision, byOptions: new Map() }));
  const key = JSON.stringify(options);
  const shapes = entry.byOptions.get(key) ?? inferShapes(model, options);
  entry.byOptions.set(key, shapes);
  return shapes;
}
