import {
  type BoxDetails,
  type ChangeList,
  type CostList,
  type GraphOptions,
  type GraphSubject,
  type Overlay,
  isMeasuredOverlay,
  overlays,
  type GraphScene,
  type GraphBox,
} from "../../server/protocol";
import { button, checkbox, dropdown } from "../controls";
import { debounce } from "../debounce";
import { html } from "../dom";
import type { Host } from "../host";
import { Page } from "../page";
import { zoomButtons } from "../pan-zoom";
import { renderLegend } from "../scene";
import { SpeedupView } from "../speedup-view";
import { ValuesView } from "../values-view";
import { PairVerificationView } from "../verification";
import { ChangeListView } from "./change-list";
import { CostListView } from "./cost-list";
import { listenTo } from "./gestures";
import { type MenuEntry, showMenu } from "./menu";
import { Pane, type PaneOwner } from "./pane";
import { SearchBox } from "./search-box";
import { SidePanel } from "./side-panel";
import type { PageState } from "./state";

const EDIT_PAUSE_MS = 300;
const CURSOR_PAUSE_MS = 80;
const OVERLAY_TITLES: Record<Overlay, string> = {
  none: "Operators",
  partitions: "Partitions",
  compute: "Compute",
  memory: "Memory",
  findings: "Findings",
  values: "Values",
  time: "Time",
  error: "Error",
  precision: "Precision",
};

export async function showGraphPage(host: Host<PageState>): Promise<GraphPage> {
  const { changes, overlay, ...subject } = await host.request("start", {});
  return new GraphPage(host, subject, changes, overlay);
}

/** A document's graph, or the two graphs of a comparison with the list of changes. */
class GraphPage extends Page<PageState> implements PaneOwner {
  options: Omit<GraphOptions, "open">;
  private readonly panes: readonly Pane[];
  /** The pane that had the focus last, to which the toolbar applies. */
  private active: Pane;
  private readonly sidePanel: SidePanel;
  private readonly costs: CostListView | undefined;
  private overlayChoice: HTMLElement | undefined;
  private readonly legend = html("ul", "legend");
  private readonly headings = { before: html("h2", ""), after: html("h2", "") };

  constructor(
    host: Host<PageState>,
    private subject: GraphSubject,
    private readonly comparison: ChangeList | undefined,
    overlay: Overlay | undefined,
  ) {
    super(host);
    const { state } = host;
    this.options = { overlay: "none", showsHelpers: false, ...state?.options, ...(overlay && { overlay }) };
    const rank = async (): Promise<CostList | undefined> =>
      (await host.request("rank", { side: "after" }).catch(this.showFailure)) ?? undefined;
    this.costs = comparison ? undefined : new CostListView(rank, (target) => this.active.reveal(target));
    this.sidePanel = new SidePanel(this.costs);
    const after = (this.active = new Pane("after", comparison ? "After" : "Graph", this));
    const before = comparison && new Pane("before", "Before", this);
    this.panes = before ? [before, after] : [after];
    this.header.append(...this.toolbar());
    this.main.append(...this.panes.map((pane) => this.frame(pane)), this.sidePanel.element);
    document.body.append(this.legend);
    this.showTitles();

    if (before) {
      before.linkTo(after);
      after.linkTo(before);
    }
    for (const pane of this.panes) pane.start(state?.panes[pane.side]);
    if (before) this.showComparison(comparison, before, after);
    this.listenForUpdates();
    if (!state) {
      this.noteChange();
      after.canvas.element.focus();
    }
  }

  noteChange(): void {
    const { host, subject, options } = this;
    const panes = Object.fromEntries(this.panes.map(({ side, state }) => [side, state ?? host.state?.panes[side]]));
    host.saveState({ origin: subject.origin, options, panes });
  }

  showScene({ legend, notes, isSketch }: GraphScene): void {
    this.showFailure("");
    // The ranking comes after the drawing, which it would otherwise hold up.
    if (!isSketch) this.costs?.refresh();
    this.legend.replaceChildren(...renderLegend(legend), ...notes.map((note) => html("li", "note", note)));
  }

  showDetails(pane: Pane, details: BoxDetails | null): void {
    if (pane === this.active) this.sidePanel.show(details);
  }

  private showTitles(): void {
    for (const { side } of this.panes) this.headings[side].textContent = this.subject.titles[side] ?? "";
  }

  private showComparison(first: ChangeList, before: Pane, after: Pane): void {
    const { host, panes } = this;
    const view = new ChangeListView({
      reveal: (change, kind) => {
        this.active = kind === "removed" ? before : after;
        for (const pane of panes) pane.reveal({ change });
      },
      swap: () => void host.request("swap", {}).catch(this.showFailure),
    });
    const values = new ValuesView(host, {
      reveal: ({ keys }) => {
        for (const pane of panes) {
          const key = keys?.[pane.side];
          if (key !== undefined) pane.reveal({ key });
        }
      },
      showOverlay: () => this.showOverlay("error"),
      noteResult: (hasResult) => {
        if (hasResult || this.options.overlay === "error") this.showOverlay(hasResult ? "error" : "none");
      },
    });
    view.results.add("Verification", new PairVerificationView(host));
    view.results.add("Values", values);
    view.results.add("Speed", new SpeedupView(host));
    this.main.before(view.element);
    view.show(first);
    host.on("uncompared", ({ reason }) => view.showOutdated(reason));
    host.on("compared", ({ changes, ...subject }) => {
      this.showSubject(subject);
      for (const pane of panes) pane.redraw();
      view.show(changes);
    });
  }

  private showSubject(subject: GraphSubject): void {
    this.subject = subject;
    this.showTitles();
    this.noteChange();
  }

  /** All of these updates but a rename are for a document, which has a single pane. */
  private listenForUpdates(): void {
    const { host, active: pane } = this;
    const redraw = debounce(EDIT_PAUSE_MS, () => pane.redraw());
    const refresh = debounce(EDIT_PAUSE_MS, () => pane.refreshDetails());
    host.on("edited", () => {
      this.costs?.invalidate();
      redraw();
    });
    host.on("findings", () => (this.options.overlay === "findings" ? redraw() : refresh()));
    host.on(
      "cursor",
      debounce(CURSOR_PAUSE_MS, (position) => pane.reveal({ position })),
    );
    host.on("overlay", ({ overlay }) => this.showOverlay(overlay));
    host.on("renamed", (subject) => {
      this.showSubject(subject);
      if (!this.comparison) redraw();
    });
  }

  private frame(pane: Pane): HTMLElement {
    const { element } = pane.canvas;
    element.addEventListener("focus", () => (this.active = pane));
    listenTo(pane, {
      goToText: (box) => this.goToText(box),
      showMenu: (box, x, y) => showMenu(element, { x, y }, this.entriesFor(pane, box), this.actionsFor(box)),
    });
    return html("div", `pane ${pane.side}`, this.headings[pane.side], element);
  }

  private goToText({ id }: GraphBox): void {
    this.host.request("goToText", { id }).catch(this.showFailure);
  }

  private entriesFor(pane: Pane, box: GraphBox): MenuEntry[] {
    const toggle = { title: box.state === "open" ? "Close" : "Open", run: () => pane.toggle(box) };
    const centre = { title: "Centre", run: () => pane.canvas.camera.centre(box) };
    const goToText = { title: "Go to the text", run: () => this.goToText(box) };
    return [...(box.state === "plain" ? [] : [toggle]), this.comparison ? centre : goToText];
  }

  private async actionsFor({ id }: GraphBox): Promise<MenuEntry[]> {
    const titles = (await this.host.request("actions", { id }).catch(this.showFailure)) ?? [];
    return titles.map((title) => ({
      title,
      run: () => void this.host.request("act", { id, title }).catch(this.showFailure),
    }));
  }

  private setOptions(changes: Partial<GraphOptions>): void {
    this.options = { ...this.options, ...changes };
    for (const pane of this.panes) pane.redraw();
  }

  private showOverlay(overlay: Overlay): void {
    this.setOptions({ overlay });
    this.overlayChoice?.replaceWith((this.overlayChoice = this.overlayDropdown()));
  }

  private overlayDropdown(): HTMLElement {
    const needsDocument = (overlay: Overlay): boolean =>
      overlay === "findings" || (isMeasuredOverlay(overlay) && overlay !== "error");
    const choices = overlays
      .filter((overlay) => !this.comparison || !needsDocument(overlay))
      .map((value) => ({ value, title: this.comparison && value === "none" ? "Changes" : OVERLAY_TITLES[value] }));
    return dropdown("Colour by", choices, (overlay) => this.setOptions({ overlay }), this.options.overlay);
  }

  private toolbar(): HTMLElement[] {
    const search = new SearchBox({
      search: (query) => this.host.request("search", { side: this.active.side, query }).catch(this.showFailure),
      reveal: (key) => this.active.reveal({ key }),
      leave: () => this.active.canvas.element.focus(),
    });
    const startSearch = (event: KeyboardEvent): void => {
      const isFind = event.key === "f" && (event.ctrlKey || event.metaKey);
      if (!isFind && (event.key !== "/" || search.element.matches(":focus-within"))) return;
      event.preventDefault();
      event.stopPropagation();
      search.focus();
    };
    // Before the dropdown, which would take the F for the start of a choice.
    document.addEventListener("keydown", startSearch, { capture: true });
    const save = (): void => void this.host.request("save", this.active.request).catch(this.showFailure);
    const helpers = checkbox("Helpers", (showsHelpers) => this.setOptions({ showsHelpers }), this.options.showsHelpers);
    helpers.title = "Give a box to each node that computes a size or prepares a weight";
    return [
      search.element,
      (this.overlayChoice = this.overlayDropdown()),
      helpers,
      html(
        "div",
        "tools",
        ...zoomButtons({ zoomBy: (factor) => this.active.zoomBy(factor), fit: () => this.active.fit() }),
        button("Reset", "icon", () => this.panes.forEach((pane) => pane.reset()), "Fold as at first"),
        button("SVG", "icon", save, "Export as SVG"),
        ...(this.costs ? [button("Costs", "icon", () => this.sidePanel.toggleCosts(), "Rank layers and tensors")] : []),
        button("Panel", "icon", () => this.sidePanel.toggle(), "Show or hide the panel"),
      ),
    ];
  }
}
