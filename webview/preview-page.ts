import type { FromWebview, Preview, PreviewStatus } from "../server/messages";
import { renderExcerpts, renderLegend } from "./comparison";
import { button, type Control } from "./controls";
import { html } from "./dom";
import { renderArrowheads } from "./drawing";
import { zoomControls } from "./zoom";

export class PreviewPage {
  private readonly title = html("h1", "");
  private readonly gain = html("p", "gain");
  private readonly reason = html("span", "");
  private readonly notes = html("p", "notes");
  private readonly legend = html("ul", "legend");
  private readonly excerpts = html("main", "excerpts");
  private readonly banner: HTMLElement;
  /** What can be done with a preview only while it fits its document. */
  private readonly actions: readonly Control[];

  constructor(
    root: HTMLElement,
    private readonly send: (message: FromWebview) => void,
  ) {
    this.actions = [button("Apply", "primary", () => send({ type: "apply" }))];
    const refresh = button("Refresh", "secondary", () => send({ type: "refresh" }));
    this.banner = html("div", "banner", this.reason, refresh);
    this.banner.role = "alert";
    this.banner.hidden = true;
    const header = html(
      "header",
      "",
      html("div", "bar", html("div", "summary", this.title, this.gain), html("div", "actions", ...this.actions)),
      this.banner,
      this.notes,
      html("div", "bar", this.legend, zoomControls(this.excerpts)),
    );
    const columns = html("div", "columns", html("h2", "", "Before"), html("h2", "", "After"));
    root.append(header, columns, this.excerpts, renderArrowheads());
  }

  show({ title, gain, comparison }: Omit<Preview, "edits">): void {
    // Messages put names between backticks.
    this.title.replaceChildren(...title.split("`").map((part, index) => (index % 2 ? html("code", "", part) : part)));
    this.gain.textContent = gain;
    this.notes.textContent = comparison.notes.join(" ");
    this.legend.replaceChildren(...renderLegend(comparison));
    this.excerpts.replaceChildren(...renderExcerpts(comparison, (range) => this.send({ type: "reveal", range })));
    this.excerpts.scrollTop = 0;
  }

  setStatus(status: PreviewStatus): void {
    const isOutdated = status.kind === "outdated";
    this.reason.textContent = isOutdated ? status.reason : "";
    this.banner.hidden = !isOutdated;
    this.excerpts.classList.toggle("outdated", isOutdated);
    for (const action of this.actions) action.disabled = isOutdated;
  }
}
