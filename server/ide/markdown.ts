// Names come from an untrusted model, so all text passes through here on its way into Markdown.
import { printable } from "../ir/wording";

export function escapeMarkdown(text: string): string {
  return printable(text).replace(/[\\`*_{}[\]<>()#+!|~&$]|(?<=\w):(?=\/\/)|(?<=www)\.|@/g, "\\$&");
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
