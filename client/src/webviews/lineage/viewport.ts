import type { Point } from "./layout.ts";

const MIN_ZOOM = 0.2;
const MAX_ZOOM = 1.5;

/** Pans and zooms the graph. Uses a native scroll container, so wheel, keyboard and focus scrolling also work. */
export class Viewport {
  private readonly scroller: HTMLElement;
  private readonly frame: HTMLElement;
  private readonly canvas: HTMLElement;
  private zoom = 1;
  private size = { width: 0, height: 0 };

  constructor(scroller: HTMLElement, frame: HTMLElement, canvas: HTMLElement) {
    this.scroller = scroller;
    this.frame = frame;
    this.canvas = canvas;
    scroller.addEventListener("pointerdown", (event) => {
      const isBackground = event.target !== scroller && !(event.target as Element).closest("button, .card");
      if (event.button === 0 && isBackground) scroller.setPointerCapture(event.pointerId);
    });
    scroller.addEventListener("pointermove", (event) => {
      if (scroller.hasPointerCapture(event.pointerId)) scroller.scrollBy(-event.movementX, -event.movementY);
    });
    const onWheel = (event: WheelEvent): void => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      this.zoomBy(Math.exp(-event.deltaY / 400), { x: event.clientX, y: event.clientY });
    };
    scroller.addEventListener("wheel", onWheel, { passive: false });
  }

  resize(size: { readonly width: number; readonly height: number }): void {
    this.size = size;
    this.frame.style.width = `${size.width * this.zoom}px`;
    this.frame.style.height = `${size.height * this.zoom}px`;
    this.canvas.style.scale = String(this.zoom);
  }

  /** Converts graph coordinates to screen coordinates. */
  toScreen({ x, y }: Point): Point {
    const { left, top } = this.canvas.getBoundingClientRect();
    return { x: left + x * this.zoom, y: top + y * this.zoom };
  }

  /** Scrolls so that `point` is at `screenPosition`, which defaults to the viewport's center. */
  scrollPointTo(point: Point, screenPosition = this.getCenter()): void {
    const currentPosition = this.toScreen(point);
    this.scroller.scrollBy(currentPosition.x - screenPosition.x, currentPosition.y - screenPosition.y);
  }

  zoomBy(factor: number, pivot = this.getCenter()): void {
    const origin = this.toScreen({ x: 0, y: 0 });
    const point = { x: (pivot.x - origin.x) / this.zoom, y: (pivot.y - origin.y) / this.zoom };
    this.zoom = Math.min(Math.max(this.zoom * factor, MIN_ZOOM), MAX_ZOOM);
    this.resize(this.size);
    this.scrollPointTo(point, pivot);
  }

  /** Zooms to fit the graph. If that needs a zoom below `minZoom`, shows the region around `focus` instead. */
  fit(focus: Point, minZoom = MIN_ZOOM): void {
    const { width, height } = this.size;
    const availableSize = { width: this.scroller.clientWidth - 96, height: this.scroller.clientHeight - 24 };
    const zoom = Math.max(Math.min(availableSize.width / width, availableSize.height / height, 1), minZoom);
    this.zoomBy(zoom / this.zoom);
    const clampCenter = (requested: number, length: number, visibleLength: number): number =>
      length <= visibleLength
        ? length / 2
        : Math.min(Math.max(requested, visibleLength / 2), length - visibleLength / 2);
    this.scrollPointTo({
      x: clampCenter(focus.x, width, availableSize.width / zoom),
      y: clampCenter(focus.y, height, availableSize.height / zoom),
    });
  }

  private getCenter(): Point {
    const { left, top } = this.scroller.getBoundingClientRect();
    return { x: left + this.scroller.clientWidth / 2, y: top + this.scroller.clientHeight / 2 };
  }
}
