// What the editor offers about accelerators, besides findings: the list of targets, the summary and the export.
import { basename, join } from "node:path";
import { formatCount } from "../analysis/cost";
import { checkStructure } from "../analysis/validity/structure";
import { locate } from "../formats/text/locate";
import { UserError } from "../ir/errors";
import type { Node } from "../ir/node";
import { capitalized, counted, formatBytes, grouped, printable } from "../ir/wording";
import type {
  ActionRef,
  Figure,
  Ranking,
  RankingEntry,
  Report,
  Requests,
  Section,
  Table,
  TargetInfo,
} from "../protocol";
import { fixDim } from "../passes/interface/fix-dim";
import { exportParts } from "../passes/partition";
import type { RankedBlocker } from "../passes/partition/blockers";
import {
  CHECKED_COLUMN,
  describeCause,
  describeDynamic,
  describeFixGain,
  describeHarm,
  describeOmission,
  describeSupposed,
  figureRows,
} from "../passes/partition/describe";
import type { Remedy } from "../passes/partition/remedies";
import { measurePartitions, type PlanFigures } from "../passes/partition/figures";
import { analyzePartitions, forAllTargets, type PlanAnalysis } from "../passes/partition/summary";
import type { PassAction } from "../passes/pass";
import { passNamed } from "../passes/registry";
import { loadTarget, targetNames } from "../targets/load";
import { describeChecks, describeStrengths, sessionSnippets, type TargetProfile } from "../targets/profile";
import { modelPathOf } from "./document-uri";
import { fitActions } from "./fit-actions";
import { type OfferedAction, offeredAction } from "./pass-actions";
import { type DocumentState, Snapshot } from "./snapshot";

const MAX_DOUBTS = 10;

export function builtInTargets(): TargetInfo[] {
  return targetNames.map((each) => loadTarget(each)).map(({ name, title, version }) => ({ name, title, version }));
}

export function exportDocumentParts(
  state: DocumentState,
  folder: string,
): Requests["graphwright/exportParts"]["result"] {
  const { model, settings } = soundSnapshot(state);
  if (settings.target === undefined)
    throw new UserError("No target is set, so there are no partitions. Choose a target accelerator first.");
  const { parts, target } = exportParts(model, settings, folder);
  const partitions = parts.filter(({ device }) => device === "accelerator").length;
  const stretches = counted(parts.length - partitions, "CPU stretch", "CPU stretches");
  const note = `Wrote ${counted(partitions, "partition")} for ${target.title} and ${stretches} to ${folder}.`;
  return { manifest: join(folder, "manifest.json"), notes: [note] };
}

/** For `target`, or else for the one in the settings. With neither, there is only the table of all targets. */
export function acceleratorReport(state: DocumentState, target = state.environment.settings.target): Report {
  const snapshot = soundSnapshot(state);
  const { model } = snapshot;
  const settings = { ...snapshot.settings, target };
  const analysis = target === undefined ? undefined : analyzePartitions(model, settings);
  const targets = forAllTargets(settings).map((each) => measurePartitions(model, each));
  const table = tableOf(targets, analysis?.summary);
  if (!analysis) {
    return {
      title: "No target is set",
      subtitle: "Choose one in the table.",
      figures: [],
      notes: [],
      rankings: [],
      sections: [],
      table,
    };
  }
  const { summary } = analysis;
  const { free } = summary.verdicts;
  const { uri, version } = state;
  const asButton = (action: OfferedAction): RankingEntry["fixes"][number] => ({
    label: action.title,
    action: { ...action, uri, version },
  });
  return {
    title: `What runs on ${printable(summary.target.title)}`,
    subtitle: `By the conditions of ${printable(summary.target.version)}`,
    figures: figuresOf(summary),
    notes: [
      describeHarm(summary),
      describeDynamic(summary),
      describeChecks(summary.target),
      free > 0 ? `Not counted: ${counted(free, "node")} that the runtime removes first.` : "",
      describeSupposed(summary, "the setting `dims`"),
    ].filter(Boolean),
    fixes: summary.blockers.length > 0 ? fitActions({ model, settings }).map(asButton) : [],
    rankings: rankingsOf(analysis, snapshot),
    sections: sectionsOf(summary.target, state.uri),
    table,
  };
}

function sectionsOf(target: TargetProfile, uri: string): Section[] {
  const snippets = sessionSnippets(target, basename(modelPathOf(uri) ?? ""));
  return [
    { title: "Runs well", entries: describeStrengths(target).map(([label, text]) => ({ label, text, code: "" })) },
    {
      title: "A session as these verdicts assume it",
      entries: snippets.map(({ language, note, code }) => ({ label: language, text: note, code })),
    },
  ];
}

function soundSnapshot(state: DocumentState): Snapshot {
  const snapshot = new Snapshot(state).whole();
  const [fault] = checkStructure(snapshot.model);
  if (fault) throw new UserError(`This is not a valid model. ${fault.message}`);
  return snapshot;
}

function figuresOf(summary: PlanFigures): Figure[] {
  const { share, total, onAccelerator, partitions, parts, crossing } = summary;
  const [headings, cells] = figureRows([summary]).map((row) => row.slice(1));
  const [nodes = "", multiplyAdds = ""] = cells ?? [];
  const work = `${formatCount(onAccelerator.multiplyAdds)} of ${formatCount(total.multiplyAdds)}`;
  const unknown = crossing.unknownTensors > 0 ? `, ${grouped(crossing.unknownTensors)} of unknown size` : "";
  return [
    {
      label: "Nodes",
      value: nodes,
      detail: `${grouped(onAccelerator.nodes)} of ${grouped(total.nodes)}`,
      share: share.nodes ?? 0,
    },
    {
      label: headings?.[1] ?? "",
      value: multiplyAdds,
      detail: work + describeOmission(summary),
      share: share.multiplyAdds ?? 0,
    },
    {
      label: "Partitions",
      value: grouped(partitions),
      detail: `and ${counted(parts.length - partitions, "CPU stretch", "CPU stretches")}`,
    },
    {
      label: "Bytes that cross",
      value: formatBytes(crossing.bytes),
      detail: `in ${counted(crossing.tensors, "tensor")}${unknown}`,
    },
  ];
}

function rankingsOf({ summary, ranked, objections: { doubts } }: PlanAnalysis, snapshot: Snapshot): Ranking[] {
  const entryOf = ({ blocker, failures }: RankedBlocker): RankingEntry => {
    const { title, cause, failingNodes, advice, fix, fixedWith } = blocker;
    const leads = fixedWith === undefined;
    // Most titles are the condition in short.
    const condition = title.includes(" must ") ? "" : failures[0].condition;
    return {
      title: capitalized(describeCause(blocker)),
      gain: leads || fix?.curedNodes !== failingNodes ? describeFixGain(blocker, summary) : "",
      text: leads ? `${condition} ${fix ? "" : advice}`.trim() : "",
      places: placesOf(failures, snapshot),
      fixes: fix && leads ? buttonsFor(fix, snapshot) : [],
      related: ranked.filter((other) => other.blocker.fixedWith === cause).map(entryOf),
    };
  };
  const blockers = ranked.filter(({ blocker }) => blocker.fixedWith === undefined).map(entryOf);
  const undecided = doubts.slice(0, MAX_DOUBTS).map((group) => ({
    title: group[0].reason,
    gain: "",
    text: group[0].condition,
    places: placesOf(group, snapshot),
    fixes: [],
    related: [],
  }));
  const rest = doubts.length > MAX_DOUBTS ? `And ${counted(doubts.length - MAX_DOUBTS, "more cause")}.` : "";
  const footnote = ranked.length === 0 ? "No node is refused." : "";
  return [
    { title: "Blockers, by what fixing each would gain", entries: blockers, footnote },
    ...(doubts.length > 0
      ? [{ title: "Cannot tell, so counted for the CPU", entries: undecided, footnote: rest }]
      : []),
  ];
}

function buttonsFor(
  { pass: id, title, options }: Remedy,
  { state: { uri, version } }: Snapshot,
): RankingEntry["fixes"] {
  const refTo = (action: PassAction): ActionRef => ({ ...offeredAction(passNamed(id), action), uri, version });
  const main = { label: title.replaceAll("`", ""), action: refTo({ title, options }) };
  if (id !== fixDim.id) return [main];
  const asks = { option: "fixDim", help: "A size for each symbol, as in batch=1,sequence=128." };
  return [main, { label: "Other sizes…", action: refTo({ title: "Fix the sizes", asks }) }];
}

function placesOf(members: readonly { readonly node: Node }[], snapshot: Snapshot): RankingEntry["places"] {
  return members.map(({ node }) => {
    const span = locate(snapshot.sourceMap, { kind: "node", node })?.item;
    return { label: printable(node.label), range: span && snapshot.rangeOf(span) };
  });
}

function tableOf(summaries: readonly PlanFigures[], selected: PlanFigures | undefined): Table {
  const [headings = [], ...rows] = figureRows(summaries);
  return {
    title: "All targets",
    columns: headings,
    footnote: CHECKED_COLUMN,
    rows: summaries.map(({ target, share }, row) => ({
      id: target.name,
      heading: printable(targetNames.includes(target.name) ? target.name : target.title),
      isSelected: target.name === selected?.target.name,
      cells: (rows[row] ?? [])
        .slice(1)
        .map((value, column) => ({ value, share: [share.nodes, share.multiplyAdds][column] ?? undefined })),
    })),
  };
}
