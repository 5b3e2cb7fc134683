import { attribute } from "../../../ir/attribute";
import { Tensor } from "../../../ir/tensor";
import { int64s } from "../../../rewrite/term";
import { block, type Move, type Revision } from "../move";
import { newChoices, spread } from "./shapes";

const COORDINATES = "coordinate_transformation_mode";
const [ROI, SCALES, SIZES] = [1, 2, 3];

const floats = (values: readonly number[]): Tensor => Tensor.of("float", [values.length], Float32Array.from(values));
const isEmpty = (move: Move, index: number): boolean => move.context.shape(move.node.inputs[index])?.[0] === 0;

const upsampleInput: Revision = {
  up(move) {
    const scales = move.attribute("scales");
    move.inputs[1] = scales?.kind === "floats" ? floats([...scales.value]) : block("It has no `scales`.");
    move.drop("scales");
  },
};

/** Opset 10 leaves the sampling open. This is how runtimes read it. */
const resizeCoordinates: Revision = {
  up(move) {
    const isNearest = (move.string("mode") ?? "nearest") === "nearest";
    const onlyGrows =
      move.node.is("Upsample") || move.context.numbers(move.node.inputs[1])?.every((scale) => scale >= 1);
    if (isNearest && !onlyGrows)
      block("It may shrink an axis, and opset 10 does not say which neighbour is nearest then.");
    move.inputs.splice(ROI, 0, floats([]));
    move.set(attribute.string(COORDINATES, "asymmetric"));
    if (isNearest) move.set(attribute.string("nearest_mode", "floor"));
  },
};

/** Before opset 13, an unused `roi` or `scales` is an empty tensor. */
const resizeOptionalInputs: Revision = {
  up(move) {
    if (move.string(COORDINATES) === "tf_half_pixel_for_nn") block("Opset 13 dropped `tf_half_pixel_for_nn`.");
    if (move.inputs[SIZES] && isEmpty(move, SCALES)) move.inputs[SCALES] = undefined;
    if (move.inputs[ROI] instanceof Tensor) move.inputs[ROI] = undefined;
  },
  down(move) {
    for (const index of [ROI, SCALES]) move.inputs[index] ??= floats([]);
  },
};

const resizeAxes: Revision = {
  down(move) {
    const axes = move.ints("axes");
    if (!axes) return;
    if (move.string(COORDINATES) === "tf_crop_and_resize") block("It crops only some of its axes.");
    move.drop("axes");
    move.inputs[ROI] = undefined;
    const scales = move.constantInput(SCALES, "scales");
    const sizeOf = (axis: number): number => {
      const size = move.context.shape(move.node.inputs[0])?.[axis];
      return typeof size === "number" ? size : block("It leaves an axis of dynamic size out of its `axes`.");
    };
    if (scales?.length) move.inputs[SCALES] = floats(spread(move, axes, scales, () => 1));
    else move.inputs[SIZES] = int64s(spread(move, axes, move.constantInput(SIZES, "sizes") ?? [], sizeOf));
  },
};

/** The new default shifts by half a pixel, which the older form never does. */
const roiAlign: Revision = {
  up: (move) => move.set(attribute.string(COORDINATES, "output_half_pixel")),
  down(move) {
    if (move.string(COORDINATES) !== "output_half_pixel") block("It shifts by half a pixel, which came with opset 16.");
    move.drop(COORDINATES);
  },
};

const gridSample: Revision = {
  up(move) {
    const mode = move.string("mode");
    if (mode?.startsWith("bi")) move.set(attribute.string("mode", mode.slice("bi".length)));
  },
  down(move) {
    if (move.rank() !== 4) block("It samples something other than images, which came with opset 20.");
    const mode = move.string("mode");
    if (mode === "linear" || mode === "cubic") move.set(attribute.string("mode", `bi${mode}`));
  },
};

export const samplingRevisions: Record<string, Revision> = {
  "GridSample-20": gridSample,
  "Resize-11": resizeCoordinates,
  "Resize-13": resizeOptionalInputs,
  "Resize-18": resizeAxes,
  "Resize-19": newChoices(COORDINATES, "half_pixel_symmetric"),
  "RoiAlign-16": roiAlign,
  "Upsample-9": upsampleInput,
  "Upsample-10": {},
};
