import type { Place, Table, TableRow } from "../server/protocol";
import { html, link, meter } from "./dom";
import type { Host } from "./host";

/** A table shows this many rows at first, and this many more with each click. */
const PAGE_ROWS = 200;

/** Puts `layer.2` before `layer.10`. */
const collator = new Intl.Collator("en", { numeric: true });

interface Sorting {
  /** 0 is the column of the rows' headings. */
  readonly column: number;
  readonly isDescending: boolean;
}

/** A table whose rows lead to the text or select something. If its cells have an order, a column's heading sorts it. */
export class TableView {
  readonly element: HTMLElement;
  private readonly body = html("tbody", "");
  private readonly headings: HTMLElement[];
  private readonly footer = html("p", "footnote");
  private sorting: Sorting | undefined;
  private words: string[] = [];

  /** The rows of a table that can be sorted arrive in the descending order of its last column. */
  constructor(
    private readonly table: Table,
    private readonly host: Host,
  ) {
    const isSortable = table.rows[0]?.cells.every(({ order }) => order !== undefined) ?? false;
    if (isSortable) this.sorting = { column: table.columns.length - 1, isDescending: true };
    this.headings = table.columns.map((title, column) =>
      html("th", this.classOf(column), isSortable ? link(title, () => this.sortBy(column)) : title),
    );
    const head = html("thead", "", html("tr", "", ...this.headings));
    this.element = html("div", "", html("table", "", head, this.body), this.footer);
    this.render();
  }

  /** Leaves the rows that hold each word of the query. */
  filter(query: string): void {
    this.words = query.toLowerCase().match(/\S+/g) ?? [];
    this.render();
  }

  private sortBy(column: number): void {
    // Numbers start with the largest, and texts with A.
    const isDescending = this.sorting?.column === column ? !this.sorting.isDescending : !this.isText(column);
    this.sorting = { column, isDescending };
    this.render();
  }

  private isText(column: number): boolean {
    const [row] = this.table.rows;
    return row !== undefined && typeof orderOf(row, column) === "string";
  }

  private classOf(column: number): string {
    return this.isText(column) ? "text" : "";
  }

  private render(): void {
    const { sorting, words } = this;
    this.headings.forEach((heading, column) => {
      heading.ariaSort = sorting?.column !== column ? null : sorting.isDescending ? "descending" : "ascending";
    });
    const rows = this.table.rows.filter((row) => words.every((word) => textOf(row).includes(word)));
    if (sorting) rows.sort((a, b) => (sorting.isDescending ? -1 : 1) * compare(a, b, sorting.column));
    this.body.replaceChildren();
    this.append(rows);
    if (rows.length === 0 && words.length > 0) this.footer.append("No row matches.");
  }

  private append(rows: readonly TableRow[]): void {
    this.body.append(...rows.slice(0, PAGE_ROWS).map((row) => this.renderRow(row)));
    const rest = rows.slice(PAGE_ROWS);
    const more = link(`and ${rest.length.toLocaleString("en")} more`, () => this.append(rest));
    this.footer.replaceChildren(...(rest.length > 0 ? [more] : []));
  }

  private renderRow({ id, heading, range, places = [], isSelected = false, cells }: TableRow): HTMLElement {
    const { host } = this;
    const select = id === undefined ? undefined : link(heading, () => host.send("select", { id }));
    const name = isSelected ? `✓ ${heading}` : (select ?? breakable(renderPlace({ label: heading, range }, host)));
    const below = places.length > 0 ? [html("p", "places", ...places.map((place) => renderPlace(place, host)))] : [];
    const data = cells.map(({ value, share }, index) => html("td", this.classOf(index + 1), value, ...meter(share)));
    const row = html("tr", "", html("th", "text", name, ...below), ...data);
    row.ariaCurrent = String(isSelected);
    return row;
  }
}

export function renderPlace({ label, range, action }: Place, host: Host): HTMLElement {
  if (action) return link(label, () => host.send("choose", action));
  return range ? link(label, () => host.send("reveal", range)) : html("span", "", label);
}

/** Lets a long path wrap after a slash, and not within a word. */
function breakable(element: HTMLElement): HTMLElement {
  element.replaceChildren(...element.textContent.split(/(?<=\/)/).flatMap((part) => [part, html("wbr", "")]));
  return element;
}

function orderOf({ heading, cells }: TableRow, column: number): number | string | undefined {
  return column === 0 ? heading : cells[column - 1]?.order;
}

function compare(first: TableRow, second: TableRow, column: number): number {
  const [a = 0, b = 0] = [orderOf(first, column), orderOf(second, column)];
  return typeof a === "number" && typeof b === "number" ? a - b : collator.compare(String(a), String(b));
}

function textOf({ heading, places = [], cells }: TableRow): string {
  const texts = cells.flatMap(({ order }) => (typeof order === "string" ? order : []));
  return [heading, ...places.map(({ label }) => label), ...texts].join(" ").toLowerCase();
}
