import type { Item } from "./item";
import type { Hue } from "./palette";

export interface Tint {
  readonly hue: Hue;
  /** The opacity of the fill. */
  readonly strength: number;
}

export interface Shade extends Tint {
  /** Says in words what the tint says. */
  readonly text: string;
}

/** An overlay, or the marks of a comparison. It takes the place of the operators' own colours. */
export interface Shading {
  shadeOf(item: Item): Shade | undefined;
  readonly legend: readonly (Tint & { readonly label: string })[];
  readonly note: string;
}
