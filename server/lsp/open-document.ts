import { carryOver, findFaults } from "../ide/findings";
import type { LocatedFinding } from "../ide/locate";
import { type DocumentState, Snapshot } from "../ide/snapshot";
import { required } from "../ir/errors";

/** One version of the document that a worker holds. Each result is worked out when it is first asked for. */
class OpenDocument {
  private parsed: Snapshot | undefined;
  private faults: LocatedFinding[] | undefined;

  constructor(
    readonly state: DocumentState,
    /** They come from a job, and are carried over from an earlier version until it has run for this one. */
    public offers: readonly LocatedFinding[],
  ) {}

  get snapshot(): Snapshot {
    return (this.parsed ??= new Snapshot(this.state));
  }

  get findings(): LocatedFinding[] {
    return [...(this.faults ??= findFaults(this.snapshot)), ...this.offers];
  }
}

let latest: OpenDocument | undefined;

export function current(): OpenDocument {
  return required(latest, "the document");
}

export function update(state: DocumentState): void {
  latest = new OpenDocument(state, latest ? carryOver(latest.offers, latest.state.text, state.text) : []);
}
