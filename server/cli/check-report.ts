import { isAbsolute, sep } from "node:path";
import { pathToFileURL } from "node:url";
import { TextDocument } from "vscode-languageserver-textdocument";
import type { ModelFile } from "../formats/load";
import { locate } from "../formats/text/locate";
import type { Span } from "../formats/text/source-map";
import { codeEntries } from "../ide/codes";
import { type Finding, nodeOf, type Severity, type Subject, valueOf, worthOf } from "../ir/finding";
import { operatorName } from "../ir/node";
import { describeFinding, detailsOf } from "../ir/wording";

/** No terminal shows more of a line, which may hold a whole tensor. */
const MAX_EXCERPT = 200;

/** One entry of `check --format json`. */
interface JsonFinding {
  readonly file: string;
  readonly source: string;
  readonly code: string;
  readonly severity: Severity;
  /** The headline and all its details. */
  readonly message: string;
  readonly nodes: readonly string[];
  readonly values: readonly string[];
  /** In a text file, both from 1. */
  readonly line?: number;
  readonly column?: number;
}

/** The line of a text file that a finding points at, around its token. */
export interface Excerpt {
  readonly before: string;
  readonly token: string;
  readonly after: string;
}

/** A finding that no longer holds on to its model. */
export interface ReportedFinding extends JsonFinding, Pick<Finding, "kind" | "flags" | "sharesFix"> {
  readonly headline: string;
  readonly details: ReturnType<typeof detailsOf>;
  /** The names of its nodes, values and functions. */
  readonly places: readonly string[];
  readonly excerpt?: Excerpt;
  /** The target for which the model was being judged. */
  readonly target: string | undefined;
  readonly isActionable: boolean;
  readonly worth: number;
}

/** A file that `check` could not read, or failed on. */
export interface UncheckedFile {
  readonly file: string;
  readonly message: string;
}

export function reportFindings(
  file: string,
  { parsed }: Pick<ModelFile, "parsed">,
  findings: readonly Finding[],
  target?: string,
): ReportedFinding[] {
  const lines = parsed && TextDocument.create(file, "onnx", 0, parsed.text);
  return findings.map((finding) => {
    const { source, code, severity, kind, subjects, message, advice, action, flags } = finding;
    const [first = { kind: "model" }] = subjects;
    const token = parsed && (locate(parsed.sourceMap, first)?.token ?? { start: 0, end: 0 });
    const position = token && lines?.positionAt(token.start);
    // No command mends a fault, so its fix is told as advice.
    const fix = kind === "fault" && action ? `${action.title}.` : undefined;
    return {
      file,
      source,
      code,
      severity,
      message: describeFinding(finding),
      nodes: [...new Set(subjects.flatMap((subject) => nodeOf(subject) ?? []))].map(({ label }) => label),
      values: [...new Set(subjects.flatMap((subject) => valueOf(subject)?.name ?? []))],
      ...(position && { line: position.line + 1, column: position.character + 1 }),
      kind,
      flags,
      sharesFix: finding.sharesFix,
      headline: message,
      details: detailsOf({ ...finding, advice: advice ?? fix }),
      places: [...new Set(subjects.flatMap((subject) => nameOf(subject) ?? []))],
      excerpt: token && first.kind !== "model" ? excerptAt(parsed.text, token) : undefined,
      target,
      isActionable: (advice ?? flags ?? fix) !== undefined,
      worth: worthOf(action?.gain),
    };
  });
}

function nameOf(subject: Subject): string | undefined {
  return subject.kind === "function" ? operatorName(subject.fn) : (nodeOf(subject)?.label ?? valueOf(subject)?.name);
}

function excerptAt(text: string, { start, end }: Span): Excerpt {
  const before =
    text
      .slice(Math.max(0, start - MAX_EXCERPT), start)
      .split(/[\r\n]/)
      .at(-1) ?? "";
  const [rest = ""] = text.slice(start, start + MAX_EXCERPT).split(/[\r\n]/, 1);
  return { before, token: rest.slice(0, end - start), after: rest.slice(end - start) };
}

export function asJson(
  findings: readonly ReportedFinding[],
  unchecked: readonly UncheckedFile[],
): { findings: JsonFinding[]; unchecked: readonly UncheckedFile[] } {
  const entries = findings.map(
    ({ file, source, code, severity, message, nodes, values, line, column }): JsonFinding => ({
      file,
      source,
      code,
      severity,
      message,
      nodes,
      values,
      line,
      column,
    }),
  );
  return { findings: entries, unchecked };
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
