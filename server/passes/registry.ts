import { UserError } from "../ir/errors";
import { listed, quoted } from "../ir/wording";
import { fuseConstants } from "./fuse-constants";
import { inline } from "./inline";
import { mergeParams } from "./merge-params";
import { embedParams, splitParams } from "./merge-params/inverses";
import { partition } from "./partition";
import type { Pass } from "./pass";
import { simplify, simplifyRuleIds } from "./simplify";
import { specialize, specializeSparingly } from "./specialize";

export const passes: readonly Pass[] = [
  specialize,
  simplify,
  fuseConstants,
  partition,
  inline,
  mergeParams,
  embedParams,
  splitParams,
];

/** What `optimize` runs when no pass is named. */
export const defaultPipeline: readonly Pass[] = [specializeSparingly, simplify, fuseConstants];

/** What `Settings.skip` can name. */
export const ruleIds: readonly string[] = simplifyRuleIds;

export function passNamed(name: string): Pass {
  const pass = passes.find(({ codes }) => codes.source === name);
  if (pass) return pass;
  const names = passes.map(({ codes }) => quoted(codes.source));
  throw new UserError(`There is no pass ${quoted(name)}. The passes are ${listed(names, names.length)}.`);
}
