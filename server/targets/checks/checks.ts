// The conditions that the vocabulary cannot express. Tables, and users' targets, name them by `check`.
import { attentionChecks } from "./attention";
import { controlFlowChecks } from "./control-flow";
import { neighbourChecks } from "./neighbours";
import { quantizedChecks } from "./quantized";
import { resizeChecks } from "./resize";
import { shapeChecks } from "./shapes";
import { valueChecks } from "./values";

export const checks = {
  ...attentionChecks,
  ...controlFlowChecks,
  ...neighbourChecks,
  ...quantizedChecks,
  ...resizeChecks,
  ...shapeChecks,
  ...valueChecks,
};

export type CheckName = keyof typeof checks;

export const checkNames = Object.keys(checks).filter((name): name is CheckName => Object.hasOwn(checks, name));
