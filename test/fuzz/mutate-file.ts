// Damages a file at the joints of its format: the tags and lengths of protobuf, and the tokens of a text.
import { Wire, WireError } from "../../server/formats/binary/wire";
import type { seeded } from "../support/seeded";

type Random = ReturnType<typeof seeded>;

const LENGTH_DELIMITED = 2;

/** Where each field starts and ends, at any depth. A string that happens to parse only adds a few. */
function fieldsIn(bytes: Buffer, offset = 0, found: [number, number][] = []) {
  try {
    for (const wire = new Wire(bytes); wire.more();) {
      const [start, tag] = [wire.position, wire.tag()];
      const payload = wire.skip(tag);
      found.push([offset + start, offset + wire.position]);
      if ((tag & 7) === LENGTH_DELIMITED) fieldsIn(bytes.subarray(payload, wire.position), offset + payload, found);
    }
  } catch (error) {
    if (!(error instanceof WireError)) throw error;
  }
  return found;
}

export function mutateBinary(original: Buffer, random: Random) {
  const bytes = Buffer.from(original);
  const [start, end] = random.pick(fieldsIn(bytes)) ?? [0, 0];
  const damages = [
    // Another field of the same wire type, and the same field with another.
    () => bytes.fill((bytes[start] & 7) | ((1 + random.below(15)) << 3), start, start + 1),
    () => bytes.fill((bytes[start] & ~7) | random.below(8), start, start + 1),
    () =>
      bytes.fill(
        random.pick([0, 1, 0x7f, 0x80, 0xff]),
        Math.min(start + 1, end),
        Math.min(start + 2 + random.below(12), end),
      ),
    () => bytes.fill(random.below(256), Math.max(0, end - 1), end),
    () => bytes.subarray(0, random.pick([start, start + 1, end - 1])),
    () => Buffer.concat([bytes.subarray(0, start), bytes.subarray(end)]),
    // Protobuf merges two messages that follow each other.
    () => Buffer.concat([bytes, random.pick([bytes, bytes.subarray(start, end)])]),
  ];
  return random.pick(damages)();
}

const TOKEN = /"(?:[^"\\\n]|\\.)*"|[\w.+-]+|\s+|[^]/g;
const intruders = [
  ..."{}[]<>(),:;=\"'\\#@-.\r\n\0\ufeff😀",
  ...[
    "null",
    "true",
    "nan",
    "-inf",
    "1e999",
    "1e-999999999",
    "0x",
    "-0",
    "99999999999999999999",
    "1099511627776",
    "...",
  ],
  ...[
    '""',
    '"\\u{d800}"',
    '"\\ud800"',
    '"\\777"',
    '"\\x"',
    "=>",
    "@base",
    "@a.0",
    "seq(",
    "sparse",
    "__proto__",
    "constructor",
  ],
];

export function mutateText(text: string, random: Random) {
  const tokens: string[] = text.match(TOKEN) ?? [];
  for (let count = 1 + random.below(3); count > 0; count--) {
    const [at, length] = [random.below(tokens.length), 1 + random.below(12)];
    const damages = [
      () => tokens.splice(at, 1),
      () => tokens.splice(at, length),
      () => tokens.splice(at),
      () => tokens.splice(at, random.below(2), random.pick(intruders)),
      () => tokens.splice(at, 1, random.pick(tokens) ?? ""),
      () =>
        tokens.splice(
          at,
          0,
          tokens
            .slice(at, at + length)
            .join("")
            .slice(0, 200)
            .repeat(random.pick([1, 2, 70, 5000])),
        ),
    ];
    random.pick(damages)();
  }
  return tokens.join("");
}
