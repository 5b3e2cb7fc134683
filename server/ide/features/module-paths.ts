import { metadataOf } from "../../formats/binary/kept-fields";
import type { Node } from "../../ir/node";

const DEEPEST = 16;

/** `["encoder", "layer.0"]`, from a name such as `/encoder/layer.0/Add` or the scopes of PyTorch's dynamo exporter. */
function recordedPath(node: Node): string[] | undefined {
  if (node.name.includes("/")) return node.name.split("/").slice(0, -1).filter(Boolean).slice(0, DEEPEST);
  const scopes = node.extras && metadataOf(node).get("pkg.torch.onnx.name_scopes");
  if (!scopes) return undefined;
  // A Python list, in which each module's name repeats its parent's, and the last entry is the node itself.
  const modules = Array.from(scopes.matchAll(/'([^']*)'/g), ([, name = ""]) => name).slice(0, -1);
  return modules
    .map((name, index) => {
      const parent = `${modules[index - 1] ?? ""}.`;
      return name.startsWith(parent) ? name.slice(parent.length) : name;
    })
    .filter(Boolean)
    .slice(0, DEEPEST);
}

function commonStart(first: readonly string[], second: readonly string[]): readonly string[] {
  const parting = first.findIndex((name, index) => name !== second[index]);
  return parting < 0 ? first : first.slice(0, parting);
}

/** Each node's module. Exporters leave helpers such as constants without one; they get what their neighbours share. */
export function modulePaths(nodes: readonly Node[]): (readonly string[])[] {
  const paths: (readonly string[])[] = [];
  let previous: readonly string[] = [];
  nodes.forEach((node, index) => {
    const path = recordedPath(node);
    if (!path) return;
    const shared = commonStart(previous, path);
    while (paths.length < index) paths.push(shared);
    paths.push((previous = path));
  });
  while (paths.length < nodes.length) paths.push([]);
  return paths;
}
