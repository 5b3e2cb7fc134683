// The one way by which measurements reach the editor's features. To show a new kind, list its presenter here.
import { type InlayHint, InlayHintKind } from "vscode-languageserver-types";
import type { Shading } from "../../draw/graph/shading";
import type { Span } from "../../formats/text/source-map";
import type { Node } from "../../ir/node";
import type { Value } from "../../ir/value";
import { printable } from "../../ir/wording";
import type { MeasuredOverlay } from "../../protocol";
import { locateWanted } from "../findings";
import { type LocatedFinding, touches } from "../locate";
import type { Snapshot } from "../snapshot";
import { errorPresenter } from "./error";
import { precisionPresenter } from "./precision";
import type { MeasuredAction, Presentation, Presenter } from "./presenter";
import { runPresenter } from "./run";
import { timePresenter } from "./time";

const presenters: readonly Presenter[] = [runPresenter, timePresenter, errorPresenter, precisionPresenter];

/** How to make the measurement behind each overlay. */
const advice: Record<MeasuredOverlay, string> = {
  values: "Use “Run” on the model first.",
  time: "Use “Profile” on the model first.",
  error: "Use “Compare values” in a preview or a comparison first.",
  precision: "Preview a pass that lowers the precision first.",
};

const known = new WeakMap<Snapshot, Presentation[]>();

/** What each of the document's measurements says. */
function gather<Part>(snapshot: Snapshot, partOf: (shown: Presentation) => Part | Part[] | undefined): Part[] {
  const presentations = known.get(snapshot) ?? presenters.flatMap((presenter) => presenter(snapshot) ?? []);
  known.set(snapshot, presentations);
  return presentations.flatMap((shown) => partOf(shown) ?? []);
}

/** The text of a value's inlay hint. `inferred` is that text without measurements, and may be empty. */
export function withMeasuredHint(snapshot: Snapshot, value: Value, inferred: string): string {
  const [type = inferred] = gather(snapshot, (shown) => shown.typeHint?.(value));
  return printable([type, ...gather(snapshot, (shown) => shown.valueHint?.(value))].filter(Boolean).join(" "));
}

/** The hints at places that have none without a measurement. */
export function measuredHints(snapshot: Snapshot, span: Span): InlayHint[] {
  return [...inputHints(snapshot, span), ...nodeHints(snapshot, span)];
}

/** The text declares these inputs' types, but not their real shapes and ranges. */
function inputHints(snapshot: Snapshot, span: Span): InlayHint[] {
  return [...snapshot.sourceMap.declarations.values()].flatMap(({ name, type, declaration }) => {
    const text =
      type && declaration?.role === "input" && touches(name, span) && withMeasuredHint(snapshot, declaration.value, "");
    return text ? { position: snapshot.rangeOf(name).end, label: `: ${text}`, kind: InlayHintKind.Type } : [];
  });
}

function nodeHints(snapshot: Snapshot, span: Span): InlayHint[] {
  if (gather(snapshot, (shown) => (shown.nodeHint ? shown : undefined)).length === 0) return [];
  const hintAfter = (item: Span, textOf: (shown: Presentation) => string | undefined): InlayHint[] => {
    const texts = touches(item, span) ? gather(snapshot, textOf) : [];
    if (texts.length === 0) return [];
    return [{ position: snapshot.rangeOf(item).end, label: printable(texts.join(" · ")), paddingLeft: true }];
  };
  const { allNodes, graphs } = snapshot.sourceMap;
  const ofModules = [...graphs.values()].flatMap(({ body }) =>
    body.modules.flatMap(({ start, bodyStart, end }) =>
      hintAfter({ start, end: bodyStart }, (shown) =>
        shown.outlineDetail?.(
          body.items.filter((item) => item.start >= start && item.end <= end).map(({ node }) => node),
        ),
      ),
    ),
  );
  return [...ofModules, ...allNodes.flatMap((syntax) => hintAfter(syntax, (shown) => shown.nodeHint?.(syntax.node)))];
}

export function measuredHover(snapshot: Snapshot, item: Node | Value): string[] {
  return gather(snapshot, (shown) => ("opType" in item ? shown.nodeHover?.(item) : shown.valueHover?.(item)));
}

/** The detail of the outline's symbol for these nodes. They are asked for only if a measurement has something to add. */
export function withMeasuredDetail(snapshot: Snapshot, detail: string, nodes: () => readonly Node[]): string {
  return [detail, ...gather(snapshot, (shown) => shown.outlineDetail?.(nodes()))].join(" · ");
}

export function measuredFindings(snapshot: Snapshot): LocatedFinding[] {
  return locateWanted(
    snapshot,
    gather(snapshot, (shown) => shown.findings?.()),
  );
}

export function measuredActions(snapshot: Snapshot, node: Node): MeasuredAction[] {
  return gather(snapshot, (shown) => shown.actionsOn?.(node));
}

export function measuredOverlay(snapshot: Snapshot, overlay: MeasuredOverlay): Shading {
  const [shading] = gather(snapshot, (shown) => shown.overlay?.(overlay));
  return shading ?? unmeasured(overlay);
}

export function unmeasured(overlay: MeasuredOverlay): Shading {
  return { shadeOf: () => undefined, legend: [], note: advice[overlay] };
}
