import {
  type BoxDetails,
  type GraphCalls,
  type GraphOptions,
  type Overlay,
  overlays,
  type Scene,
  type SceneBox,
} from "../../server/messages";
import { button, checkbox, dropdown } from "../controls";
import { html } from "../dom";
import { renderChanges } from "./change-list";
import { renderDetails, renderLegend } from "./details";
import { listenTo, ZOOM_STEP } from "./gestures";
import { afterPause, type Host, type Notice } from "./host";
import { type MenuEntry, showMenu } from "./menu";
import { Pane, type Surroundings } from "./pane";
import { SearchBox } from "./search-box";

const EDIT_PAUSE_MS = 300;
const CURSOR_PAUSE_MS = 80;
const OVERLAY_TITLES: Record<Overlay, string> = {
  none: "Operators",
  partitions: "Partitions",
  compute: "Compute",
  memory: "Memory",
  findings: "Findings",
};

type Comparison = GraphCalls["start"]["result"];

/** A document's graph, or the two graphs of a comparison with the list of changes. */
export class GraphPage implements Surroundings {
  options: Omit<GraphOptions, "open"> = { overlay: "none", showsHelpers: false };
  private readonly panes: readonly Pane[];
  /** The pane that had the focus last, to which the toolbar applies. */
  private active: Pane;
  private readonly details = html("section", "details", ...renderDetails(null));
  private readonly sidebar = html("aside", "", this.details);
  private readonly legend = html("ul", "legend");
  private readonly failure = html("p", "failure");

  constructor(
    readonly host: Host,
    private readonly comparison: Comparison,
  ) {
    this.active = new Pane("after", comparison ? "After" : "Graph", this);
    this.panes = comparison ? [new Pane("before", "Before", this), this.active] : [this.active];
    this.failure.role = "alert";
    this.details.tabIndex = 0;
    this.details.ariaLabel = "Details";
    const main = html("main", "", ...this.panes.map((pane) => this.frame(pane)), this.sidebar);
    document.body.classList.toggle("comparing", comparison !== null);
    document.body.append(this.toolbar(), this.failure, main, this.legend);

    for (const pane of this.panes) pane.redraw();
    if (comparison) {
      const reveal = (change: number): void => this.panes.forEach((pane) => pane.reveal({ change }));
      this.sidebar.prepend(renderChanges(comparison.changes, reveal));
    }
    host.onNotice = this.follower();
    this.active.canvas.element.focus();
  }

  showScene(scene: Scene): void {
    this.failure.textContent = "";
    this.legend.replaceChildren(...renderLegend(scene));
  }

  showDetails(details: BoxDetails | null): void {
    this.details.replaceChildren(...renderDetails(details));
  }

  readonly showFailure = (error: unknown): undefined => {
    this.failure.textContent = error instanceof Error ? error.message : String(error);
  };

  private follower(): (notice: Notice) => void {
    const { active: pane } = this;
    const redraw = afterPause(EDIT_PAUSE_MS, () => pane.redraw());
    const refresh = afterPause(EDIT_PAUSE_MS, () => pane.refreshDetails());
    const reveal = afterPause(CURSOR_PAUSE_MS, pane.reveal.bind(pane));
    return (notice) => {
      if (notice.type === "cursor") reveal({ position: notice.position });
      else if (notice.type === "edited" || this.options.overlay === "findings") redraw();
      else refresh();
    };
  }

  private frame(pane: Pane): HTMLElement {
    const { element } = pane.canvas;
    element.addEventListener("focus", () => (this.active = pane));
    listenTo(pane, {
      goToText: (box) => this.goToText(box),
      showMenu: (box, x, y) => showMenu(element, { x, y }, this.entriesFor(pane, box), this.actionsFor(box)),
    });
    const title = this.comparison
      ? [html("h2", "", `${element.ariaLabel ?? ""}: ${this.comparison.titles[pane.side]}`)]
      : [];
    return html("div", `pane ${pane.side}`, ...title, element);
  }

  private goToText({ id }: SceneBox): void {
    this.host.ask("goToText", { id }).catch(this.showFailure);
  }

  private entriesFor(pane: Pane, box: SceneBox): MenuEntry[] {
    const toggle = { title: box.state === "open" ? "Close" : "Open", run: () => pane.toggle(box) };
    const centre = { title: "Centre", run: () => pane.canvas.camera.centre(box) };
    const goToText = { title: "Go to the text", run: () => this.goToText(box) };
    return [...(box.state === "plain" ? [] : [toggle]), this.comparison ? centre : goToText];
  }

  private async actionsFor({ id }: SceneBox): Promise<MenuEntry[]> {
    const titles = (await this.host.ask("actions", { id }).catch(this.showFailure)) ?? [];
    return titles.map((title) => ({
      title,
      run: () => void this.host.ask("act", { id, title }).catch(this.showFailure),
    }));
  }

  private setOptions(changes: Partial<GraphOptions>): void {
    this.options = { ...this.options, ...changes };
    for (const pane of this.panes) pane.redraw();
  }

  private toolbar(): HTMLElement {
    const search = new SearchBox({
      search: (query) => this.host.ask("search", { side: this.active.side, query }).catch(this.showFailure),
      reveal: (key) => this.active.reveal({ key }),
      leave: () => this.active.canvas.element.focus(),
    });
    document.addEventListener("keydown", (event) => {
      const isFind = event.key === "f" && (event.ctrlKey || event.metaKey);
      if (!isFind && (event.key !== "/" || search.element.matches(":focus-within"))) return;
      event.preventDefault();
      search.focus();
    });
    const choices = overlays
      .filter((overlay) => !this.comparison || overlay !== "findings")
      .map((value) => ({ value, title: this.comparison && value === "none" ? "Changes" : OVERLAY_TITLES[value] }));
    const zoom = (factor: number) => (): void => this.panes.forEach(({ canvas }) => canvas.camera.zoomBy(factor));
    const fit = (): void => this.panes.forEach(({ canvas: { camera, scene } }) => scene && camera.fit(scene));
    const save = (): void => void this.host.ask("save", this.active.request).catch(this.showFailure);
    const helpers = checkbox("Helpers", (showsHelpers) => this.setOptions({ showsHelpers }));
    helpers.title = "Give a box to each node that computes a size or prepares a weight";
    return html(
      "header",
      "",
      search.element,
      dropdown("Colour by", choices, (overlay) => this.setOptions({ overlay })),
      helpers,
      html(
        "div",
        "tools",
        button("−", "icon", zoom(1 / ZOOM_STEP), "Zoom out"),
        button("Fit", "icon", fit, "Fit the whole drawing"),
        button("+", "icon", zoom(ZOOM_STEP), "Zoom in"),
        button("Reset", "icon", () => this.panes.forEach((pane) => pane.reset()), "Fold as at first"),
        button("SVG", "icon", save, "Export as SVG"),
        button("Panel", "icon", () => (this.sidebar.hidden = !this.sidebar.hidden), "Show or hide the panel"),
      ),
    );
  }
}
