import type { Ranking, RankingEntry, Report, Section } from "../server/protocol";
import { button } from "./controls";
import { html, link, withNames } from "./dom";
import { renderFigure } from "./figure";
import type { Host } from "./host";
import { ModelPage } from "./model-page";
import { renderPlace, TableView } from "./table";

/** An entry shows this many of its places at first, and this many more with each click. */
const [FIRST_PLACES, FURTHER_PLACES] = [3, 200];
const CONFIRMATION_MS = 1500;

export class ReportPage extends ModelPage {
  constructor(host: Host) {
    super(host);
    this.main.className = "report";
    host.on("report", (report) => this.showReport(report));
  }

  private showReport({ title, subtitle, figures, notes, fixes = [], rankings, table, sections }: Report): void {
    this.title.replaceChildren(...withNames(title));
    this.subtitle.replaceChildren(...withNames(subtitle));
    this.main.replaceChildren(
      html("dl", "figures", ...figures.map(renderFigure)),
      ...notes.map((note) => html("p", "footnote", ...withNames(note))),
      ...(fixes.length > 0 ? [renderFixes(fixes, this.host)] : []),
      ...rankings.map((ranking) => renderRanking(ranking, this.host)),
      html("section", "", html("h2", "", table.title), new TableView(table, this.host).element),
      html("p", "footnote", table.footnote ?? ""),
      ...sections.map((section) => renderSection(section, this.host)),
    );
    this.main.scrollTop = 0;
  }
}

function renderRanking({ title, entries, footnote }: Ranking, host: Host): HTMLElement {
  const list = html("ol", "ranking", ...entries.map((entry) => renderEntry(entry, host)));
  return html("section", "", html("h2", "", title), list, html("p", "footnote", ...withNames(footnote)));
}

function renderFixes(fixes: RankingEntry["fixes"], host: Host): HTMLElement {
  const buttons = fixes.map(({ label, action }, index) =>
    button(label, index === 0 ? "primary" : "secondary", () => host.send("choose", action)),
  );
  return html("p", "fixes", ...buttons);
}

function renderEntry({ title, gain, text, places, fixes, related }: RankingEntry, host: Host): HTMLElement {
  const others = related.map((entry) => renderEntry(entry, host));
  return html(
    "li",
    "",
    html("h3", "", ...withNames(title)),
    html("p", "", ...withNames(gain)),
    html("p", "advice", ...withNames(text)),
    html("p", "places", ...renderPlaces(places, FIRST_PLACES, host)),
    renderFixes(fixes, host),
    ...(others.length > 0 ? [html("p", "advice", "The same fix cures:"), html("ul", "", ...others)] : []),
  );
}

function renderPlaces(places: RankingEntry["places"], count: number, host: Host): HTMLElement[] {
  const links = places.slice(0, count).map((place) => renderPlace(place, host));
  const rest = places.slice(count);
  if (rest.length === 0) return links;
  const more = link(`and ${rest.length.toLocaleString("en")} more`, () => {
    const further = renderPlaces(rest, FURTHER_PLACES, host);
    more.replaceWith(...further);
    further[0]?.focus();
  });
  return [...links, more];
}

function renderSection({ title, entries }: Section, host: Host): HTMLElement {
  const parts = entries.flatMap(({ label, text, code }) => [
    html("dt", "", label),
    code ? renderCode(label, code, host) : html("dd", "", ...withNames(text)),
  ]);
  return html("section", "", html("h2", "", title), html("dl", "entries", ...parts));
}

function renderCode(label: string, text: string, host: Host): HTMLElement {
  const onClick = (): void => {
    host.send("copy", { text });
    copy.textContent = "Copied";
    setTimeout(() => (copy.textContent = "Copy"), CONFIRMATION_MS);
  };
  const copy = button("Copy", "secondary", onClick, `Copy the code for ${label}`);
  return html("dd", "code", html("pre", "", text), copy);
}
