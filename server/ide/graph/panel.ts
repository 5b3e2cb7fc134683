import { palettes } from "../../draw/graph/palette";
import { svgOf } from "../../draw/graph/svg";
import { UserError } from "../../ir/errors";
import type {
  BoxDetails,
  ChangeList,
  ExportTheme,
  GraphFinding,
  GraphOptions,
  GraphSide,
  GraphTarget,
  Scene,
  SearchResult,
} from "../../messages";
import { type DocumentState, type Environment, Snapshot } from "../snapshot";
import { compareFiles } from "./comparison";
import { detailsOf } from "./details";
import { type Drawable, DrawnDocument } from "./drawables";
import { search } from "./search";

type DrawOptions = GraphOptions & { readonly findings: readonly GraphFinding[] };

/** All that one graph panel asks about. A document is its side `after`. */
export class GraphPanel {
  private sides: Partial<Record<GraphSide, Drawable>> = {};
  /** The text has a syntax error, so an earlier version is drawn, whose positions no longer hold. */
  private isBehind = false;

  setDocument(state: DocumentState): void {
    const snapshot = new Snapshot(state);
    const { after } = this.sides;
    this.isBehind = snapshot.hasSyntaxErrors && after instanceof DrawnDocument && !after.snapshot.hasSyntaxErrors;
    if (!this.isBehind) this.sides = { after: new DrawnDocument(snapshot, after) };
  }

  compare(beforePath: string, afterPath: string, environment: Environment): ChangeList {
    const { list, ...sides } = compareFiles(beforePath, afterPath, environment);
    this.sides = sides;
    return list;
  }

  draw(side: GraphSide, options: DrawOptions, theme: keyof typeof palettes = "editor"): Scene {
    const drawable = this.drawable(side);
    const marks = drawable.marks(options.overlay, this.isBehind ? [] : options.findings);
    const scene = drawable.picture.draw(options, palettes[theme], marks);
    const warnings = this.isBehind ? ["The text has a syntax error. This is its last version without one."] : [];
    return { ...scene, notes: [...warnings, ...scene.notes] };
  }

  export(side: GraphSide, options: DrawOptions, theme: ExportTheme): string {
    return svgOf(this.draw(side, options, theme), palettes[theme]);
  }

  locate(side: GraphSide, options: GraphOptions, target: GraphTarget): string[] {
    const drawable = this.drawable(side);
    return this.isBehind && "position" in target ? [] : drawable.picture.pathTo(drawable.subjectOf(target), options);
  }

  describe(side: GraphSide, id: string): BoxDetails | null {
    const drawable = this.drawable(side);
    const item = drawable.picture.boxWithId(id);
    if (!item) return null;
    return { ...detailsOf(drawable.picture.model, item), ...(this.isBehind ? { extent: [] } : drawable.placeOf(item)) };
  }

  search(side: GraphSide, query: string): SearchResult {
    return search(this.drawable(side).picture.model, query);
  }

  private drawable(side: GraphSide): Drawable {
    const drawable = this.sides[side];
    if (!drawable) throw new UserError("This comparison is no longer loaded. Close it and compare again.");
    return drawable;
  }
}
