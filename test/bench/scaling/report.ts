import { median } from "../measure";

export interface Options {
  /** Of each large case. A small one is quick and varies more, so it runs at least three times. */
  readonly runs: number;
  /** Whether to measure the pass, or the model of weights, of that name. */
  readonly isWanted: (name: string) => boolean;
}

export interface Measurement {
  readonly seconds: number;
  readonly megabytes: number;
}

/** The median time and the highest peak. */
export const summarize = (runs: Measurement[]): Measurement => ({
  seconds: median(runs.map(({ seconds }) => seconds)),
  megabytes: Math.max(...runs.map(({ megabytes }) => megabytes)),
});

export const printRow = (...cells: string[]) => console.log(`| ${cells.join(" | ")} |`);

export function printHeading(title: string, ...columns: string[]) {
  console.log(`\n### ${title}\n`);
  printRow(...columns);
  printRow(...columns.map((_, index) => (index === 0 ? "---" : "---:")));
}

export const time = ({ seconds }: Measurement) => `${seconds.toFixed(2)} s`;
export const memory = ({ megabytes }: Measurement) => `${megabytes.toFixed(0)} MB`;
