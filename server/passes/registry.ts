import { UserError } from "../ir/errors";
import { listed, quoted } from "../ir/wording";
import { fuseConstants } from "./fuse-constants";
import type { Pass } from "./pass";

export const passes: readonly Pass[] = [fuseConstants];

/** What `optimize` runs when no pass is named. */
export const defaultPipeline: readonly Pass[] = [fuseConstants];

export function passNamed(name: string): Pass {
  const pass = passes.find(({ codes }) => codes.source === name);
  if (pass) return pass;
  const names = passes.map(({ codes }) => quoted(codes.source));
  throw new UserError(`There is no pass ${quoted(name)}. The passes are ${listed(names, names.length)}.`);
}
