import type { ShapeRule, ShapeRules } from "./call";

/** After a rate and a step come groups: parameters, gradients, and `states` more. All but the gradients come back. */
const optimizer =
  (states: number): ShapeRule =>
  (call) => {
    const count = (call.inputs.length - 2) / (2 + states);
    call.node.outputs.forEach((_, index) =>
      call.setType(index, call.input(2 + index + (index < count ? 0 : count)).type),
    );
  };

/** The domain `ai.onnx.preview.training`. */
export const trainingRules: ShapeRules = {
  Adagrad: optimizer(1),
  Adam: optimizer(2),
  Momentum: optimizer(1),
  Gradient: (call) => call.node.outputs.forEach((_, index) => call.setType(index, call.input(index).type)),
};
