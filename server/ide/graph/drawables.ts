// What a panel can draw: an open document, or one side of a comparison.
import type { Change } from "../../analysis/diff";
import type { Item } from "../../draw/graph/item";
import type { Shading } from "../../draw/graph/shading";
import { locate } from "../../formats/text/locate";
import { atNode, atValue } from "../../ir/finding";
import type { Model } from "../../ir/model";
import type { Node } from "../../ir/node";
import type { Value } from "../../ir/value";
import {
  type BoxDetails,
  type GraphFinding,
  type GraphOptions,
  type GraphSide,
  type GraphTarget,
  isMeasuredOverlay,
  type Overlay,
  type Position,
} from "../../protocol";
import type { Settings } from "../../passes/options/shared";
import { measuredOverlay, unmeasured } from "../measured";
import { errorOverlay, type MeasuredErrors } from "../measured/error";
import { itemAt } from "../occurrences";
import type { Snapshot } from "../snapshot";
import { boxLike, counterpartOfBox, type Counterparts, nearestCounterpart } from "./counterparts";
import { changesShading, findingsShading } from "./marks";
import { Picture } from "./picture";
import { subjectWithKey } from "./search";

export interface Drawable {
  readonly picture: Picture;
  marks(overlay: Overlay, findings: readonly GraphFinding[]): Shading | undefined;
  subjectOf(target: GraphTarget): Node | Value | undefined;
  placeOf(item: Item): Pick<BoxDetails, "range" | "extent">;
}

export class DrawnDocument implements Drawable {
  readonly picture: Picture;

  constructor(
    readonly snapshot: Snapshot,
    earlier?: Drawable,
  ) {
    this.picture = new Picture(snapshot.model, snapshot.settings, earlier?.picture.last);
  }

  marks(overlay: Overlay, findings: readonly GraphFinding[]): Shading | undefined {
    if (isMeasuredOverlay(overlay)) return measuredOverlay(this.snapshot, overlay);
    if (overlay !== "findings") return undefined;
    const placed = findings.map(({ position, severity }) => ({ subject: this.subjectAt(position), severity }));
    return findingsShading(this.snapshot.model, placed);
  }

  subjectOf(target: GraphTarget): Node | Value | undefined {
    if ("position" in target) return this.subjectAt(target.position);
    return "key" in target ? subjectWithKey(this.snapshot.model, target.key) : undefined;
  }

  placeOf({ node, nodes: [first], allNodes, facts: { value }, kind }: Item): Pick<BoxDetails, "range" | "extent"> {
    const { snapshot } = this;
    const declaration = value?.declarations.find(({ role }) => role === kind);
    const subject = declaration ? ({ kind: "declaration", declaration } as const) : first && atNode(first);
    const own = subject && locate(snapshot.sourceMap, subject);
    const hidden = node ? allNodes : [];
    const weights = hidden.flatMap(({ inputs }) =>
      inputs.flatMap((input) => (input?.initializer ? atValue(input) : [])),
    );
    const others = [...hidden.map(atNode), ...weights].map((each) => locate(snapshot.sourceMap, each));
    return {
      range: own && snapshot.rangeOf(own.token),
      extent: (value ? [own] : others).flatMap((location) => (location ? snapshot.rangeOf(location.item) : [])),
    };
  }

  /** The innermost node, input, output or initializer at the position, or after the spaces there. */
  private subjectAt(position: Position): Node | Value | undefined {
    const { sourceMap, model, parsed } = this.snapshot;
    let offset = this.snapshot.offsetAt(position);
    while (parsed.text[offset] === " ") offset++;
    const roots = [model.graph, ...model.functions.map(({ body }) => body)];
    let found: Node | Value | undefined;
    for (let graphs = roots; graphs.length > 0;) {
      const syntaxes = graphs.flatMap((graph) => sourceMap.graphs.get(graph) ?? []);
      const lists = syntaxes.flatMap(({ inputs, outputs, locals }) => [inputs, outputs, locals]);
      const item = lists.map((list) => itemAt(list?.items, offset)).find(Boolean);
      if (item) return item.initializer ?? item.declaration?.value;
      const node = syntaxes.map(({ body }) => itemAt(body.items, offset)).find(Boolean)?.node;
      found = node ?? found;
      graphs = [...(node?.subgraphs ?? [])];
    }
    return found;
  }
}

export class ComparedModel implements Drawable {
  readonly picture: Picture;
  errors: MeasuredErrors | undefined;

  constructor(
    model: Model,
    settings: Settings,
    private readonly side: GraphSide,
    private readonly changes: readonly Change[],
    /** From the other side to this one. */
    private readonly counterparts: Counterparts,
  ) {
    this.picture = new Picture(model, settings);
  }

  marks(overlay: Overlay): Shading {
    if (overlay === "error") return this.errors ? errorOverlay(this.errors, this.picture.model) : unmeasured(overlay);
    return changesShading(this.picture.model, this.changes, this.side);
  }

  subjectOf(target: GraphTarget): Node | Value | undefined {
    if ("key" in target) return subjectWithKey(this.picture.model, target.key);
    const change = "change" in target ? this.changes[target.change] : undefined;
    // A change that is only on the other side is shown by a neighbour.
    return change && (change[this.side] ?? nearestCounterpart(change.before ?? change.after, this.counterparts));
  }

  /** The box that stands for one of the other side. */
  counterpartOf(box: Item, options: GraphOptions): Item | undefined {
    const found = this.picture.itemOf(counterpartOfBox(box, this.counterparts), options);
    return found && boxLike(box, found);
  }

  placeOf(): Pick<BoxDetails, "extent"> {
    return { extent: [] };
  }
}
