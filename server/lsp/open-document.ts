import { ParseCache } from "../formats/text/parse-cache";
import { carryOver, findFaults } from "../ide/findings";
import { type Inspection, noInspection } from "../ide/inspection";
import type { LocatedFinding } from "../ide/locate";
import { measuredFindings } from "../ide/measured";
import { type DocumentState, Snapshot } from "../ide/snapshot";
import { required } from "../ir/errors";

/** One version of the document that a worker holds. Each result is worked out when it is first asked for. */
class OpenDocument {
  private parsed: Snapshot | undefined;
  private faults: LocatedFinding[] | undefined;

  constructor(
    readonly state: DocumentState,
    /** It comes from a job. Until that has run for this version, it has the findings of an earlier one. */
    public inspection: Inspection,
    readonly cache = new ParseCache(),
  ) {}

  get snapshot(): Snapshot {
    return (this.parsed ??= new Snapshot(this.state, this.cache));
  }

  analyze(): LocatedFinding[] {
    return (this.faults ??= [...findFaults(this.snapshot), ...measuredFindings(this.snapshot)]);
  }

  get findings(): LocatedFinding[] {
    return [...this.analyze(), ...this.inspection.findings];
  }
}

/** By URI. */
const documents = new Map<string, OpenDocument>();
let selected: OpenDocument | undefined;

/** The document that the call at hand is about. */
export function current(): OpenDocument {
  return required(selected, "the document");
}

export function select(uri: string): void {
  selected = documents.get(uri);
}

/** Also selects the document. */
export function update(state: DocumentState): void {
  const last = documents.get(state.uri);
  const findings = last ? carryOver(last.inspection.findings, last.state.text, state.text) : [];
  documents.set(state.uri, (selected = new OpenDocument(state, { ...noInspection, findings }, last?.cache)));
}

export function close(uri: string): void {
  if (selected?.state.uri === uri) selected = undefined;
  documents.delete(uri);
}
