import { currentShapes } from "../../../server/analysis/current-shapes";
import { Editor } from "../../../server/ir/editor";
import { elementCountOf } from "../../../server/ir/element-type";
import type { Model } from "../../../server/ir/model";
import { convertToLevels } from "../../../server/passes/float16/levels";
import { Ranges } from "../../../server/passes/float16/ranges";
import { Signatures } from "../../../server/passes/float16/signatures";
import { unitsOf } from "../../../server/passes/float16/units";
import { seededRandom } from "../../../server/runtime/data";

/** Converts all that the graph alone allows, as the pass does if no sample speaks against it. Runs nothing. */
export function convertUnmeasured(editor: Editor, kept: readonly string[] = []) {
  const { model } = editor;
  const shapes = currentShapes(model);
  const signatures = new Signatures(model, shapes, "float16");
  const units = unitsOf({ signatures, sized: shapes, ranges: new Ranges(model), targets: [] }, false);
  const levels = new Map(
    units.map(({ nodes: [node], steps }) => {
      const step = kept.includes(node.label) ? steps.at(-1) : steps.find(({ objection }) => !objection);
      return [node, step?.level.id];
    }),
  );
  return convertToLevels(editor, { levels, isOnlyWeights: false, ports: new Set(), keep: [] });
}

export function inFloat16(model: Model) {
  convertUnmeasured(new Editor(model));
  return model;
}

/** An initializer's text, with seeded numbers between `offset - scale` and `offset + scale`. */
export function weights(name: string, dims: number[], scale = 0.25, offset = 0) {
  const random = seededRandom(name);
  const numbers = Array.from({ length: elementCountOf(dims) }, () =>
    (offset + scale * (2 * random() - 1)).toPrecision(4),
  );
  return `float[${dims.join()}] ${name} = {${numbers.join()}}`;
}
