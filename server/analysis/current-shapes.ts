import type { Model } from "../ir/model";
import type { Settings } from "../messages";
import { inferShapes, type ShapeOptions, type Shapes } from "./shapes";

const known = new WeakMap<Model, { revision: number; byOptions: Map<string, Shapes> }>();

/**
 * The model's shapes, inferred once for each revision however many passes and features ask.
 * With `dims`, even empty ones, they rest on suppositions and are for showing: nothing that judges or rewrites the
 * model may pass them.
 */
export function currentShapes(model: Model, dims?: Settings["dims"]): Shapes {
  if (dims && Object.keys(dims).length > 0) return cached(model, { dims, assumeSmallSizes: true });
  const certain = cached(model, {});
  return dims && certain.hasSizesAsFloats ? cached(model, { assumeSmallSizes: true }) : certain;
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
