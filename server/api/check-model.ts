// What `check` finds in one model, for the command line and for scripts.
import { currentShapes } from "../analysis/current-shapes";
import { checkValidity } from "../analysis/validity";
import { didYouMean, nearest } from "../analysis/validity/spelling";
import { checkStructure } from "../analysis/validity/structure";
import type { ModelFile } from "../formats/load";
import { codeEntries } from "../ide/codes";
import { matchesPattern, withoutIgnored } from "../ide/ignore-list";
import { checkPartitionLimit } from "../ide/partition-limit";
import { UserError } from "../ir/errors";
import { bySeverity, type Finding } from "../ir/finding";
import type { Model } from "../ir/model";
import { allGraphs, valuesDefinedIn } from "../ir/walk";
import { quoted } from "../ir/wording";
import { inspectModel, type RunSettings } from "../passes/run";
import { type ReportedFinding, reportFindings } from "./findings";
import { withDisjointGains } from "./savings";

export interface CheckedModel {
  /** The gravest first. */
  readonly findings: readonly ReportedFinding[];
  /** With those that are ignored. */
  readonly faults: readonly Finding[];
  readonly ignored: number;
}

/** `flagsOf` gives the flags with which `optimize` follows a finding's advice. `measured` rest on runs. */
export function checkModel(
  file: string,
  loaded: Pick<ModelFile, "model" | "parsed">,
  settingsByTarget: readonly RunSettings[],
  flagsOf?: (finding: Finding, settings: RunSettings) => string[] | undefined,
  measured: readonly Finding[] = [],
): CheckedModel {
  const { model } = loaded;
  const faults = checkValidity(model, currentShapes(model));
  const isSound = checkStructure(model).length === 0;
  const findings: ReportedFinding[] = [];
  const ignored = new Set<string>();
  for (const settings of settingsByTarget) {
    const found = [
      ...faults,
      ...measured,
      ...(isSound ? checkPartitionLimit(model, settings) : []),
      ...inspectModel(model, settings),
    ];
    const kept = found.flatMap((finding) => {
      const rest = withoutIgnored(finding, settings.ignore);
      if (!rest) ignored.add(`${finding.key} ${finding.message}`);
      return rest ? { ...rest, flags: flagsOf?.(rest, settings) } : [];
    });
    // A finding that does not depend on the target comes up for each of them, and is reported once.
    const earlier = new Set(findings.map(identityOf));
    for (const finding of reportFindings(file, loaded, withDisjointGains(kept), settings.target)) {
      if (earlier.size === 0 || !earlier.has(identityOf(finding))) findings.push(finding);
    }
  }
  return { findings: findings.sort(bySeverity), faults, ignored: ignored.size };
}

function identityOf({ code, headline, nodes, values, line, column }: ReportedFinding): string {
  return JSON.stringify([code, headline, nodes, values, line, column]);
}

/** The entries of the option `ignore` that are no code, and that name nothing in the models so far. */
export class IgnoreEntries {
  private readonly unmatched: Set<string>;

  constructor(entries: readonly string[] = []) {
    this.unmatched = new Set(entries.filter((entry) => !codeEntries.has(entry)));
  }

  lookIn(model: Model): void {
    for (const entry of this.unmatched) if (namesSomethingIn(model, entry)) this.unmatched.delete(entry);
  }

  /** A misspelt code is bad usage, and throws. A name that these models lack may be meant for others. */
  notes(): string[] {
    return Array.from(this.unmatched, (entry) => {
      const [prefix = ""] = entry.split(":", 1);
      const meant =
        codeEntries.has(prefix) || !prefix.includes("-") ? undefined : nearest(prefix, codeEntries.keys(), String);
      if (meant !== undefined) throw new UserError(`There is no code ${quoted(prefix)}.${didYouMean(meant)}`);
      return `--ignore names ${quoted(entry)}, which is no code, and no node or value here.`;
    });
  }
}

function namesSomethingIn(model: Model, entry: string): boolean {
  const [prefix = ""] = entry.split(":", 1);
  const pattern = codeEntries.has(prefix) ? entry.slice(prefix.length + 1) : entry;
  const items = allGraphs(model).flatMap((graph) => [...graph.nodes, ...valuesDefinedIn(graph)]);
  return items.some(({ name }) => matchesPattern(pattern, name));
}
