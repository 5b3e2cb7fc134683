// Profiles a document, and lays the result out as tables whose rows lead to the text.
import { basename } from "node:path";
import { UserError } from "../ir/errors";
import { keyOfNode } from "../ir/finding";
import { grouped, percent, printable } from "../ir/wording";
import { storeMeasurement, type StoredMeasurements } from "../measure/measurements";
import { writeChromeTrace } from "../measure/profile/chrome-trace";
import type { UserNode } from "../measure/profile/places";
import { type Kernel, type Profile, profileKind, profileModel } from "../measure/profile/profile";
import { allModules, byModule, byOperator, type Total } from "../measure/profile/totals";
import {
  describeConditions,
  describeTotals,
  formatTime,
  headlineOf,
  nameOfKernel,
  shareIn,
} from "../measure/profile/wording";
import type { Cell, ProfileReport, Range, Table, TableRow } from "../protocol";
import { modelPathOf } from "./document-uri";
import { runSettingsOf } from "./run-settings";
import { type DocumentState, Snapshot } from "./snapshot";

export async function profileDocument(
  state: DocumentState,
  onProgress?: (message: string) => void,
): Promise<{ report: ProfileReport; measurements: StoredMeasurements }> {
  const snapshot = new Snapshot(state).whole();
  const profile = await profileModel(snapshot.model, { ...runSettingsOf(state), onProgress });
  const { conditions } = profile;
  const advice = conditions.areGenerated && conditions.shapes ? " “Choose Samples…” gives it your own." : "";
  return {
    report: {
      headline: headlineOf(profile),
      notes: [describeTotals(profile), describeConditions(conditions) + advice],
      tables: new Tables(profile, snapshot).all(),
    },
    measurements: storeMeasurement(profileKind, profile, snapshot.measurementKey),
  };
}

export function saveTrace(state: DocumentState, path: string): void {
  const profile = new Snapshot(state).measurements.latest(profileKind);
  if (!profile) throw new UserError("The model's measurements have been cleared. Profile it again.");
  writeChromeTrace(path, [[basename(modelPathOf(state.uri) ?? state.uri), profile]]);
}

const count = (number: number): Cell => ({ value: grouped(number), order: number });
const time = (milliseconds: number): Cell => ({ value: formatTime(milliseconds), order: milliseconds });

class Tables {
  /** The operator of each node in the text, by the node's key. */
  private readonly ranges: ReadonlyMap<string, Range>;

  constructor(
    private readonly profile: Profile,
    snapshot: Snapshot,
  ) {
    const { model, sourceMap } = snapshot;
    this.ranges = new Map(
      sourceMap.allNodes.map(({ node, operator }) => [keyOfNode(model, node), snapshot.rangeOf(operator)]),
    );
  }

  all(): Table[] {
    const { kernels } = this.profile;
    const loops = kernels.some(({ calls }) => calls > 1);
    const tables = [
      {
        title: "Nodes",
        columns: ["Node", "Kernel", ...(loops ? ["Calls"] : []), "Time", "Share"],
        rows: kernels.map((kernel) => this.kernelRow(kernel, loops)),
      },
      {
        title: "Operators",
        columns: ["Operator", "Kernels", "Time", "Share"],
        rows: byOperator(kernels).map((total) => this.totalRow(total, total.kernels[0].nodes[0], [])),
      },
      {
        title: "Modules",
        columns: ["Module", "Kernels", "Own time", "Time", "Share"],
        rows: allModules(byModule(kernels)).map((total) =>
          this.totalRow(total, this.firstIn(total.kernels), [
            total.own ? time(total.own.milliseconds) : { value: "", order: 0 },
          ]),
        ),
      },
    ];
    return tables.filter(({ rows }) => rows.length > 0);
  }

  private kernelRow(kernel: Kernel, loops: boolean): TableRow {
    const { nodes, operator, calls, isConversion, milliseconds } = kernel;
    const [main, ...others] = nodes;
    const members = others.map((node) => ({ label: printable(node.opType), range: this.rangeOf(node) }));
    const remark = isConversion ? "added by the runtime" : others.length > 0 && "with";
    return {
      heading: printable(nameOfKernel(kernel)),
      range: this.rangeOf(main),
      places: remark ? [{ label: remark }, ...members] : [],
      cells: [
        { value: printable(operator), order: operator },
        ...(loops ? [count(calls)] : []),
        ...this.timed(milliseconds),
      ],
    };
  }

  private totalRow({ name, kernels, milliseconds }: Total, node: UserNode | undefined, own: Cell[]): TableRow {
    const cells = [count(kernels.length), ...own, ...this.timed(milliseconds)];
    return { heading: printable(name), range: this.rangeOf(node), cells };
  }

  private timed(milliseconds: number): Cell[] {
    const share = shareIn(this.profile, milliseconds);
    return [time(milliseconds), { value: percent(share), order: share, share }];
  }

  /** Where a module begins in the text. A function's nodes are represented by their call. */
  private firstIn(kernels: readonly Kernel[]): UserNode | undefined {
    const lineOf = (node: UserNode): number => this.rangeOf(node)?.start.line ?? Infinity;
    return kernels.flatMap(({ callers, nodes }) => callers[0] ?? nodes).sort((a, b) => lineOf(a) - lineOf(b))[0];
  }

  private rangeOf(node: UserNode | undefined): Range | undefined {
    return node && this.ranges.get(node.address.key);
  }
}
