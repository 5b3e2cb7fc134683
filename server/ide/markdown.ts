// Names come from an untrusted model, so all text passes through here on its way into Markdown.
import { printable } from "../ir/wording";

export function escapeMarkdown(text: string): string {
  return printable(text).replace(/[\\`*_{}[\]<>()#+!|~&$]|(?<=\w):(?=\/\/)|(?<=www)\.|@/gi, "\\$&");
}

/** Literal text, in which Markdown interprets nothing. */
export function code(text: string): string {
  return `\`${printable(text).replaceAll("`", "ˋ") || " "}\``;
}

/** A message whose names stand between backticks, as `quoted` puts them. */
export function messageToMarkdown(message: string): string {
  return message
    .split("`")
    .map((part, index) => (index % 2 === 1 ? code(part) : escapeMarkdown(part)))
    .join("");
}

/** Lines that are coloured as ONNX text. None can hold a backtick or a line break, so none can end the block. */
export function codeBlock(lines: readonly string[]): string {
  return ["```onnx", ...lines.map((line) => printable(line).replaceAll("`", "ˋ")), "```"].join("\n");
}

/** Lines of Markdown that stay apart within one paragraph. */
export function paragraph(lines: readonly (string | false | undefined)[]): string {
  return lines.filter(Boolean).join("  \n");
}

export function shortened(text: string, longest: number): string {
  return text.length > longest ? `${text.slice(0, longest - 1).replace(/\p{Surrogate}$/u, "")}…` : text;
}
