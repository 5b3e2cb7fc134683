import type { Node } from "../../ir/node";
import { modulePaths } from "../features/module-paths";

const DEEPEST = 16;
const DOTTED_NAME = /^[A-Za-z_]\w*(\.\w+)+$/;

/** Each node's module: as the exporter recorded it, or else as the names of the weights tell. */
export function modulesOf(nodes: readonly Node[]): Map<Node, readonly string[]> {
  const recorded = modulePaths(nodes);
  const paths = recorded.some((path) => path.length > 0) ? recorded : pathsByWeights(nodes);
  const modules = new Map<Node, readonly string[]>();
  nodes.forEach((node, index) => {
    const path = paths[index];
    if (path?.length) modules.set(node, path);
  });
  return modules;
}

/** `["layer1.0", "conv1"]` for the reader of `layer1.0.conv1.weight`. */
function weightPath({ inputs }: Node): string[] | undefined {
  for (const input of inputs) {
    // A weight may come through one node, such as a Transpose.
    const weight = input?.producer?.inputs[0] ?? input;
    if (weight?.initializer && DOTTED_NAME.test(weight.name))
      return weight.name
        .split(/\.(?!\d)/)
        .slice(0, -1)
        .slice(0, DEEPEST);
  }
  return undefined;
}

/** A node without weights joins what the weights before and after it share, or else the block that it follows. */
function pathsByWeights(nodes: readonly Node[]): (readonly string[])[] {
  const paths: (readonly string[])[] = [];
  let previous: readonly string[] = [];
  const fill = (end: number, next: readonly string[]): void => {
    const parting = previous.findIndex((name, depth) => name !== next[depth]);
    const isBlock = /\.\d+$/.test(previous[parting] ?? "");
    const path = parting < 0 ? previous : previous.slice(0, parting + Number(isBlock));
    while (paths.length < end) paths.push(path);
  };
  nodes.forEach((node, index) => {
    const path = weightPath(node);
    if (!path) return;
    fill(index, path);
    paths.push((previous = path));
  });
  return paths;
}
