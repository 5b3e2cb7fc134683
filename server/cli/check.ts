import { loadModelFile } from "../formats/load";
import { codeTables } from "../ide/codes";
import { severities, type Severity } from "../ir/finding";
import { inspectModel } from "../passes/run";
import { validity } from "../passes/validity";
import { asSarif, asText, reportFindings } from "./check-report";
import { ExitStatus, printJson, printResult } from "./outcome";
import { settingsOf, type SettingsOptions } from "./settings";
import { tuneForShortRun } from "./short-run";

export interface CheckOptions extends SettingsOptions {
  readonly format: "text" | "json" | "sarif";
  readonly failOn: Severity;
}

export function check(paths: readonly string[], options: CheckOptions, version: string): number {
  tuneForShortRun();
  const findings = paths.flatMap((path) => {
    const settings = settingsOf(options, path);
    const loaded = loadModelFile(path, Infinity);
    return reportFindings(path, loaded, [
      ...validity.inspect(loaded.model, settings),
      ...inspectModel(loaded.model, settings),
    ]);
  });

  if (options.format === "json") printJson({ findings });
  else if (options.format === "text") printResult(asText(findings));
  else {
    const entries = codeTables.flatMap((table) => Object.entries(table.entries));
    printJson(asSarif(findings, new Map(entries.map(([code, { summary }]) => [code, summary])), version));
  }
  const fails = findings.some(({ severity }) => severities.indexOf(severity) <= severities.indexOf(options.failOn));
  return fails ? ExitStatus.found : ExitStatus.done;
}
