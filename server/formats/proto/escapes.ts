// The C escapes in the strings of textproto. A weight is one such string, so these work on bytes.

const BACKSLASH = 92;
const byLetter = new Map(
  Object.entries({ a: 7, b: 8, f: 12, n: 10, r: 13, t: 9, v: 11, "?": 63, "\\": 92, "'": 39, '"': 34 }).map(
    ([letter, byte]) => [letter.charCodeAt(0), byte],
  ),
);
const HEX_ESCAPE = /^(?:x([\da-fA-F]{1,2})|u([\da-fA-F]{4})|U(000[\da-fA-F]{5}|0010[\da-fA-F]{4}))/;

const isOctal = (byte = 0): boolean => byte >= 48 && byte < 56;

/** The bytes that the inside of a string stands for, unless it has an escape that means nothing. */
export function unescaped(inside: string): Buffer | undefined {
  const bytes = Buffer.from(inside);
  // No escape is shorter than what it stands for, so the result can overwrite its source.
  let length = bytes.indexOf(BACKSLASH);
  if (length < 0) return bytes;
  for (let position = length; position < bytes.length;) {
    let byte = bytes[position++];
    if (byte === BACKSLASH && isOctal(bytes[position])) {
      byte = 0;
      for (const end = position + 3; position < end && isOctal(bytes[position]); position++) {
        byte = 8 * byte + (bytes[position] ?? 0) - 48;
      }
    } else if (byte === BACKSLASH && byLetter.has(bytes[position] ?? 0)) byte = byLetter.get(bytes[position++] ?? 0);
    else if (byte === BACKSLASH) {
      const [escape, ofByte, short, long] = HEX_ESCAPE.exec(bytes.toString("latin1", position, position + 9)) ?? [];
      const code = parseInt(ofByte ?? short ?? long ?? "", 16);
      if (escape === undefined || (code >= 0xd800 && code < 0xe000)) return undefined;
      position += escape.length;
      if (ofByte === undefined) {
        length += bytes.write(String.fromCodePoint(code), length);
        continue;
      }
      byte = code;
    }
    if (byte === undefined || byte > 255) return undefined;
    bytes[length++] = byte;
  }
  return bytes.subarray(0, length);
}

const letterOf = new Map(
  [...byLetter].flatMap(([letter, byte]) => ("nrt\\'\"".includes(String.fromCharCode(letter)) ? [[byte, letter]] : [])),
);

/** The inside of a string, as protobuf's printers write it. UTF-8 text can keep its characters beyond ASCII. */
export function escaped(bytes: Uint8Array, isText: boolean): string {
  const result = Buffer.allocUnsafe(4 * bytes.length);
  let length = 0;
  for (const byte of bytes) {
    const letter = byte <= BACKSLASH ? letterOf.get(byte) : undefined;
    if (letter === undefined && byte >= 32 && (byte < 127 || (isText && byte > 127))) result[length++] = byte;
    else {
      result[length++] = BACKSLASH;
      if (letter !== undefined) result[length++] = letter;
      else for (let shift = 6; shift >= 0; shift -= 3) result[length++] = 48 + ((byte >> shift) & 7);
    }
  }
  return result.toString("utf8", 0, length);
}
