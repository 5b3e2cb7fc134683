/** A box, or the point at which an arrow passes a row. */
export interface Peg {
  x: number;
  readonly left: number;
  readonly right: number;
  /** The pegs that it would like to be in line with, `shift` to their right, and how much. */
  readonly ties: { readonly peg: Peg; readonly shift: number; readonly weight: number }[];
}

const GAP = 14;
const SWEEPS = 12;

interface Wish {
  readonly x: number;
  readonly weight: number;
}

/**
 * Moves pegs sideways, keeping their order in each row, until the heavy ties are straight. Dagre lines up medians and
 * ignores weights, which bends the main flow around every arrow that skips a large box.
 */
export function straighten(rows: readonly (readonly Peg[])[]): void {
  const placed = new Set<Peg>();
  for (const row of rows) {
    settle(row, (peg) => placed.has(peg));
    for (const peg of row) placed.add(peg);
  }
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    for (const row of sweep % 2 === 0 ? rows.toReversed() : rows) settle(row, () => true);
  }
}

/** Each peg goes to the weighted median of its ties. Neighbours that would overlap move as one block. */
function settle(row: readonly Peg[], counts: (peg: Peg) => boolean): void {
  const blocks: { members: { peg: Peg; offset: number }[]; wishes: Wish[]; x: number }[] = [];
  let offset = 0;
  for (const peg of row) {
    offset += peg.left;
    const ties = peg.ties.filter((tie) => counts(tie.peg));
    const wishes = ties.map((tie) => ({ x: tie.peg.x + tie.shift - offset, weight: tie.weight }));
    // Of places that are equally good, it keeps its own.
    wishes.push({ x: peg.x - offset, weight: 0.01 });
    let block = { members: [{ peg, offset }], wishes, x: medianOf(wishes) };
    for (let last = blocks.at(-1); last && last.x > block.x; last = blocks.at(-1)) {
      const all = [...last.wishes, ...block.wishes];
      block = { members: [...last.members, ...block.members], wishes: all, x: medianOf(all) };
      blocks.pop();
    }
    blocks.push(block);
    offset += peg.right + GAP;
  }
  for (const { members, x } of blocks) for (const member of members) member.peg.x = x + member.offset;
}

function medianOf(wishes: readonly Wish[]): number {
  let remaining = wishes.reduce((sum, { weight }) => sum + weight, 0) / 2;
  return wishes.toSorted((a, b) => a.x - b.x).find(({ weight }) => (remaining -= weight) <= 0)?.x ?? 0;
}
