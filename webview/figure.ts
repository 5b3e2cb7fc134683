import type { Figure } from "../server/protocol";
import { html, meter } from "./dom";

export function renderFigure({ label, value, detail, share }: Figure): HTMLElement {
  const parts = [html("dt", "", label), html("dd", "value", value), html("dd", "detail", ...meter(share), detail)];
  return html("div", "figure", ...parts);
}
