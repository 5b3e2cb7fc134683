/** In pixels. A press that moves less than this is a click. */
const DRAG_THRESHOLD = 4;

/** Makes the sides of an excerpt pan together, by their scroll bars or by dragging. */
export function panTogether(sides: readonly HTMLElement[]): void {
  const roomIn = (side: HTMLElement): number => side.scrollWidth - side.clientWidth;
  // A side that was only made to follow must not pull the other back by its rounding.
  const followedTo = new Map<HTMLElement, number>();
  for (const side of sides) {
    side.addEventListener("scroll", () => {
      if (followedTo.get(side) === side.scrollLeft || roomIn(side) === 0) return;
      followedTo.delete(side);
      for (const other of sides.filter((each) => each !== side)) {
        other.scrollLeft = (side.scrollLeft / roomIn(side)) * roomIn(other);
        followedTo.set(other, other.scrollLeft);
      }
    });
    panByDragging(side);
  }
}

/** Up and down, it is the page that scrolls. */
function panByDragging(side: HTMLElement): void {
  let last: PointerEvent | undefined;
  side.addEventListener("pointerdown", (event) => {
    const isOnScrollBar = event.target === side && event.offsetY >= side.clientHeight;
    last = event.button === 0 && event.pointerType !== "touch" && !isOnScrollBar ? event : undefined;
  });
  side.addEventListener("pointermove", (event) => {
    if (event.buttons === 0) last = undefined;
    if (!last) return;
    const [left, top] = [last.clientX - event.clientX, last.clientY - event.clientY];
    if (!side.hasPointerCapture(event.pointerId) && Math.hypot(left, top) < DRAG_THRESHOLD) return;
    // The capture also keeps the drag's end from counting as a click on a box.
    side.setPointerCapture(event.pointerId);
    side.scrollBy({ left });
    side.closest("main")?.scrollBy({ top });
    last = event;
  });
}
