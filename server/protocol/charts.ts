// The charts of a preview.
import type { ActionRef } from "./actions";
import type { Point, Scene } from "./scene";
import type { Range } from "./text";

export interface Chart extends ChartData<PlottedPoint>, Scene {}

export interface ChartData<Datum extends ChartPoint = ChartPoint> {
  readonly title: string;
  /** What a click does. */
  readonly hint: string;
  /**
   * Steps hold each value until the next, a curve shows each of its points, and a line only the marked ones. A scatter
   * plot joins none.
   */
  readonly style: "steps" | "curve" | "line" | "scatter";
  readonly x: Axis;
  readonly y: Axis;
  /** A horizontal line, such as a budget. */
  readonly limit?: { readonly y: number; readonly label: string } | undefined;
  readonly series: readonly Series<Datum>[];
}

export interface Axis {
  readonly title: string;
  /** In rising order. The first and the last are the axis's ends. */
  readonly ticks: readonly { readonly value: number; readonly label: string }[];
}

export interface Series<Datum extends ChartPoint = ChartPoint> {
  readonly label: string;
  readonly side: "before" | "after";
  /** By rising `x`. */
  readonly points: readonly Datum[];
}

/** What a click on a value reveals: its text, or in a comparison its box on each side. */
export interface ValuePlace {
  readonly range?: Range | undefined;
  readonly keys?: { readonly before: string | undefined; readonly after: string | undefined } | undefined;
}

export interface ChartPoint extends ValuePlace {
  readonly x: number;
  readonly y: number;
  /** Plain text, with names between backticks. */
  readonly label: string;
  /** A character or two that stand beside it. */
  readonly tag?: string | undefined;
  /** What a click selects. */
  readonly id?: string | undefined;
  /** What a click previews. */
  readonly action?: ActionRef | undefined;
  /** Such as the peak, or the plan that is shown. */
  readonly isMarked?: boolean | undefined;
}

export interface PlottedPoint extends ChartPoint {
  /** Where the point is in the chart's scene. */
  readonly pixel: Point;
}
