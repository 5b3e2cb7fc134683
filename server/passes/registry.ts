import { noSuch } from "../analysis/validity/spelling";
import { UserError } from "../ir/errors";
import { compose } from "./compose";
import { fit } from "./fit";
import { float16 } from "./float16";
import { repairFloat16 } from "./float16/hazards";
import { fuseConstants } from "./fuse-constants";
import { fuseTransformer, fusionRuleIds } from "./fuse-transformer";
import { inline } from "./inline";
import { addHead } from "./interface/add-head";
import { layout, normalize, renamePorts, retype } from "./interface/conversions";
import { fixDim } from "./interface/fix-dim";
import { freeDim } from "./interface/free-dim";
import { dropOutputs, expose, freeze } from "./interface/ports";
import { legalize, legalizeRuleIds } from "./legalize";
import { mergeParams } from "./merge-params";
import { embedParams, splitParams } from "./merge-params/inverses";
import { RUNTIME_CHECKS, opset } from "./opset";
import type { Options } from "./options/option";
import { reportOptions } from "./options/report";
import { shared } from "./options/shared";
import { partition } from "./partition";
import type { Pass } from "./pass";
import { quantize } from "./quantize";
import { recompute, removeRecompute, reorder } from "./recompute";
import { rules } from "./rules";
import { simplify, simplifyRuleIds } from "./simplify";
import { specialize } from "./specialize";
import { stripMetadata } from "./strip-metadata";
import { validity } from "./validity";

/** The passes that their flags start run in this order, and menus list actions in it. */
export const passes: readonly Pass[] = [
  freeze,
  expose,
  dropOutputs,
  fixDim,
  freeDim,
  compose,
  addHead,
  normalize,
  layout,
  retype,
  renamePorts,
  rules,
  specialize,
  simplify,
  fuseConstants,
  fuseTransformer,
  legalize,
  opset,
  fit,
  float16,
  repairFloat16,
  quantize,
  partition,
  recompute,
  reorder,
  removeRecompute,
  inline,
  stripMetadata,
  mergeParams,
  embedParams,
  splitParams,
];

/** With the fixes for faults, which only a chosen finding starts, and which front ends inspect before all others. */
export const allPasses: readonly Pass[] = [validity, ...passes];

/** Passes that have an option of one name share its declaration, so one flag and one setting serve them all. */
export const allOptions: Options = passes.reduce<Options>((all, { options }) => ({ ...all, ...options }), shared);

/** What changes the findings. Each is a setting of the editor, and a flag of `check`. */
export const settingOptions: Options = Object.fromEntries(
  Object.entries({ ...allOptions, ...reportOptions }).filter(([, { setting }]) => setting),
);

/** What the option `skip` can name. */
export const ruleIds: readonly string[] = [...simplifyRuleIds, ...legalizeRuleIds, ...fusionRuleIds, RUNTIME_CHECKS];

export function passNamed(name: string, among = allPasses): Pass {
  const pass = among.find(({ id }) => id === name);
  if (pass) return pass;
  const ids = passes.map(({ id }) => id);
  throw new UserError(noSuch("pass", name, ids, 0));
}
