import type { Model } from "../ir/model";
import { inferShapes, type ShapeOptions, type Shapes } from "./shapes";
import { hasOpenInputs } from "./shapes/declared";
import type { Sizes } from "./unnamed-dims";

/**
 * One revision of a model. It is let go when a later one is first asked for, and so is each analysis that a `WeakMap`
 * keeps under it or under its shapes.
 */
export interface Revision {
  readonly number: number;
  readonly shapesByOptions: Map<string, Shapes>;
}

const revisions = new WeakMap<Model, Revision>();

export function currentRevision(model: Model): Revision {
  let revision = revisions.get(model);
  if (revision?.number !== model.revision)
    revisions.set(model, (revision = { number: model.revision, shapesByOptions: new Map() }));
  return revision;
}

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

/** Lets go of the model's shapes, and of all else that is kept for its revision. */
export function forgetAnalyses(model: Model): void {
  revisions.delete(model);
}

function cached(model: Model, options: ShapeOptions): Shapes {
  const [{ shapesByOptions }, key] = [currentRevision(model), JSON.stringify(options)];
  const shapes = shapesByOptions.get(key) ?? inferShapes(model, options);
  shapesByOptions.set(key, shapes);
  return shapes;
}
