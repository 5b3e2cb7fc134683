import { isDeepStrictEqual } from "node:util";
import { Pins } from "../../analysis/pins";
import type { Editor } from "../../ir/editor";
import { type Node, operatorName } from "../../ir/node";
import { Numbering } from "../../ir/numbering";
import { dependencyOrder } from "../../ir/order";
import type { Value } from "../../ir/value";
import { sharedOptions } from "../options/shared";
import { definePass } from "../pass";
import { FENCE_PREFIX, hasPlan, isOfPlan, PREFIX } from "./names";

/**
 * @pass remove-recompute
 * Takes out the duplicates and fences of `recompute`, and leaves the order. It goes by structure, since the model may
 * have been edited since.
 */
export const removeRecompute = definePass({
  id: "remove-recompute",
  title: "Remove the duplicates and fences of the memory plan",
  changes: "nothing",
  options: sharedOptions("keep"),
  places: "rewrites",
  actions(model) {
    return hasPlan(model) ? [{ title: this.title }] : [];
  },
  apply(editor, { keep }) {
    const { graph } = editor.model;
    const pins = new Pins(editor.model, keep);
    const isFree = (value: Value | undefined): boolean => !value || pins.of(value) === undefined;
    const nodes = dependencyOrder(graph).nodes;
    const ours = nodes.filter((node) => isOfPlan(node) && node.outputs.every(isFree));
    const constants = new Set(ours.filter(isOfFence).flatMap(({ inputs }) => inputs));
    for (const node of ours) bypassGate(editor, node);
    mergeCopies(editor, nodes, new Set(ours.filter((node) => !isOfFence(node))));
    for (const node of ours.toReversed()) if (!node.outputs.some((output) => output?.isUsed)) editor.eraseNode(node);
    for (const value of constants) {
      if (!value?.initializer || value.isUsed || !isFree(value)) continue;
      editor.removeInitializer(value);
      editor.discard(value);
    }
    // A copy that remains has lost its original, so it becomes an ordinary node.
    for (const output of ours.flatMap((node) => (node.removed || isOfFence(node) ? [] : node.outputs))) {
      if (output?.name.startsWith(PREFIX)) editor.rename(output, editor.freshName(output.name.slice(PREFIX.length)));
    }
    return {};
  },
});

function isOfFence({ outputs: [output] }: Node): boolean {
  return output?.name.startsWith(FENCE_PREFIX) ?? false;
}

/** A gate reshapes a value to its own shape, joined with a token. */
function bypassGate(editor: Editor, node: Node): void {
  const [[value, dims], [gated]] = [node.inputs, node.outputs];
  if (!value || !gated || !node.is("Reshape") || !isOfFence(node) || !dims?.producer?.is("Concat")) return;
  const shape = dims.producer.inputs[0]?.producer;
  if (shape?.is("Shape") && shape.attributes.length === 0 && shape.inputs[0] === value)
    editor.replaceUses(gated, value);
}

/** The readers of a copy go back to an earlier node with the same operator, attributes and inputs. */
function mergeCopies(editor: Editor, nodes: readonly Node[], copies: ReadonlySet<Node>): void {
  const ids = new Numbering();
  const idOf = (value: Value | undefined): number => ids.of(value);
  const originals = new Map<string, Node[]>();
  for (const node of nodes) {
    const key = `${operatorName(node)} ${node.inputs.map(idOf).join()} ${node.outputs.map((each) => !each).join()}`;
    const alike = originals.get(key) ?? [];
    originals.set(key, alike);
    if (!copies.has(node)) {
      alike.push(node);
      continue;
    }
    const isEqual = (other: Node): boolean => isDeepStrictEqual(other.attributes, node.attributes);
    const isNamesake = (other: Node): boolean => PREFIX + (other.outputs[0]?.name ?? "") === node.outputs[0]?.name;
    const original = alike.find((other) => isNamesake(other) && isEqual(other)) ?? alike.find(isEqual);
    node.outputs.forEach((output, index) => {
      const twin = original?.outputs[index];
      if (output && twin) editor.replaceUses(output, twin);
    });
  }
}
