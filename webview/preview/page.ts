import type { ChartPoint, DrawnPlace, Excerpt, LeftOutState, ShownPreview, Step } from "../../server/protocol";
import { button, type Control } from "../controls";
import { html, withNames } from "../dom";
import type { Host } from "../host";
import { onKeys } from "../keys";
import { ModelPage } from "../model-page";
import { zoomButtons, zoomKeys } from "../pan-zoom";
import { ResultTabs, type ResultView } from "../result-tabs";
import { SpeedupView } from "../speedup-view";
import { ValuesView } from "../values-view";
import { VerificationView } from "../verification";
import { BudgetView } from "./budget";
import { renderChart } from "./chart";
import { ExcerptList } from "./excerpts";
import { Stepper } from "./stepper";

export class PreviewPage extends ModelPage {
  private readonly stepper = new Stepper((step) => this.showStep(step));
  private readonly apply = button("Apply", "primary", () => this.host.send("apply", {}));
  private readonly leaveOut = button(
    "Leave out",
    "secondary",
    () => this.revise(() => this.host.send("leaveOut", {})),
    "Leave the drawn place out (L)",
  );
  private readonly objection = html("p", "objection");
  private readonly leftOut = html("ul", "left-out");
  private readonly notes = html("div", "notes");
  private readonly charts = html("div", "charts");
  private readonly excerpts = new ExcerptList((range) => this.host.send("reveal", range));
  private readonly budget = new BudgetView(this.host);
  private readonly overview = html("div", "overview", this.charts, this.budget.overlay, this.budget.layers);
  private readonly results = new ResultTabs(
    html("div", "changes", this.leftOut, this.stepper.element, this.objection, this.notes),
    { title: "Accuracy", view: this.budget },
  );
  private readonly resultButtons: Control[] = [];
  private preview: ShownPreview | undefined;
  private place: DrawnPlace | undefined;
  private isBusy = false;

  constructor(host: Host) {
    super(host);
    const { excerpts } = this;
    this.addActions(this.apply);
    this.addResult("Verification", new VerificationView(host));
    const showOverlay = (): void => host.send("showOverlay", { overlay: "error" });
    this.addResult("Values", new ValuesView(host, { reveal: (place) => this.choose(place), showOverlay }));
    this.addResult("Speed", new SpeedupView(host));
    this.stepper.tools.append(this.leaveOut);
    this.objection.role = "status";
    this.header.append(this.results.buttonBar, this.results.element);
    onKeys({ l: () => this.leaveOut.click(), ...zoomKeys(excerpts) });
    const zoom = html("div", "zoom", ...zoomButtons(excerpts));
    const key = html("div", "key bar", excerpts.legend, this.stepper.contextTools, zoom);
    this.main.before(key);
    // A budget's chart and table take turns with the drawings, as its tab does with the changes.
    this.results.onRender = (showsChanges) => {
      const hasBudget = this.preview?.budget !== undefined;
      key.hidden = excerpts.element.hidden = hasBudget && !showsChanges;
      if (hasBudget) this.overview.hidden = showsChanges;
    };
    this.main.append(this.overview, excerpts.element);

    host.on("preview", ({ preview, step }) => this.showPreview(preview, step));
    host.on("place", ({ step, place }) => this.showPlace(step, place));
    host.on("undrawn", ({ reason }) => {
      if (this.stepper.step && !this.place) excerpts.showMessage(reason);
    });
    host.on("busy", ({ isBusy }) => {
      this.isBusy = isBusy;
      this.enableActions();
    });
  }

  protected override enableActions(): void {
    const isOff = this.isOutdated || this.isBusy;
    for (const control of this.resultButtons) control.disabled = isOff;
    this.apply.disabled = isOff || !this.preview?.hasEdits;
    this.leaveOut.disabled = isOff || !this.place || this.place.objection !== undefined;
    this.leftOut.inert = isOff;
    this.budget.enable(!isOff);
    this.main.ariaBusy = String(this.isBusy);
  }

  private addResult(title: string, view: ResultView): void {
    this.results.add(title, view);
    this.resultButtons.push(...view.buttons);
  }

  private showPreview(preview: ShownPreview, step: Step | undefined): void {
    const { title, gain, comparison, charts, budget, leftOut } = (this.preview = preview);
    this.title.replaceChildren(...withNames(title));
    this.subtitle.textContent = gain;
    this.notes.replaceChildren(...comparison.notes.map((note) => html("p", "", ...withNames(note))));
    this.charts.replaceChildren(...charts.map((chart) => renderChart(chart, (point) => this.choose(point))));
    this.leftOut.replaceChildren(...leftOut.map((state, index) => this.renderLeftOut(state, index)));
    this.leftOut.hidden = leftOut.length === 0;
    this.budget.show(budget);
    if (budget) this.results.showFirst(false);
    this.stepper.show(preview, step);
  }

  private choose({ range, action }: Pick<ChartPoint, "range" | "action">): void {
    if (range) this.host.send("reveal", range);
    if (action) this.host.send("choose", action);
  }

  private showStep(step: Step | undefined): void {
    this.place = undefined;
    this.notes.hidden = step !== undefined;
    if (!this.preview?.budget) this.overview.hidden = step !== undefined;
    else if (step) this.results.showFirst(true);
    if (step) this.excerpts.element.ariaBusy = "true";
    else if (this.preview) this.draw(this.preview.comparison.excerpts, "");
    this.enableActions();
    this.host.send("step", { step });
  }

  private showPlace({ index, context }: Step, place: DrawnPlace): void {
    const { step } = this.stepper;
    if (step?.index !== index || step.context !== context) return;
    this.place = place;
    this.draw([place.excerpt, ...place.details], place.objection ?? "");
    this.enableActions();
  }

  private revise(send: () => void): void {
    this.stepper.expectRevision();
    send();
  }

  private draw(excerpts: readonly Excerpt[], objection: string): void {
    this.objection.textContent = objection;
    this.excerpts.show(excerpts);
    this.main.scrollTop = 0;
  }

  private renderLeftOut({ isHeld, message }: LeftOutState, index: number): HTMLElement {
    const putBack = button("Put back", "secondary", () => this.revise(() => this.host.send("putBack", { index })));
    return html("li", isHeld ? "bar" : "banner", html("span", "", ...withNames(message)), putBack);
  }
}
