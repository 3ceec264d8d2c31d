/** Pan and zoom by mouse, trackpad, touch and command. */

import { signal } from "@preact/signals";
import { select } from "d3-selection";
import { zoom, zoomIdentity } from "d3-zoom";
import type { Point } from "../../scene/hit";
import { reducedMotion } from "../common/preferences";
import type { Pose, Size } from "./framing";

const SCALES: [number, number] = [0.0005, 10];
const GLIDE_MS = 220;
const WHEEL_PAUSE_MS = 250;

export const pose = signal<Pose>({ x: 0, y: 0, k: 1 });
export const viewport = signal<Size>({ width: 1, height: 1 });

export const eased = (share: number): number => 1 - (1 - share) ** 3;

const gestures = zoom<HTMLCanvasElement, unknown>()
  .scaleExtent(SCALES)
  .clickDistance(4)
  .filter(
    (event: MouseEvent) => event.type !== "wheel" && event.type !== "dblclick" && (event.button ?? 0) < 2,
  )
  .on("zoom", ({ transform: { x, y, k }, sourceEvent }) => {
    if (sourceEvent) stopGlide();
    pose.value = { x, y, k };
  });

let canvas: HTMLCanvasElement | null = null;
let glide: { frame: number; to: Pose } | null = null;

let framing: (() => Pose) | null = null;

function stopGlide(): void {
  if (glide) cancelAnimationFrame(glide.frame);
  glide = null;
  framing = null;
}

/** Until the camera is moved again, a change of the canvas's size asks `poseNow` where it should be. */
export function keepFramed(poseNow: () => Pose): void {
  framing = poseNow;
}

export const isUntouched = (): boolean => framing !== null;

function place({ x, y, k }: Pose): void {
  if (canvas) gestures.transform(select(canvas), zoomIdentity.translate(x, y).scale(k));
}

export function jumpTo(to: Pose): void {
  stopGlide();
  place(to);
}

export function glideTo(to: Pose): void {
  const [from, start] = [pose.peek(), performance.now()];
  if (reducedMotion.peek() || (from.x === to.x && from.y === to.y && from.k === to.k)) {
    jumpTo(to);
    return;
  }
  stopGlide();
  const advance = (): void => {
    const share = Math.min(1, (performance.now() - start) / GLIDE_MS);
    const mix = (a: number, b: number): number => a + (b - a) * eased(share);
    glide = share < 1 ? { frame: requestAnimationFrame(advance), to } : null;
    place({ x: mix(from.x, to.x), y: mix(from.y, to.y), k: mix(from.k, to.k) });
  };
  advance();
}

/** Where the camera is, or is on its way to. */
export const destination = (): Pose => glide?.to ?? pose.peek();

function zoomed(factor: number, about: Point): Pose {
  const { x, y, k } = destination();
  const next = Math.max(SCALES[0], Math.min(SCALES[1], k * factor));
  return { x: about.x - ((about.x - x) * next) / k, y: about.y - ((about.y - y) * next) / k, k: next };
}

function panned(dx: number, dy: number): Pose {
  const { x, y, k } = destination();
  return { x: x + dx, y: y + dy, k };
}

export function zoomBy(factor: number): void {
  const { width, height } = viewport.peek();
  glideTo(zoomed(factor, { x: width / 2, y: height / 2 }));
}

export const panBy = (dx: number, dy: number): void => glideTo(panned(dx, dy));

/** Browsers do not say which it is. A wheel moves along one axis in whole notches; two fingers do not. */
function comesFromWheel(event: WheelEvent & { wheelDeltaY?: number }): boolean {
  if (event.deltaMode !== WheelEvent.DOM_DELTA_PIXEL) return true;
  if (event.deltaX !== 0) return false;
  return (
    Math.abs(event.deltaY) >= 50 ||
    (event.wheelDeltaY !== -3 * event.deltaY && (event.wheelDeltaY ?? 1) % 120 === 0)
  );
}

let lastScroll = { time: -Infinity, wheel: true };

function scroll(event: WheelEvent): void {
  event.preventDefault();
  const continues = event.timeStamp - lastScroll.time < WHEEL_PAUSE_MS;
  lastScroll = { time: event.timeStamp, wheel: continues ? lastScroll.wheel : comesFromWheel(event) };
  const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 33;
  const [dx, dy] = [event.deltaX * unit, event.deltaY * unit];
  const about = { x: event.offsetX, y: event.offsetY };
  // A pinch on a trackpad arrives as scrolling with Control held.
  if (event.ctrlKey || event.metaKey) jumpTo(zoomed(2 ** (-Math.max(-30, Math.min(30, dy)) / 70), about));
  else if (event.shiftKey) jumpTo(panned(0, -(dy || dx)));
  else if (lastScroll.wheel) jumpTo(zoomed(2 ** (-dy / 400), about));
  else jumpTo(panned(-dx, -dy));
}

export function attachCamera(element: HTMLCanvasElement): void {
  canvas = element;
  select(element).call(gestures).on("dblclick.zoom", null);
  element.addEventListener("wheel", scroll, { passive: false });
  const measure = (): void => {
    viewport.value = { width: element.clientWidth, height: element.clientHeight };
  };
  measure();
  // A drawer or panel that opens takes room from both sides of the picture.
  new ResizeObserver(() => {
    const [before, poseNow] = [viewport.peek(), framing];
    if (element.clientWidth === before.width && element.clientHeight === before.height) return;
    measure();
    jumpTo(poseNow ? poseNow() : panned((element.clientWidth - before.width) / 2, 0));
    framing = poseNow;
  }).observe(element);
}
