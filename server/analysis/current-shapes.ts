import type { Model } from "../ir/model";
import type { Settings } from "../messages";
import { inferShapes, type Shapes } from "./shapes";

const known = new WeakMap<Model, { revision: number; byDims: Map<string, Shapes> }>();

/**
 * The model's shapes, inferred once for each revision however many passes and features ask.
 * Sizes from `dims` are only supposed, so nothing that judges or rewrites the model may pass them.
 */
export function currentShapes(model: Model, dims: Settings["dims"] = {}): Shapes {
  let entry = known.get(model);
  if (entry?.revision !== model.revision) known.set(model, (entry = { revision: model.revision, byDims: new Map() }));
  const key = JSON.stringify(dims);
  const shapes = entry.byDims.get(key) ?? inferShapes(model, { dims });
  entry.byDims.set(key, shapes);
  return shapes;
}
