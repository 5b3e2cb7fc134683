// The conditions that the vocabulary cannot express. Tables, and users' targets, name them by `check`.
import type { Check } from "./check";
import { resizeChecks } from "./resize";

export const checks = { ...resizeChecks } satisfies Record<string, Check>;

export type CheckName = keyof typeof checks;
