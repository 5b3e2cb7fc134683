import type { ActionRef, TuneGoal, TuningReport } from "../server/protocol";
import { budgetFields } from "./budget-fields";
import { button, type Control, dropdown } from "./controls";
import { html, withNames } from "./dom";
import type { Host } from "./host";
import { ModelPage } from "./model-page";
import { renderChart } from "./preview/chart";
import { TableView } from "./table";

const PREFERENCES = [
  { value: "speed", title: "Fastest" },
  { value: "size", title: "Smallest" },
] as const;

/** The candidates that tuning has measured. The header's buttons act on the selected one. */
export class TuningPage extends ModelPage {
  private readonly candidateActions: Control[];
  private action: ActionRef | undefined;
  private markdown = "";

  constructor(host: Host) {
    super(host);
    const onAction = (command: "choose" | "saveRecipe") => () => this.action && host.send(command, this.action);
    this.candidateActions = [
      button("Preview and Apply…", "primary", onAction("choose")),
      button("Save as Recipe…", "secondary", onAction("saveRecipe")),
    ];
    this.addActions(
      ...this.candidateActions,
      button("Copy Report", "secondary", () => host.send("copy", { text: this.markdown })),
    );
    this.main.className = "report tuning";
    host.on("tuning", ({ report, selected }) => this.showReport(report, selected));
  }

  protected override enableActions(): void {
    super.enableActions();
    for (const control of this.candidateActions) control.disabled ||= !this.action;
  }

  private showReport(report: TuningReport, selected: string): void {
    const { host } = this;
    const { headline, table, charts, candidates, dropped, method } = report;
    const candidate = candidates.find(({ id }) => id === selected);
    [this.action, this.markdown] = [candidate?.action, report.markdown];
    this.title.replaceChildren(...withNames(headline));
    const rows = table.rows.map((row) => ({ ...row, isSelected: row.id === selected }));
    const reasons = dropped.flatMap(({ title, reason }) => [
      html("dt", "", title),
      html("dd", "", ...withNames(reason)),
    ]);
    this.main.replaceChildren(
      new TableView({ ...table, rows }, host).element,
      html(
        "div",
        "charts",
        ...charts.map((chart) => renderChart(chart, ({ id }) => id && host.send("select", { id }))),
      ),
      this.renderForm(report),
      ...section(candidate?.title ?? "", paragraphs(candidate?.notes ?? [])),
      ...section("Dropped", reasons.length > 0 ? [html("dl", "entries", ...reasons)] : []),
      ...section("Method", paragraphs(method)),
    );
    this.enableActions();
  }

  private renderForm({ goal, limits }: TuningReport): HTMLElement {
    let { prefer } = goal;
    const { labels, read } = budgetFields(limits, () => again.click());
    const typed = (): TuneGoal => ({ ...goal, ...read(), prefer });
    const again = button("Tune Again", "secondary", () => this.host.send("tune", typed()));
    return html(
      "div",
      "budget-form",
      dropdown("What to prefer", PREFERENCES, (value) => (prefer = value), prefer),
      "within",
      ...labels,
      again,
      button("Choose samples…", "secondary", () => this.host.send("pickSamples", {})),
    );
  }
}

const paragraphs = (texts: readonly string[]): HTMLElement[] => texts.map((text) => html("p", "", ...withNames(text)));

const section = (title: string, content: readonly HTMLElement[]): HTMLElement[] =>
  content.length > 0 ? [html("section", "", html("h2", "", title), ...content)] : [];
