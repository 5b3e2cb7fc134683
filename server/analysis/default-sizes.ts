// Figures such as multiply-adds need a size for each open dimension. These are the ones that a user most likely runs.
import type { Model } from "../ir/model";
import { ownEntry } from "../ir/own-entry";
import { parseFormula } from "../ops/symbolic/formula";
import { currentShapes } from "./current-shapes";
import { isFeedable } from "./literals";
import type { Shapes } from "./shapes";
import { isUnnamed, placeOf, type Sizes } from "./unnamed-dims";

/** An open axis of an input. `symbol` is its name, or its place if it has none. */
interface OpenAxis {
  readonly symbol: string;
  readonly input: string;
  readonly axis: number;
  readonly shape: readonly unknown[];
}

/** The length of a sequence, and the side of an image. A later pair serves a model that cannot take the ones before. */
const LENGTHS = [
  { sequence: 128, side: 224 },
  { sequence: 64, side: 256 },
  { sequence: 16, side: 64 },
  { sequence: 1, side: 1 },
] as const;
type Lengths = (typeof LENGTHS)[number];

const COLOUR_CHANNELS = 3;
const ONE_SECOND_OF_AUDIO = 16_000;

export interface SizedShapes {
  /** A size for each open dimension of the inputs. */
  readonly sizes: Sizes;
  readonly shapes: Shapes;
}

/**
 * The shapes at the sizes in `given`. Every other open dimension gets a size that suits its name and its place.
 *
 * @command inspect
 * ### Default sizes
 *
 * Reports that give numbers need a size for each open dimension, and they state the sizes that they use. `--dim` gives
 * others, as in `--dim batch=8`, or `--dim "X[0]=8"` for a dimension without a name.
 *
 * | Dimension | Default size |
 * |---|---|
 * | A batch, by its name or as the first of several axes | 1 |
 * | An image's height and width, and its channels | 224, and 3 |
 * | The samples of an input that is named like audio | 16,000 |
 * | A decoder's past, its new tokens, and its mask | 128, 1, and their sum |
 * | Any other, such as a sequence's length | 128 |
 *
 * If a node would fail at these sizes, lengths of 64, 16 and 1 are tried. A size that depends on data, such as the
 * number of boxes that a detector keeps, is named `data_1`, `data_2` and so on. It counts as large as the graph allows,
 * or as 1 if nothing bounds it, and `--dim data_1=20` supposes another size.
 */
export function shapesAtDefaultSizes(model: Model, given: Sizes): SizedShapes {
  const axes = openAxesOf(model);
  const at = (lengths: Lengths): SizedShapes => {
    const sizes = sizesFor(axes, given, lengths);
    return { sizes, shapes: currentShapes(model, { ...given, ...sizes }) };
  };
  const fits = (lengths: Lengths): boolean => {
    const { length } = at(lengths).shapes.failures();
    return length === 0 || length <= currentShapes(model, given).failures().length;
  };
  return at(LENGTHS.find(fits) ?? LENGTHS[0]);
}

/** The sizes that `shapesAtDefaultSizes` tries first. This infers nothing, so it is quick. */
export function usualSizes(model: Model, given: Sizes, batch = 1): Sizes {
  return sizesFor(openAxesOf(model), given, LENGTHS[0], batch);
}

function openAxesOf(model: Model): OpenAxis[] {
  return model.graph.inputs.flatMap((input) => {
    const { type, value } = input;
    const shape = (isFeedable(model, value) && type?.kind === "tensor" ? type.shape : undefined) ?? [];
    return shape.flatMap((dim, axis) => {
      const symbol = isUnnamed(dim) ? placeOf(input, axis) : dim;
      return typeof symbol === "string" ? { symbol, input: value.name, axis, shape } : [];
    });
  });
}

const isCache = ({ input }: OpenAxis): boolean => /past|cache/i.test(input) && !/encoder|cross/i.test(input);

function sizesFor(axes: readonly OpenAxis[], given: Sizes, lengths: Lengths, batch = 1): Sizes {
  const sizes = new Map<string, number>();
  const choose = (symbol: string, size: number): number => {
    sizes.set(symbol, sizes.get(symbol) ?? ownEntry(given, symbol) ?? size);
    return sizes.get(symbol) ?? size;
  };
  const plain = axes.filter(({ symbol }) => !parseFormula(symbol));
  for (const { symbol, axis, shape } of plain) {
    const isBatch = /batch/i.test(symbol) || (axis === 0 && shape.length > 1 && !/seq|len|time/i.test(symbol));
    if (isBatch) choose(symbol, batch);
  }

  // A decoder with a cache takes one token at a time, and its mask covers the past and that token.
  const past = plain.find((each) => isCache(each) && !sizes.has(each.symbol));
  const tokens = plain.find(({ input, axis }) => axis === 1 && /input_ids|embeds/i.test(input));
  if (past && past.symbol !== tokens?.symbol) {
    const total = choose(past.symbol, lengths.sequence) + (tokens ? choose(tokens.symbol, 1) : 1);
    for (const { symbol, input } of plain) if (/mask/i.test(input) && !/encoder/i.test(input)) choose(symbol, total);
  }
  for (const axis of plain) choose(axis.symbol, lengthOf(axis, lengths));
  for (const axis of axes) {
    const size = parseFormula(axis.symbol)?.compute((symbol) => choose(symbol, lengthOf({ ...axis, symbol }, lengths)));
    if (size !== undefined) choose(axis.symbol, Math.max(Math.floor(size), 0) || 1);
  }
  return Object.fromEntries(sizes);
}

function lengthOf(open: OpenAxis, { sequence, side }: Lengths): number {
  const { symbol, input, axis, shape } = open;
  if (/seq|token/i.test(symbol) || isCache(open)) return sequence;
  if (/channel/i.test(symbol)) return COLOUR_CHANNELS;
  if (/audio|wave|input_values/i.test(input) && shape.length <= 2) return ONE_SECOND_OF_AUDIO;
  const hasColours = [shape.at(-3), shape.at(-1)].includes(COLOUR_CHANNELS);
  if (shape.length === 4 && axis === 1 && !hasColours && shape.at(-1) !== 1) return COLOUR_CHANNELS;
  return /height|width/i.test(symbol) || shape.length >= 4 || (shape.length === 3 && hasColours) ? side : sequence;
}
