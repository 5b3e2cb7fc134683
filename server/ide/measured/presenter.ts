import type { Shading } from "../../draw/graph/shading";
import type { Finding } from "../../ir/finding";
import type { Node } from "../../ir/node";
import type { Value } from "../../ir/value";
import type { MeasurementKind } from "../../measure/measurements";
import type { MeasuredOverlay } from "../../protocol";
import type { OfferedAction } from "../pass-actions";
import type { Snapshot } from "../snapshot";

/** An action on the whole model that a measurement suggests at a node. */
export interface MeasuredAction {
  /** What a menu calls it. The action's own title is for its preview. */
  readonly label: string;
  readonly action: OfferedAction;
  /** Whether it answers a finding there. */
  readonly isFix: boolean;
}

/** How one measurement shows in one version of its document. Every part is optional. Texts are plain, hovers aside. */
export interface Presentation {
  /** Takes the place of the inferred type in the value's inlay hint. */
  typeHint?(value: Value): string | undefined;
  /** Follows the type in the value's inlay hint. */
  valueHint?(value: Value): string | undefined;
  /** An inlay hint at the end of the node. */
  nodeHint?(node: Node): string | undefined;
  /** Paragraphs of Markdown. */
  valueHover?(value: Value): string[];
  nodeHover?(node: Node): string[];
  /** Follows the detail of the outline's symbol for these nodes: a graph, a module, or one node. It is a module's hint too. */
  outlineDetail?(nodes: readonly Node[]): string | undefined;
  findings?(): Finding[];
  actionsOn?(node: Node): MeasuredAction[];
  /** Gives `undefined` for another measurement's overlay. */
  overlay?(overlay: MeasuredOverlay): Shading | undefined;
}

/** Gives `undefined` if the document has no measurement of its kind. */
export type Presenter = (snapshot: Snapshot) => Presentation | undefined;

/** `isStale` says that the model, the samples or the runtime have changed since, which the presentation must show. */
export function definePresenter<Data>(
  kind: MeasurementKind<Data>,
  present: (data: Data, snapshot: Snapshot, isStale: boolean) => Presentation,
): Presenter {
  return (snapshot) => {
    const data = snapshot.measurements.latest(kind);
    return data === undefined ? undefined : present(data, snapshot, snapshot.measurements.isStale(kind));
  };
}
