// Runs a document, and turns the run into plain data for its session.
import { storedTensor } from "../analysis/literals";
import type { TensorSummary } from "../analysis/tensor-summary";
import { checkStructure } from "../analysis/validity/structure";
import { UserError } from "../ir/errors";
import { type Finding, keyOfNode, keyOfValue, nodeOf, type Subject } from "../ir/finding";
import type { Graph } from "../ir/graph";
import type { Model } from "../ir/model";
import { graphsUnder, valuesDefinedIn } from "../ir/walk";
import { FlatModel } from "../measure/flat-model";
import {
  addEntry,
  addressOf,
  type MeasurementKind,
  type StoredMeasurements,
  storeMeasurement,
  type Table,
} from "../measure/measurements";
import { type Basis, describeBasis } from "../measure/values/basis";
import { diagnose } from "../measure/values/findings";
import { type ModelRun, runModel } from "../measure/values/run";
import { findOverflows } from "../passes/float16/hazards/findings";
import type { RunOutcome } from "../protocol";
import { firstToken, locateFinding } from "./locate";
import { runSettingsOf } from "./run-settings";
import { type DocumentState, Snapshot } from "./snapshot";

/** A larger weight that is passed to a function is not read for the hint at the function's input. */
const LARGEST_ARGUMENT_BYTES = 1 << 20;

export interface MeasuredValue {
  readonly summary: TensorSummary;
  /** The names of the calls that lead to it. */
  readonly call: string;
  /** Of the innermost loop around it, from 0. */
  readonly iteration: number | undefined;
}

/** A node or a value, by its key. */
export interface KeyedSubject {
  readonly kind: "node" | "value";
  readonly key: string;
}

export interface RunMeasurement {
  readonly basis: Basis;
  readonly values: Table<MeasuredValue>;
  readonly hasFailed: boolean;
  readonly findings: readonly {
    readonly finding: Finding;
    readonly subjects: readonly KeyedSubject[];
    readonly related: readonly { readonly subject: KeyedSubject; readonly note: string }[];
  }[];
}

export const runKind: MeasurementKind<RunMeasurement> = { id: "run" };

export function flatModelOf(snapshot: Snapshot): FlatModel {
  const [fault] = checkStructure(snapshot.whole().model);
  if (fault) throw new UserError(`The model has errors, so it cannot run. ${fault.message}`);
  return new FlatModel(snapshot.model);
}

export async function runDocument(
  state: DocumentState,
  sample: number | undefined,
  onProgress?: (message: string) => void,
): Promise<{ outcome: RunOutcome; measurements: StoredMeasurements }> {
  const snapshot = new Snapshot(state);
  const { model, sourceMap, measurementKey } = snapshot;
  const run = await runModel(flatModelOf(snapshot), { ...runSettingsOf(state), sample, onProgress });
  const { basis, trace } = run;
  const { findings: faults, verdict } = diagnose(run);
  const overflows = trace.failure
    ? []
    : await findOverflows(model, { ...runSettingsOf(state), sample: basis.sample, onProgress });
  const overflowing = new Set(overflows.flatMap(({ subjects }) => subjects.map(nodeOf)));
  const isExplained = ({ code, subjects }: Finding): boolean =>
    code === "first-infinity" && subjects.some((subject) => overflowing.has(nodeOf(subject)));
  const findings = [...faults.filter((fault) => !isExplained(fault)), ...overflows];
  const hidden = overflows.length > 0 ? " On a device that computes in float16, it would overflow." : "";
  const measurement: RunMeasurement = {
    basis,
    values: tableOf(run),
    hasFailed: trace.failure !== undefined,
    findings: findings.map((finding) => ({
      finding: { ...finding, subjects: [], related: [] },
      subjects: finding.subjects.flatMap((subject) => keyed(model, subject)),
      related: (finding.related ?? []).flatMap(({ subject, note }) =>
        keyed(model, subject).map((each) => ({ subject: each, note })),
      ),
    })),
  };
  const leading = trace.failure ? findings.at(-1) : findings[0];
  const token = leading && firstToken(locateFinding(sourceMap, leading));
  return {
    outcome: {
      message: `${verdict}${hidden} It ran ${describeBasis(basis)}.`,
      isGenerated: basis.isGenerated,
      problem: token && snapshot.rangeOf(token),
    },
    measurements: storeMeasurement(runKind, measurement, measurementKey),
  };
}

function keyed(model: Model, subject: Subject): KeyedSubject[] {
  if (subject.kind === "node") return [{ kind: "node", key: keyOfNode(model, subject.node) }];
  return subject.kind === "value" ? [{ kind: "value", key: keyOfValue(model, subject.value) }] : [];
}

/** Hovers read stored tensors by themselves, so those have entries only where a function takes them as inputs. */
function tableOf({ flat, trace }: ModelRun): Table<MeasuredValue> {
  const table: Table<MeasuredValue> = new Map();
  for (const graph of graphsUnder(flat.model.graph)) {
    const iteration = iterationOf(graph, trace.iterations);
    for (const value of valuesDefinedIn(graph)) {
      const stored = value.isInput ? undefined : storedTensor(value);
      const origins = flat.originsOf(value).filter(({ item }) => !stored || !storedTensor(item));
      const summary = origins.length > 0 && trace.summaryOf(value, LARGEST_ARGUMENT_BYTES);
      if (!summary) continue;
      for (const origin of origins) {
        const call = origin.calls.map(({ label }) => label).join(" › ");
        addEntry(table, addressOf(flat.source, origin), { summary, call, iteration });
      }
    }
  }
  return table;
}

export function iterationOf(graph: Graph | undefined, iterations: ReadonlyMap<Graph, number>): number | undefined {
  return graph && (iterations.get(graph) ?? iterationOf(graph.parent, iterations));
}
