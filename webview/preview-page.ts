import type { Preview, ToWebview } from "../server/messages";
import { renderChart } from "./chart";
import { renderExcerpts, renderLegend } from "./comparison";
import { button } from "./controls";
import { html, withNames } from "./dom";
import { renderArrowheads } from "./drawing";
import { Page, type Send } from "./page";
import { VerificationView } from "./verification";
import { zoomControls } from "./zoom";

export class PreviewPage extends Page {
  private readonly verification = new VerificationView(this.send);
  private readonly notes = html("div", "notes");
  private readonly charts = html("div", "charts");
  private readonly legend = html("ul", "legend");
  private readonly excerpts = html("div", "excerpts");
  private readonly main: HTMLElement;

  constructor(root: HTMLElement, send: Send) {
    super(root, send);
    const apply = button("Apply", "primary", () => send({ type: "apply" }));
    this.addActions(...this.verification.buttons, apply);
    this.header.append(this.verification.element);
    const key = html(
      "div",
      "key",
      html("div", "bar", this.legend, zoomControls(this.excerpts)),
      html("div", "columns", html("h2", "", "Before"), html("h2", "", "After")),
    );
    this.main = html("main", "", this.notes, this.charts, key, this.excerpts);
    root.append(this.main, renderArrowheads());
  }

  protected show(message: ToWebview): void {
    if (message.type === "show") this.showPreview(message);
    if (message.type === "verification") this.verification.show(message.state);
  }

  private showPreview({ title, gain, comparison, charts }: Omit<Preview, "edits">): void {
    this.title.replaceChildren(...withNames(title));
    this.subtitle.textContent = gain;
    this.notes.replaceChildren(...comparison.notes.map((note) => html("p", "", ...withNames(note))));
    this.charts.replaceChildren(...charts.map((chart) => renderChart(chart, this.send)));
    this.legend.replaceChildren(...renderLegend(comparison));
    this.excerpts.replaceChildren(...renderExcerpts(comparison, (range) => this.send({ type: "reveal", range })));
    this.main.scrollTop = 0;
  }
}
