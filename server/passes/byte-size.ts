const UNIT_POWERS = ["", "k", "m", "g", "t"];

/** `512`, `64MB`, `1.5 GiB` or `200M`, in any letter case. As in what we print, a kB is 1,000 bytes and a KiB 1,024. */
export function parseByteSize(text: string): number | undefined {
  const [, amount, unit = "", binary] = /^(\d+(?:\.\d+)?) *(?:([kmgt])(i)?)?b?$/.exec(text.trim().toLowerCase()) ?? [];
  return amount === undefined
    ? undefined
    : Math.floor(Number(amount) * (binary ? 1024 : 1000) ** UNIT_POWERS.indexOf(unit));
}
