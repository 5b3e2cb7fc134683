// The one renderer. It turns a scene's shapes into SVG elements, whatever they show.
import type { LegendEntry, Scene, SceneBox, Shape } from "../server/protocol";
import { html, svg } from "./dom";

export function renderShapes(shapes: Shape["children"]): (SVGElement | string)[] {
  return shapes.map((shape) =>
    typeof shape === "string" ? shape : svg(shape.tag, shape.attributes, ...renderShapes(shape.children)),
  );
}

/** Renders the whole scene as an element that the style sheet scales. */
export function renderScene({ width, height, shapes }: Scene, attributes: Shape["attributes"]): SVGElement {
  return svg("svg", { ...attributes, viewBox: `0 0 ${width} ${height}` }, ...renderShapes(shapes));
}

/** Renders one list item for each label. Several scenes may bring the same one. */
export function renderLegend(entries: readonly LegendEntry[]): HTMLElement[] {
  const distinct = entries.filter(({ label }, index) => entries.findIndex((other) => other.label === label) === index);
  distinct.sort((a, b) => (a.order ?? 0) - (b.order ?? 0));
  return distinct.map(({ swatch, swatchWidth, label }) =>
    html(
      "li",
      "",
      svg("svg", { width: swatchWidth, height: 12, "aria-hidden": "true" }, ...renderShapes(swatch)),
      label,
    ),
  );
}

/** Finds the box that an event's target is part of. */
export function boxAt<Box extends SceneBox>(
  scene: Scene<Box> | undefined,
  target: EventTarget | null,
): Box | undefined {
  const id = boxIdAt(target);
  return scene?.boxes.find((box) => box.id === id);
}

export function boxIdAt(target: EventTarget | null): string | undefined {
  return target instanceof Element ? target.closest<SVGElement>(".box")?.dataset.id : undefined;
}
