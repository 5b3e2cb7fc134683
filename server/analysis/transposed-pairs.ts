import { sameBytes } from "../formats/files/file-content";
import { elementInfo } from "../ir/element-type";
import { latin1Of } from "../ir/elements";
import { groupsOf } from "../ir/group-by";
import type { Tensor } from "../ir/tensor";
import { transposedMatrix } from "../ops/derived/transposition";

/** Where the elements that tell matrices apart lie, as shares of the rows and of the columns. */
const PROBES = [
  [0.5, 0.25],
  [0.3, 0.9],
  [0.8, 0.6],
] as const;

function probesOf({ dims, content, elementType }: Tensor, isTransposed: boolean): string {
  const [rows = 0, columns = 0] = dims;
  const width = elementInfo(elementType).bits / 8;
  const elements = PROBES.map(([first, second]) => {
    const [down, across] = isTransposed ? [second, first] : [first, second];
    return content.read((Math.floor(down * rows) * columns + Math.floor(across * columns)) * width, width);
  });
  return `${(isTransposed ? dims.toReversed() : dims).join()} ${Buffer.concat(elements).toString("hex")}`;
}

/** A transpose leaves the diagonal in its place. */
function diagonalElementOf({ dims: [rows = 0, columns = 0], content, elementType }: Tensor): string {
  const width = elementInfo(elementType).bits / 8;
  return latin1Of(content.read(Math.floor(Math.min(rows, columns) / 2) * (columns + 1) * width, width));
}

/**
 * The matrices of 16 or 32 bits that are each other's transposes bit for bit, as a language model's table and its output
 * head often are. Each item is in at most one pair, the earlier one first. A matrix is read whole only if a few of its
 * elements match another's.
 */
export function transposedPairs<Item>(items: Iterable<Item>, tensorOf: (item: Item) => Tensor): [Item, Item][] {
  const matrices = [...items].filter((item) => {
    const { dims, elementType, elementCount, problem } = tensorOf(item);
    const isReadable = problem === undefined && [16, 32].includes(elementInfo(elementType).bits);
    return dims.length === 2 && elementCount > 0 && isReadable;
  });
  const kindOf = ({ elementType, dims }: Tensor): string => `${elementType} ${Math.min(...dims)} ${Math.max(...dims)}`;
  const pairs: [Item, Item][] = [];
  const alike = groupsOf(matrices, (item) => kindOf(tensorOf(item))).filter(({ length }) => length > 1);
  for (const group of alike.flatMap((items) => groupsOf(items, (item) => diagonalElementOf(tensorOf(item))))) {
    const waiting = new Map<string, Item>();
    for (const item of group.length > 1 ? group : []) {
      const tensor = tensorOf(item);
      const key = probesOf(tensor, true);
      const earlier = waiting.get(key);
      const transpose = earlier && transposedMatrix(tensorOf(earlier));
      if (earlier && transpose && sameBytes(transpose.content, tensor.content)) {
        pairs.push([earlier, item]);
        waiting.delete(key);
      } else waiting.set(probesOf(tensor, false), item);
    }
  }
  return pairs;
}
