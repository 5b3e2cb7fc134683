import type { Node } from "../../ir/node";
import { isLandmark, prominenceOf } from "./families";
import type { Item } from "./item";

/** Beyond this, layout gets slow and nobody can take the drawing in. */
export const MOST_BOXES = 200;
const FIRST_DRAWING_BOXES = 34;
/** A model that needs no more than this opens down to its operators. */
const SMALL_MODEL_BOXES = 150;
/** The first of repeated blocks is worth more room, since it explains all the others. */
const WITH_EXAMPLES_BOXES = 48;
/** Room that is left goes to the short modules that do the model's real work. */
const WITH_LAYERS_BOXES = 64;
const LONGEST_LAYER = 12;
const LEAST_LAYER_WEIGHT = 128;

/** Which items are open, and so which are on view. */
export class Opening {
  /** Each open item before its members, in the order in which they run. */
  readonly visible: Item[] = [];
  /** The longest open first. */
  readonly items: readonly Item[];
  private readonly open: ReadonlySet<Item>;

  constructor(
    readonly root: Item,
    items: Iterable<Item>,
  ) {
    this.open = new Set(items);
    const visit = (item: Item): void => {
      this.visible.push(item);
      if (this.open.has(item)) item.members.forEach(visit);
    };
    root.members.forEach(visit);
    const visible = new Set(this.visible);
    this.items = [...this.open].filter((item) => visible.has(item));
  }

  isOpen(item: Item): boolean {
    return this.open.has(item);
  }
}

/** Opens the given ids. If that is too much, those that have been open longest close, but never the way to the last. */
export function openByIds(root: Item, ids: readonly string[]): Opening {
  const ages = new Map(ids.map((id, index) => [id, index]));
  const found: Item[] = [];
  const visit = (item: Item): void => {
    if (!item.canOpen || !ages.has(item.id)) return;
    found.push(item);
    item.members.forEach(visit);
  };
  root.members.forEach(visit);
  found.sort((a, b) => (ages.get(a.id) ?? 0) - (ages.get(b.id) ?? 0));

  const kept = new Set(found.at(-1)?.path);
  let opening = new Opening(root, found);
  while (opening.visible.length > MOST_BOXES) {
    const { items } = opening;
    const parents = new Set(items.map(({ parent }) => parent));
    const oldest = items.find((item) => !kept.has(item) && !parents.has(item));
    if (!oldest) break;
    opening = new Opening(root, items.toSpliced(items.indexOf(oldest), 1));
  }
  return opening;
}

/** Opens level by level, for as long as that makes no more than `mostBoxes`. */
export function openToDepth(root: Item, depth: number, mostBoxes: number): Opening {
  let opening = new Opening(root, []);
  for (let level = 0; level < depth; level++) {
    const wider = widened(opening, closedIn(opening), mostBoxes);
    if (!wider) break;
    opening = wider;
  }
  return opening;
}

export function firstOpening(root: Item): Opening {
  return wholeOpening(root) ?? withLayers(outline(root));
}

/** All but the repeats, if the model is small. */
function wholeOpening(root: Item): Opening | undefined {
  if (root.nodes.length > 2 * SMALL_MODEL_BOXES) return undefined;
  for (let opening: Opening | undefined = new Opening(root, []); opening;) {
    const closed = closedIn(opening).filter(({ kind }) => kind !== "repeat" && kind !== "function");
    if (closed.length === 0) return opening;
    opening = widened(opening, closed, SMALL_MODEL_BOXES);
  }
  return undefined;
}

/** A short module with weights, or any part of the example of a repeat, such as its attention. */
function isLayer(item: Item): boolean {
  const { kind, nodes, path } = item;
  const isInExample = path.some(isExample);
  if (kind !== "module" && !(kind === "stretch" && isInExample)) return false;
  if (nodes.length > (isInExample ? SMALL_MODEL_BOXES : LONGEST_LAYER)) return false;
  // One product with its bias is told well enough by its name.
  if (!nodes.some(isLandmark) || nodes.filter((node) => prominenceOf(node) > 0).length < 2) return false;
  const hasWeight = ({ inputs }: Node): boolean =>
    inputs.some((input) => (input?.tensor?.elementCount ?? 0) >= LEAST_LAYER_WEIGHT);
  return isInExample || item.allNodes.some(hasWeight);
}

function withLayers(outlined: Opening): Opening {
  let opening = outlined;
  for (;;) {
    const wider = widened(opening, closedIn(opening).filter(isLayer).slice(0, 1), WITH_LAYERS_BOXES);
    if (!wider) return opening;
    opening = wider;
  }
}

/** Opens the modules level by level while the drawing stays small, and the first of each run of repeated blocks. */
function outline(root: Item): Opening {
  for (let opening = new Opening(root, []); ;) {
    const closed = closedIn(opening);
    const modules = closed.filter(({ kind }) => kind === "module");
    const examples = closed.filter(isExample);
    const nesting = modules.filter(({ members }) => members.some(({ canOpen }) => canOpen));
    const bulk = closed.filter(({ kind, nodes }) => kind === "module" && nodes.length > root.nodes.length / 2);
    const wider =
      widened(opening, bulk, WITH_EXAMPLES_BOXES) ??
      widened(opening, examples, WITH_EXAMPLES_BOXES) ??
      widened(opening, nesting, FIRST_DRAWING_BOXES);
    if (!wider) return opening;
    opening = wider;
  }
}

function isExample(item: Item): boolean {
  const siblings = item.parent?.members ?? [];
  return item.kind !== "repeat" && siblings[siblings.indexOf(item) + 1]?.kind === "repeat";
}

function closedIn(opening: Opening): Item[] {
  return opening.visible.filter((item) => item.canOpen && !opening.isOpen(item));
}

function widened(opening: Opening, more: readonly Item[], mostBoxes: number): Opening | undefined {
  const count = more.reduce((sum, { members }) => sum + members.length, opening.visible.length);
  return more.length > 0 && count <= mostBoxes ? new Opening(opening.root, [...opening.items, ...more]) : undefined;
}
