import { button } from "./controls";
import { html } from "./dom";

const STEP = 1.25;
const [LEAST, MOST] = [0.25, 4];

/** Buttons, and Ctrl with the wheel, that set `--zoom` on `target`. At 1, the style sheet fits each drawing. */
export function zoomControls(target: HTMLElement): HTMLElement {
  let zoom = 1;
  const zoomBy = (factor: number): void => {
    zoom = Math.min(MOST, Math.max(LEAST, zoom * factor));
    target.style.setProperty("--zoom", String(zoom));
  };
  target.addEventListener(
    "wheel",
    (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      zoomBy(STEP ** (-event.deltaY / 100));
    },
    { passive: false },
  );
  return html(
    "div",
    "zoom",
    button("−", "icon", () => zoomBy(1 / STEP), "Zoom out"),
    button("Fit", "icon", () => zoomBy(1 / zoom), "Fit the drawings"),
    button("+", "icon", () => zoomBy(STEP), "Zoom in"),
  );
}
