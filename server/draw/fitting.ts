// Fits a model's names into boxes, which are set in a monospaced font.
import { printable } from "../ir/wording";

const WIDE_CHARACTERS = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{Emoji_Presentation}]/gu;
/** XML, and so an exported drawing, cannot hold these. */
const NOT_IN_XML = /[\p{Cs}\ufffe\uffff]/gu;

/** At most `most` characters. It keeps both ends, since exporters' names differ there. */
export function fitted(text: string, most: number): string {
  const characters = Array.from(printable(text).replace(NOT_IN_XML, "\ufffd"));
  if (characters.length <= most) return characters.join("");
  const head = Math.floor(most * 0.45);
  return [...characters.slice(0, head), "…", ...characters.slice(head + 1 - most)].join("");
}

export function columnsOf(text: string): number {
  return text.replace(WIDE_CHARACTERS, "ww").length;
}
