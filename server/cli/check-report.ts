import { isAbsolute, sep } from "node:path";
import { pathToFileURL } from "node:url";
import { type JsonFinding, jsonFinding, type ReportedFinding } from "../api/findings";
import { codeEntries } from "../ide/codes";
import type { Severity } from "../ir/finding";

/** A file that `check` could not read, or failed on. */
export interface UncheckedFile {
  readonly file: string;
  readonly message: string;
}

export function asJson(
  findings: readonly ReportedFinding[],
  unchecked: readonly UncheckedFile[],
): { findings: JsonFinding[]; unchecked: readonly UncheckedFile[] } {
  return { findings: findings.map(jsonFinding), unchecked };
}

const sarifLevels: Record<Severity, string> = { error: "error", warning: "warning", info: "note", hint: "note" };

/** SARIF 2.1.0, as code scanning services read it. */
export function asSarif(
  findings: readonly ReportedFinding[],
  unchecked: readonly UncheckedFile[],
  version: string,
): object {
  const rules = [...new Set(findings.map(({ code }) => code))].map((id) => ({
    id,
    shortDescription: { text: codeEntries.get(id)?.summary ?? id },
  }));
  const results = findings.map(({ file, code, severity, message, nodes, line, column }) => ({
    ruleId: code,
    level: sarifLevels[severity],
    message: sarifMessage(message),
    locations: [
      {
        physicalLocation: {
          artifactLocation: { uri: uriOf(file) },
          region: { startLine: line ?? 1, startColumn: column ?? 1 },
        },
        // Nodes may share a name, and the schema allows no entry twice.
        logicalLocations: [...new Set(nodes)].map((name) => ({ name })),
      },
    ],
  }));
  const toolExecutionNotifications = unchecked.map(({ file, message }) => ({
    level: "error",
    message: sarifMessage(message),
    locations: [{ physicalLocation: { artifactLocation: { uri: uriOf(file) } } }],
  }));
  const invocations = [{ executionSuccessful: unchecked.length === 0, toolExecutionNotifications }];
  return {
    $schema: "https://json.schemastore.org/sarif-2.1.0.json",
    version: "2.1.0",
    runs: [{ tool: { driver: { name: "Graphwright", version, rules } }, invocations, results }],
  };
}

/** Square brackets would start a link. */
function sarifMessage(message: string): object {
  return { text: message.replace(/[[\]]/g, "\\$&") };
}

function uriOf(file: string): string {
  if (isAbsolute(file)) return pathToFileURL(file).href;
  // Windows takes both kinds of slash.
  return file.replaceAll(sep, "/").split("/").map(encodeURIComponent).join("/");
}
