import { currentShapes } from "../../analysis/current-shapes";
import type { Item } from "../../draw/graph/item";
import { firstOpening, openByIds, type Opening } from "../../draw/graph/opening";
import type { Palette } from "../../draw/graph/palette";
import { sceneOf } from "../../draw/graph/scene";
import type { Shading } from "../../draw/graph/shading";
import { Tree } from "../../draw/graph/tree";
import type { Model } from "../../ir/model";
import type { Node } from "../../ir/node";
import type { Value } from "../../ir/value";
import type { GraphOptions, Scene, Settings } from "../../messages";
import { modulesOf } from "./modules";
import { overlayOf } from "./overlays";

export function treeOf(model: Model, dims: Settings["dims"], showsHelpers: boolean): Tree {
  return new Tree(model, { shapes: currentShapes(model, dims), showsHelpers, modulesOf });
}

/** One model as a panel shows it. It keeps the folding, so that opening a box costs only the layout. */
export class Picture {
  private readonly trees = new Map<boolean, Tree>();
  private last: Opening | undefined;

  constructor(
    readonly model: Model,
    private readonly settings: Settings,
  ) {}

  /** `marks` are shown unless the overlay is one that follows from the model. */
  draw({ open, overlay, showsHelpers }: GraphOptions, palette: Palette, marks?: Shading): Scene {
    const { root } = this.treeFor(showsHelpers);
    this.last = open ? openByIds(root, open) : firstOpening(root);
    const shading =
      overlay === "none" || overlay === "findings" ? marks : overlayOf(overlay, this.model, this.settings);
    return sceneOf(this.model, this.last, palette, shading);
  }

  pathTo(subject: Node | Value | undefined, { showsHelpers, open = [] }: GraphOptions): string[] {
    const tree = this.treeFor(showsHelpers);
    const item = subject && tree.itemOf(subject, openByIds(tree.root, open).items);
    return item?.path.map(({ id }) => id) ?? [];
  }

  boxWithId(id: string): Item | undefined {
    return this.last?.visible.find((item) => item.id === id);
  }

  private treeFor(showsHelpers: boolean): Tree {
    const tree = this.trees.get(showsHelpers) ?? treeOf(this.model, this.settings.dims, showsHelpers);
    this.trees.set(showsHelpers, tree);
    return tree;
  }
}
