// What a target says about itself, as plain data and in words. Names are between backticks, as `quoted` puts them.
import { counted, eitherOf, grouped, listed, percent, printable, quoted } from "../ir/wording";
import type { Agreement, Checked, Precisions, SessionCode } from "./definition";

/** A target without its table, as summaries and their JSON hold it. */
export interface TargetProfile {
  readonly name: string;
  readonly title: string;
  readonly version: string;
  readonly needs: string | null;
  readonly lacksFallback: boolean;
  /** It is `null` for a custom target that does not say. */
  readonly checked: Checked | null;
  readonly precisions: Precisions;
  readonly fusedOperators: readonly string[];
  readonly session: SessionCode;
}

/** One or two sentences that belong beside every share. */
export function describeChecks({ checked, needs }: TargetProfile): string {
  return `${describeMethod(checked)}${needs === null ? "" : ` They need the provider option ${quoted(needs)}.`}`;
}

function describeMethod(checked: Checked | null): string {
  if (!checked) return "The target does not say how its verdicts were checked.";
  const { method, nodes, cases } = checked;
  const against = printable(checked.against);
  if (method === "source") return `Verdicts are read from ${against}; none was checked on the real back end.`;
  const tally = ({ agreeing, compared }: Agreement, noun: string): string =>
    `${grouped(agreeing)} of ${counted(compared, noun)}`;
  const tallies = [...(nodes ? [tally(nodes, "node")] : []), ...(cases ? [tally(cases, "generated case")] : [])];
  return `Verdicts were checked on ${against}${tallies.length > 0 ? `, and agree on ${listed(tallies)}` : ""}.`;
}

/** `describeChecks` for a cell of a table. */
export function summarizeChecks({ checked }: TargetProfile): string {
  if (!checked) return "not stated";
  if (checked.method === "source") return "source only";
  const [tally, noun] = checked.nodes ? [checked.nodes, "node"] : [checked.cases, "case"];
  return tally ? `${percent(tally.agreeing / tally.compared)} of ${counted(tally.compared, noun)}` : "real back end";
}

function describePrecisions({ floats = [], dynamic, static: qdq, weights }: Precisions): string[] {
  const symmetric = (scheme: { readonly symmetric?: boolean }): string => (scheme.symmetric ? "symmetric " : "");
  return [
    floats.map((type) => (type === "float" ? "float32" : type)).join(", "),
    dynamic ? "dynamic int8" : "",
    qdq ? `static QDQ, with ${symmetric(qdq)}${eitherOf(qdq.activations)} activations` : "",
    weights
      ? `${symmetric(weights)}weights in ${eitherOf(weights.bits.map(String))} bits, as ${quoted(weights.form)}`
      : "",
  ].filter(Boolean);
}

/** What the target runs well, as labels with their texts. */
export function describeStrengths({ precisions, fusedOperators }: TargetProfile): [string, string][] {
  return [
    ["Precisions", describePrecisions(precisions).join("; ") || "none stated"],
    ["Fused operators", fusedOperators.map(quoted).join(", ") || "none"],
  ];
}

export interface Snippet {
  readonly language: string;
  /** It is empty where `note` says why there is none. */
  readonly code: string;
  readonly note: string;
}

/** The code that creates a session for the model at `path`, in each language. */
export function sessionSnippets({ title, session }: TargetProfile, path: string): Snippet[] {
  // A runtime loads no model in text. Both languages read a JSON string as it is meant.
  const literal = JSON.stringify(/\.onnx$/i.test(path) ? path : "model.onnx");
  const withPath = (line: string): string => line.replaceAll('"model.onnx"', () => literal);
  return Object.entries({ Python: session.python, JavaScript: session.javascript }).map(([language, lines]) => {
    if (lines) return { language, code: lines.map((line) => printable(withPath(line))).join("\n"), note: "" };
    const note =
      lines === false
        ? `There is no ${printable(title)} provider for ${language}.`
        : `The target gives no code for ${language}.`;
    return { language, code: "", note };
  });
}
