import type { ActionRef, BudgetPreview } from "../../server/protocol";
import { budgetFields } from "../budget-fields";
import { button, type Control } from "../controls";
import { html, link, withNames } from "../dom";
import { renderFigure } from "../figure";
import type { Host } from "../host";
import type { ResultView } from "../result-tabs";
import { boxIdAt, renderLegend, renderScene } from "../scene";
import { renderPlace, TableView } from "../table";

/** The size and the error of a result with a budget, and the fields in which another budget is typed. */
export class BudgetView implements ResultView {
  readonly element = html("section", "budget");
  readonly buttons = [];
  /** These two stand beside and under the chart. */
  readonly overlay = html("figure", "overlay");
  readonly layers = html("section", "layers");
  private controls: Control[] = [];

  constructor(private readonly host: Host) {
    this.show(undefined);
  }

  show(preview: BudgetPreview | undefined): void {
    this.element.hidden = this.overlay.hidden = this.layers.hidden = !preview;
    if (!preview) return;
    const { host } = this;
    const { figures, miss, action, forced, table } = preview;
    this.element.replaceChildren(
      ...(miss === undefined ? [] : [html("p", "failure", ...withNames(miss))]),
      html("dl", "figures", ...figures.map(renderFigure)),
      ...(action ? [this.renderForm(preview, action)] : []),
      html("p", "places", ...forced.map((place) => renderPlace(place, host))),
      ...preview.notes.map((note) => html("p", "footnote", ...withNames(note))),
    );
    this.showOverlay(preview.overlay);
    this.layers.hidden = table.rows.length === 0;
    const rows = new TableView(table, host).element;
    this.layers.replaceChildren(html("h2", "", table.title), html("p", "footnote", table.footnote ?? ""), rows);
  }

  enable(isOn: boolean): void {
    for (const control of this.controls) control.disabled = !isOn;
  }

  private renderForm({ limits }: BudgetPreview, action: ActionRef): HTMLElement {
    const { labels, read } = budgetFields(limits, () => plan.click());
    const choose = (): void => this.host.send("choose", { ...action, options: { ...action.options, ...read() } });
    const plan = button("Meet this budget", "secondary", choose);
    const samples = button("Choose samples…", "secondary", () => this.host.send("pickSamples", {}));
    this.controls = [plan, samples];
    return html("div", "budget-form", "Budget", ...labels, plan, samples);
  }

  private showOverlay({ scene, places }: BudgetPreview["overlay"]): void {
    const drawing = renderScene(scene, { class: "drawing", role: "group", "aria-label": "Precision" });
    drawing.style.setProperty("--natural-width", `${scene.width}px`);
    drawing.addEventListener("click", ({ target }) => {
      const range = places.find(({ id }) => id === boxIdAt(target))?.range;
      if (range) this.host.send("reveal", range);
    });
    const open = link("Show in the graph", () => this.host.send("showOverlay", { overlay: "precision" }));
    this.overlay.replaceChildren(
      html("figcaption", "bar", html("h2", "", "Precision"), open),
      html("ul", "legend", ...renderLegend(scene.legend)),
      html("div", "map", drawing),
    );
  }
}
