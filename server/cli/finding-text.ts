// A finding in the shape of a compiler's message: its headline, its place, and then notes, gain and help.
import stringWidth from "string-width";
import type { Excerpt, ReportedFinding } from "../api/findings";
import type { Severity } from "../ir/finding";
import { listed, printable } from "../ir/wording";
import type { Terminal } from "./terminal";

const MAX_PLACES = 3;
const MIN_EXCERPT_COLUMNS = 24;

export const severityColors = {
  error: "red",
  warning: "yellow",
  info: "cyan",
  hint: "green",
} as const satisfies Record<Severity, string>;

/** `command` is the one that carries out the finding's advice. */
export function findingText(screen: Terminal, finding: ReportedFinding, command?: readonly string[]): string {
  const { colors } = screen;
  const { file, line, column, severity, code, headline, details, excerpt, places } = finding;
  const color = (text: string): string => colors.bold(colors[severityColors[severity]](text));
  const label = (text: string): string => `  ${colors.bold(text)}: `;
  const position = line === undefined ? "" : `:${line}:${column ?? 1}`;
  const arrow = `  ${colors.blue("-->")} `;
  const placeWith = (most: number): string =>
    printable(`${file}${position}${places.length > (excerpt ? 1 : 0) ? `: ${listed(places, most)}` : ""}`);
  const place = stringWidth(arrow + placeWith(MAX_PLACES)) <= screen.columns ? placeWith(MAX_PLACES) : placeWith(1);
  return [
    screen.wrap(headline, `${color(`${severity}[${code}]`)}: `, 4),
    screen.wrap(place, arrow),
    ...(excerpt ? excerptLines(screen, excerpt, color) : []),
    ...details.map(([name, text]) => screen.wrap(text, label(name))),
    ...(command ? [screen.command(command, label("help"))] : []),
  ].join("\n");
}

/** The line of a text file with its token marked, cut to the terminal around that token. */
function excerptLines(screen: Terminal, excerpt: Excerpt, color: (text: string) => string): string[] {
  const gutter = `   ${screen.colors.blue("|")} `;
  const room = Math.max(MIN_EXCERPT_COLUMNS, screen.columns - stringWidth(gutter));
  const [before = "", token = "", after = ""] = [excerpt.before.trimStart(), excerpt.token, excerpt.after].map((text) =>
    printable(text.replaceAll("\t", " ")),
  );
  const marked = shortened(token, room / 2, "end");
  const left = shortened(before, Math.max(room / 4, room - stringWidth(marked + after)), "start");
  const right = shortened(after, room - stringWidth(left + marked), "end");
  const carets = " ".repeat(stringWidth(left)) + color("^".repeat(Math.max(1, stringWidth(marked))));
  return [(gutter + left + marked + right).trimEnd(), gutter + carets];
}

function shortened(text: string, columns: number, side: "start" | "end"): string {
  if (stringWidth(text) <= columns) return text;
  const characters = Array.from(text);
  if (side === "start") characters.reverse();
  let width = 1;
  const kept = characters.filter((character) => (width += stringWidth(character)) <= columns);
  return side === "start" ? `…${kept.reverse().join("")}` : `${kept.join("")}…`;
}
