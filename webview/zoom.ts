import { button } from "./controls";
import { html } from "./dom";
import { onKeys } from "./keys";

const STEP = 1.25;
const [LEAST, MOST] = [0.25, 4];

/** Buttons, keys, and Ctrl with the wheel, that set `--zoom` on `target`. At 1, the style sheet fits each drawing. */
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
  const [out, fit, closer] = [() => zoomBy(1 / STEP), () => zoomBy(1 / zoom), () => zoomBy(STEP)];
  onKeys({ "-": out, "0": fit, "+": closer, "=": closer });
  return html(
    "div",
    "zoom",
    button("−", "icon", out, "Zoom out (-)"),
    button("Fit", "icon", fit, "Fit the drawings (0)"),
    button("+", "icon", closer, "Zoom in (+)"),
  );
}
