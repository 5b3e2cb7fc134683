import type { Shading, Tint } from "../../draw/graph/shading";
import type { Hue } from "../../draw/palette";
import type { Node } from "../../ir/node";
import { grouped } from "../../ir/wording";
import { levelCounts, type Outcome } from "../../passes/budget/reasons";
import type { Level } from "../../passes/budget/units";
import type { Accuracy } from "../../passes/result";

const LOWEST: Tint = { hue: "blue", strength: 0.1 };
/** The levels between take these in turn, and stronger in each round. */
const CAREFUL: readonly Hue[] = ["green", "purple", "cyan"];
const NEARLY_FULL: Tint = { hue: "yellow", strength: 0.36 };
const FULL: Tint = { hue: "orange", strength: 0.52 };

/** A box has the colour of the most careful level among its nodes, so that one kept node shows in a closed module. */
export function precisionOverlay(accuracy: Accuracy, placed: ReadonlyMap<Node, Outcome>, note: string): Shading {
  const levels = levelCounts(accuracy, [...new Set(placed.values())]).map(({ level }) => level);
  const lowest = new Set(accuracy.plan.units.map(({ range }) => range[0]));
  const careful = levels.filter(({ id, isFull }) => !isFull && !lowest.has(id));
  const tintOf = (level: Level): Tint => {
    if (level.isFull) return level === accuracy.plan.levels.at(-1) ? FULL : NEARLY_FULL;
    const rank = careful.indexOf(level);
    const hue = CAREFUL[rank % CAREFUL.length];
    return hue ? { hue, strength: Math.min(0.6, 0.22 * (1 + Math.floor(rank / CAREFUL.length))) } : LOWEST;
  };
  return {
    shadeOf({ allNodes }) {
      const inside = allNodes.flatMap((node) => placed.get(node)?.level ?? []);
      const present = levels.filter((level) => inside.includes(level)).reverse();
      const [highest, ...others] = present;
      if (!highest) return undefined;
      const count = (level: Level): string =>
        `${grouped(inside.filter((each) => each === level).length)} ${level.label}`;
      return { ...tintOf(highest), text: others.length === 0 ? highest.label : present.map(count).join("\n") };
    },
    legend: levels.map((level) => ({ ...tintOf(level), label: level.label })),
    note,
  };
}
