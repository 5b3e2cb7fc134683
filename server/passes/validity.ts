import { currentShapes } from "../analysis/current-shapes";
import { applyValidityFix, checkValidity } from "../analysis/validity";
import { validityCodes } from "../analysis/validity/codes";
import type { Pass } from "./pass";

/** Faults and their quick fixes, in the shape of a pass so that front ends treat all findings alike. */
export const validity: Pass = {
  codes: validityCodes,
  title: "Fix the model's faults",
  inspect: (model) => checkValidity(model, currentShapes(model)),
  apply: (editor, selection) => applyValidityFix(editor, selection, currentShapes(editor.model)),
};
