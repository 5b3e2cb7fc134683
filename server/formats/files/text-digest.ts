import { createHash } from "node:crypto";

/** For a text in one piece, Node takes three times its length in memory, and the allocator then keeps that. */
const PIECE_LENGTH = 1 << 15;
const isHighSurrogate = (unit: number): boolean => unit >= 0xd800 && unit <= 0xdbff;

/** SHA-256 of the text in UTF-8, in hexadecimal. */
export function digestOfText(text: string): string {
  const hash = createHash("sha256");
  for (let start = 0; start < text.length;) {
    const end = start + PIECE_LENGTH + Number(isHighSurrogate(text.charCodeAt(start + PIECE_LENGTH - 1)));
    hash.update(text.slice(start, end));
    start = end;
  }
  return hash.digest("hex");
}
