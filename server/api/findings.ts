import { TextDocument } from "vscode-languageserver-textdocument";
import type { ModelFile } from "../formats/load";
import { locate } from "../formats/text/locate";
import type { Span } from "../formats/text/source-map";
import { type Finding, nodeOf, type Severity, type Subject, valueOf, worthOf } from "../ir/finding";
import { operatorName } from "../ir/node";
import { describeFinding, detailsOf } from "../ir/wording";

/** No terminal shows more of a line, which may hold a whole tensor. */
const MAX_EXCERPT = 200;

/** One entry of `check --format json`. */
export interface JsonFinding {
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

export function jsonFinding({
  file,
  source,
  code,
  severity,
  message,
  nodes,
  values,
  line,
  column,
}: ReportedFinding): JsonFinding {
  return { file, source, code, severity, message, nodes, values, line, column };
}
