import type { Control } from "./controls";
import { html } from "./dom";

/** Something that the user can ask about a change, such as verifying it. Its element is hidden while it has no answer. */
export interface ResultView {
  readonly element: HTMLElement;
  readonly buttons: readonly Control[];
}

interface Tab {
  readonly label: HTMLElement;
  readonly panel: HTMLElement;
  readonly content: HTMLElement;
}

/**
 * The list of changes and each result take turns in one area above the drawing. The style sheet limits that area's
 * height, so no result can crowd the drawing out.
 */
export class ResultTabs {
  /** The buttons that ask for the results. The page decides where they go. */
  readonly buttonBar = html("div", "result-buttons");
  private readonly labels = html("div", "tab-labels");
  readonly element = html("div", "result-tabs", this.labels);
  private readonly tabs: Tab[] = [];
  /** Told whether the changes are in front, whenever that may have changed. */
  onRender: ((showsChanges: boolean) => void) | undefined;
  private readonly changes: Tab;
  private active: Tab | undefined;

  /** `lead` comes before the changes, and is in front whenever it is not hidden and no other tab has been chosen. */
  constructor(changes: HTMLElement, lead?: { readonly title: string; readonly view: ResultView }) {
    this.labels.role = "tablist";
    if (lead) this.add(lead.title, lead.view);
    this.changes = this.addTab("Changes", changes);
    this.render();
  }

  /** The result has a tab while its element is not hidden. That comes to the front when one of its buttons is pressed. */
  add(title: string, { element, buttons }: ResultView): void {
    const tab = this.addTab(title, element);
    this.buttonBar.append(...buttons);
    // A field among the buttons starts nothing by a click.
    for (const button of buttons.filter((each) => !("placeholder" in each)))
      button.addEventListener("click", () => this.activate(tab));
    new MutationObserver(() => this.render()).observe(element, { attributeFilter: ["hidden"] });
    this.render();
  }

  /** Brings the changes to the front, or else the first tab that is there. */
  showFirst(isOfChanges: boolean): void {
    this.active = isOfChanges ? this.changes : undefined;
    this.render();
  }

  private addTab(title: string, content: HTMLElement): Tab {
    const tab = { label: html("button", "tab-label", title), panel: html("div", "tab-panel", content), content };
    tab.label.role = "tab";
    tab.label.addEventListener("click", () => this.activate(tab));
    tab.panel.role = "tabpanel";
    tab.panel.ariaLabel = title;
    this.tabs.push(tab);
    this.labels.append(tab.label);
    this.element.append(tab.panel);
    return tab;
  }

  private activate(tab: Tab): void {
    this.active = tab;
    this.render();
  }

  private render(): void {
    const present = this.tabs.filter(({ content }) => !content.hidden);
    const front = this.active && present.includes(this.active) ? this.active : present[0];
    this.labels.hidden = present.length < 2;
    for (const tab of this.tabs) {
      tab.label.hidden = !present.includes(tab);
      tab.label.ariaSelected = String(tab === front);
      tab.panel.hidden = tab !== front;
    }
    this.onRender?.(front === this.changes);
  }
}
