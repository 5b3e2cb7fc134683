import type { BoxDetails, GraphOptions, GraphSide, GraphTarget, Scene, SceneBox } from "../../server/messages";
import { Canvas } from "./canvas";
import type { Host } from "./host";

/** What a pane needs of the page around it. */
export interface Surroundings {
  readonly host: Host;
  readonly options: Omit<GraphOptions, "open">;
  showScene(scene: Scene): void;
  showDetails(details: BoxDetails | null): void;
  showFailure(error: unknown): void;
}

/** One model's drawing, and what is open in it. Its steps take turns, so that each starts from the last one's result. */
export class Pane {
  readonly canvas: Canvas;
  private open: readonly string[] | undefined;
  private lastStep: Promise<void> = Promise.resolve();
  private latestReveal = 0;
  private isRedrawDue = false;

  constructor(
    readonly side: GraphSide,
    name: string,
    private readonly page: Surroundings,
  ) {
    this.canvas = new Canvas(name);
  }

  get request(): GraphOptions & { side: GraphSide } {
    return { ...this.page.options, side: this.side, open: this.open };
  }

  redraw(): void {
    if (this.isRedrawDue) return;
    this.isRedrawDue = true;
    this.enqueue(async () => {
      this.isRedrawDue = false;
      await this.draw(this.open);
      await this.describe(false);
    });
  }

  /** Back to the first drawing. */
  reset(): void {
    this.enqueue(async () => {
      this.canvas.scene = undefined;
      await this.draw(undefined);
    });
  }

  toggle({ id, state }: SceneBox): void {
    if (state === "plain") return;
    this.enqueue(async () => {
      const others = (this.open ?? []).filter((other) => other !== id);
      await this.draw(state === "open" ? others : [...others, id], id);
      const box = this.canvas.boxWith(id);
      if (box) this.canvas.camera.reveal(box);
    });
  }

  /** The text's cursor follows. */
  select(box: SceneBox): void {
    this.canvas.select(box.id);
    this.enqueue(() => this.describe(true));
  }

  /** Opens the way to the target, and selects it. Of several that wait their turn, only the last is shown. */
  reveal(target: GraphTarget): void {
    const turn = ++this.latestReveal;
    this.enqueue(async () => {
      if (turn !== this.latestReveal) return;
      const path = await this.page.host.ask("locate", { ...this.request, target });
      const [id, around] = [path.at(-1), path.slice(0, -1)];
      if (id !== undefined && !this.canvas.boxWith(id))
        await this.draw([...(this.open ?? []).filter((other) => !around.includes(other)), ...around]);
      this.canvas.select(id);
      const { selected, camera } = this.canvas;
      if (selected && "position" in target) camera.reveal(selected);
      else if (selected) camera.centre(selected);
      await this.describe("key" in target);
    });
  }

  refreshDetails(): void {
    this.enqueue(() => this.describe(false));
  }

  private async draw(open: readonly string[] | undefined, anchor?: string): Promise<void> {
    const scene = await this.page.host.ask("draw", { ...this.request, open });
    this.open = scene.open;
    this.canvas.show(scene, anchor);
    this.page.showScene(scene);
    if (scene.isSketch) await this.draw(undefined);
  }

  private async describe(movesCursor: boolean): Promise<void> {
    const id = this.canvas.selected?.id;
    const details =
      id === undefined ? null : await this.page.host.ask("describe", { side: this.side, id, movesCursor });
    this.page.showDetails(details);
  }

  private enqueue(step: () => Promise<void>): void {
    const { element } = this.canvas;
    element.ariaBusy = "true";
    const done: Promise<void> = this.lastStep
      .then(step)
      .catch((error: unknown) => this.page.showFailure(error))
      .finally(() => (element.ariaBusy = String(this.lastStep !== done)));
    this.lastStep = done;
  }
}
