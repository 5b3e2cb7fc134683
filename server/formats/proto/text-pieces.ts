import { UserError } from "../../ir/errors";
import { formatBytes } from "../../ir/wording";
import { LONGEST_TEXT_BYTES } from "../limits";

const PIECE_LENGTH = 1 << 16;

/** Collects a long text outside Node's heap. It refuses one that could not be read again. */
export class TextPieces {
  private readonly pieces: Buffer[] = [];
  private pending = "";
  private bytes = 0;

  add(text: string): void {
    this.pending += text;
    if (this.pending.length >= PIECE_LENGTH) this.finish();
  }

  finish(): readonly Buffer[] {
    const piece = Buffer.from(this.pending);
    this.pending = "";
    this.pieces.push(piece);
    this.bytes += piece.length;
    if (this.bytes <= LONGEST_TEXT_BYTES) return this.pieces;
    throw new UserError(
      `The text would have more than ${formatBytes(LONGEST_TEXT_BYTES)}. Write a binary model instead.`,
    );
  }
}
