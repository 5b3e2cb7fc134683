import type { Frame } from "../../server/messages";

const [LEAST_ZOOM, MOST_ZOOM] = [0.05, 3];
/** The first view is never smaller than this, so that it can be read. */
const LEGIBLE_ZOOM = 0.75;
const MARGIN = 24;
const DRAG_THRESHOLD = 4;

/** Pans and zooms `content` inside `viewport`, by wheel and by dragging. */
export class Camera {
  private x = 0;
  private y = 0;
  private zoom = 1;

  constructor(
    private readonly viewport: HTMLElement,
    private readonly content: SVGElement,
  ) {
    viewport.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
    viewport.addEventListener("pointerdown", (event) => {
      if (event.button === 0) this.drag(event);
    });
  }

  /** The part of the drawing that is on screen. */
  get view(): Frame {
    const { x, y, zoom, viewport } = this;
    return { x: -x / zoom, y: -y / zoom, width: viewport.clientWidth / zoom, height: viewport.clientHeight / zoom };
  }

  panBy(x: number, y: number): void {
    this.x += x;
    this.y += y;
    this.content.setAttribute("transform", `translate(${this.x} ${this.y}) scale(${this.zoom})`);
  }

  zoomBy(factor: number, x = this.viewport.clientWidth / 2, y = this.viewport.clientHeight / 2): void {
    const zoom = Math.min(MOST_ZOOM, Math.max(LEAST_ZOOM, this.zoom * factor));
    const shrink = 1 - zoom / this.zoom;
    this.zoom = zoom;
    this.panBy((x - this.x) * shrink, (y - this.y) * shrink);
  }

  /** Shows all of the drawing; or if it is to stay legible and is too large for that, the top of it around `axis`. */
  fit({ width, height }: Pick<Frame, "width" | "height">, legibleAround?: number): void {
    const { clientWidth, clientHeight } = this.viewport;
    const whole = Math.min(1.1, clientWidth / width, clientHeight / height);
    const isCut = legibleAround !== undefined && whole < LEGIBLE_ZOOM;
    this.zoom = isCut ? Math.max(LEGIBLE_ZOOM, Math.min(1, clientWidth / width)) : Math.max(LEAST_ZOOM, whole);
    const centre = isCut && width * this.zoom > clientWidth + 1 ? legibleAround : width / 2;
    this.x = clientWidth / 2 - centre * this.zoom;
    this.y = 0;
    this.panBy(0, 0);
  }

  /** Keeps something at its place on screen, now that it has moved in the drawing. */
  follow(from: Frame, to: Frame): void {
    this.panBy((from.x + from.width / 2 - to.x - to.width / 2) * this.zoom, (from.y - to.y) * this.zoom);
  }

  /** Pans as little as will show the frame, or its top left if it is too large. A far one comes to the middle. */
  reveal(frame: Frame): void {
    const { view, zoom } = this;
    const shift = (start: number, length: number, viewStart: number, viewLength: number): number => {
      const [before, after] = [viewStart + MARGIN - start, viewStart + viewLength - MARGIN - start - length];
      const isFar = start > viewStart + viewLength || start + length < viewStart;
      if (isFar && length < viewLength) return (before + after) / 2;
      return before > 0 ? before : Math.max(before, Math.min(0, after));
    };
    this.panBy(
      shift(frame.x, frame.width, view.x, view.width) * zoom,
      shift(frame.y, frame.height, view.y, view.height) * zoom,
    );
  }

  centre({ x, y, width, height }: Frame): void {
    const { view, zoom } = this;
    this.panBy((view.x + view.width / 2 - x - width / 2) * zoom, (view.y + view.height / 2 - y - height / 2) * zoom);
  }

  private wheel(event: WheelEvent): void {
    event.preventDefault();
    const { left, top } = this.viewport.getBoundingClientRect();
    if (event.ctrlKey || event.metaKey) {
      this.zoomBy(1.25 ** -Math.max(-1, Math.min(1, event.deltaY / 25)), event.clientX - left, event.clientY - top);
    } else if (event.shiftKey) this.panBy(-event.deltaY - event.deltaX, 0);
    else this.panBy(-event.deltaX, -event.deltaY);
  }

  /** The pointer is captured only once it has moved, which also keeps the click from reaching a box. */
  private drag({ clientX, clientY, pointerId }: PointerEvent): void {
    const ended = new AbortController();
    const options = { signal: ended.signal };
    let [x, y] = [clientX, clientY];
    const move = (event: PointerEvent): void => {
      const isDragging = this.viewport.hasPointerCapture(pointerId);
      if (!isDragging && Math.hypot(event.clientX - x, event.clientY - y) < DRAG_THRESHOLD) return;
      this.viewport.setPointerCapture(pointerId);
      this.panBy(event.clientX - x, event.clientY - y);
      [x, y] = [event.clientX, event.clientY];
    };
    window.addEventListener("pointermove", move, options);
    for (const end of ["pointerup", "pointercancel"]) window.addEventListener(end, () => ended.abort(), options);
  }
}
