import { checkStructure } from "../analysis/validity/structure";
import { UserError } from "../ir/errors";
import { CodeTable } from "../ir/finding";
import type { Pass } from "../passes/pass";
import { passes } from "../passes/registry";
import { contextFor } from "../passes/run";
import { locateWanted } from "./findings";
import { fitActions } from "./fit-actions";
import { type LocatedFinding, locateFinding } from "./locate";
import { checkPartitionLimit, limitCodes } from "./partition-limit";
import { actionsOnModel, defaultActions, type OfferedAction } from "./pass-actions";
import { type LocatedRemarks, locateRemarks } from "./remarks";
import type { Snapshot } from "./snapshot";

export const inspectionCodes = new CodeTable("validity", {
  "pass-could-not-run": {
    kind: "fault",
    severity: "warning",
    summary: "A pass could not look at the model, as when a setting names an unknown target.",
    help: "The message has the pass's own error. The other passes' findings are complete.",
  },
});

/** All that the passes have to say about one version of a document. */
export interface Inspection {
  readonly findings: readonly LocatedFinding[];
  readonly remarks: readonly LocatedRemarks[];
  /** The actions on the whole model. */
  readonly actions: readonly OfferedAction[];
}

export const noInspection: Inspection = { findings: [], remarks: [], actions: [] };

/** This may read every weight, so it follows a pause, in a thread of its own. */
export function inspectDocument(snapshot: Snapshot): Inspection {
  if (snapshot.rules || snapshot.hasSyntaxErrors || checkStructure(snapshot.model).length > 0) return noInspection;
  const parts = passes.map((pass) => {
    try {
      return inspectWith(pass, snapshot);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      const message = `${pass.id} could not run. ${error.message}`;
      const failure = inspectionCodes.finding("pass-could-not-run", {
        key: pass.id,
        message,
        subjects: [{ kind: "model" }],
      });
      return { ...noInspection, findings: [locateFinding(snapshot.sourceMap, failure)] };
    }
  });
  const ofPasses = parts.flatMap(({ actions }) => actions);
  return {
    findings: parts.flatMap(({ findings }) => findings),
    remarks: parts.flatMap(({ remarks }) => remarks),
    actions: [...defaultActions(ofPasses), ...fitActions(snapshot), ...ofPasses],
  };
}

function inspectWith(pass: Pass, snapshot: Snapshot): Inspection {
  const { model, settings, sourceMap } = snapshot;
  const context = contextFor(pass, settings);
  const limit = pass.id === limitCodes.source ? checkPartitionLimit(model, settings) : [];
  const findings = [...limit, ...(pass.inspect?.(model, context) ?? [])];
  const hasOffer = findings.some(
    ({ kind, action, memberActions }) => kind === "offer" && (action ?? memberActions) && !action?.changesInterface,
  );
  return {
    findings: locateWanted(snapshot, findings),
    remarks: pass.remarks ? [locateRemarks(sourceMap, pass.remarks(model, context))] : [],
    actions: actionsOnModel(pass, snapshot, hasOffer),
  };
}
