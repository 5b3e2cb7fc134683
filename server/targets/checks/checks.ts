// The conditions that the vocabulary cannot express. Tables, and users' targets, name them by `check`.
import { controlFlowChecks } from "./control-flow";
import { resizeChecks } from "./resize";
import { shapeChecks } from "./shapes";
import { valueChecks } from "./values";

export const checks = { ...controlFlowChecks, ...resizeChecks, ...shapeChecks, ...valueChecks };

export type CheckName = keyof typeof checks;

export const checkNames = Object.keys(checks).filter((name): name is CheckName => Object.hasOwn(checks, name));
