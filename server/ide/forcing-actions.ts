// The actions that plan a pass with a budget again, with a node or a module forced to a precision.
import { modulesOf } from "../formats/modules";
import type { Node } from "../ir/node";
import { quoted } from "../ir/wording";
import { budgetOptions } from "../passes/budget/options";
import type { Outcome } from "../passes/budget/reasons";
import { readJson } from "../passes/options/option";
import type { Accuracy } from "../passes/result";
import type { OfferedAction } from "./pass-actions";

const FORCING_OPTIONS = ["highPrecision", "lowPrecision"] as const;
type ForcingOption = (typeof FORCING_OPTIONS)[number];

/** What the user is offered, and the action that does it, which keeps the title of the pass's own. */
export interface ForcingAction {
  readonly label: string;
  /** The label of the level that it forces. Absent if it stops forcing. */
  readonly level?: string;
  readonly action: OfferedAction;
}

const namesIn = ({ options }: OfferedAction, option: ForcingOption): readonly string[] =>
  readJson(budgetOptions[option], options?.[option] ?? []);

/** Without an `option`, the name is no longer forced. */
function forcing(action: OfferedAction, name: string, option?: ForcingOption): OfferedAction {
  const lists = FORCING_OPTIONS.map((each) => {
    const others = namesIn(action, each).filter((other) => other !== name);
    return [each, each === option ? [...others, name] : others] as const;
  });
  return { ...action, options: { ...action.options, ...Object.fromEntries(lists) } };
}

/** One for each of the names that the action forces, or of those among `only`. */
export function releasingActions(action: OfferedAction, only?: readonly string[]): ForcingAction[] {
  return FORCING_OPTIONS.flatMap((option) => namesIn(action, option))
    .filter((name) => only?.includes(name) ?? true)
    .map((name) => ({ label: `Stop forcing ${quoted(name)}`, action: forcing(action, name) }));
}

/** The node's own actions come first, and of two that which changes its level. */
export function forcingActions(
  action: OfferedAction,
  { plan }: Accuracy,
  { unit, level }: Outcome,
  modules: readonly string[],
): ForcingAction[] {
  const [lowest, highest] = unit.range.map((id) => plan.levels.find((each) => each.id === id));
  if (!lowest || !highest || lowest === highest) return [];
  const ways = [
    { option: "lowPrecision", to: lowest },
    { option: "highPrecision", to: highest },
  ] as const;
  const subjects = [
    { name: unit.name, text: `this ${quoted(unit.operator)}` },
    ...modules.map((name) => ({ name, text: `the module ${quoted(name)}` })),
  ];
  const forcings = subjects.flatMap(({ name, text }) =>
    (level.id === lowest.id ? ways.toReversed() : ways)
      .filter(({ option }) => !namesIn(action, option).includes(name))
      .map(({ option, to }) => ({
        label: `Force ${text} to ${to.label}`,
        level: to.label,
        action: forcing(action, name, option),
      })),
  );
  return [...forcings, ...releasingActions(action, [unit.name, ...modules])];
}

/** The innermost module that has other units too, and the numbered block around that, such as a transformer's layer. */
export function modulesToForce(node: Node, placed: ReadonlyMap<Node, Outcome>): string[] {
  const modules = modulesOf(node.graph.nodes);
  const path = modules.get(node) ?? [];
  const sharedDepth = (other: Node): number => {
    const parting = path.findIndex((name, depth) => name !== modules.get(other)?.[depth]);
    return parting < 0 ? path.length : parting;
  };
  const own = placed.get(node);
  const depth = [...placed].reduce(
    (most, [other, unit]) => (unit === own ? most : Math.max(most, sharedDepth(other))),
    0,
  );
  const block = path.slice(0, depth).findLastIndex((name) => /\d$/.test(name)) + 1;
  return [...new Set([depth, block])].filter((end) => end > 0).map((end) => path.slice(0, end).join("/"));
}
