import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Diagnostic } from "vscode-languageserver/node";

/** The manual is installed beside the folder of the bundles, so the link needs no network. */
const CODES_PAGE = pathToFileURL(join(__dirname, "../docs/reference/codes.md")).href;

/** Links the diagnostic's code to its entry in the manual. */
export function withCodeLink(diagnostic: Diagnostic): Diagnostic {
  return { ...diagnostic, codeDescription: { href: `${CODES_PAGE}#${String(diagnostic.code)}` } };
}
