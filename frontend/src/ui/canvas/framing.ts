/** Where the camera goes: the arithmetic, with no DOM. */

import type { Direction, Rect } from "../../layout/types";
import type { Point } from "../../scene/hit";

/** A picture's point `p` lies at `p * k + (x, y)` on screen. */
export interface Pose {
  x: number;
  y: number;
  k: number;
}

export interface Size {
  width: number;
  height: number;
}

export const MARGIN = 28;
/** The tools lie over one side of the canvas. */
export const SIDE_MARGIN = 56;
const LARGEST_FIT = 1.2;
/** Smaller than this, a picture shows its start at a readable size, not all of itself. */
const SMALLEST_WHOLE = 0.25;
const SMALLEST_PART = 0.3;
const READABLE = 0.75;
/** Boxes are wider than high, so a picture that runs left to right is long, and whole only while it can be read. */
const SMALLEST_SIDEWAYS = 0.65;

const clamp = (value: number, low: number, high: number): number => Math.max(low, Math.min(high, value));

export const onScreen = ({ x, y, width, height }: Rect, pose: Pose): Rect => ({
  x: x * pose.k + pose.x,
  y: y * pose.k + pose.y,
  width: width * pose.k,
  height: height * pose.k,
});

export const inverse = ({ x, y, k }: Pose): Pose => ({ x: -x / k, y: -y / k, k: 1 / k });

export const centredOn = (rect: Rect, size: Size, k: number): Pose => ({
  x: size.width / 2 - (rect.x + rect.width / 2) * k,
  y: size.height / 2 - (rect.y + rect.height / 2) * k,
  k,
});

export function fitted(rect: Rect, size: Size): Pose {
  const [wide, high] = [
    (size.width - 2 * SIDE_MARGIN) / rect.width,
    (size.height - 2 * MARGIN) / rect.height,
  ];
  return centredOn(rect, size, clamp(Math.min(wide, high), 0.0005, LARGEST_FIT));
}

/** The whole picture, or when that would be a hairline, its start. */
export function firstLook(bounds: Rect, start: Rect, size: Size, direction: Direction): Pose {
  const whole = fitted(bounds, size);
  if (direction === "right") {
    if (whole.k >= SMALLEST_SIDEWAYS) return whole;
    const fitsAcross = bounds.height * READABLE <= size.height - 2 * MARGIN;
    const pose = centredOn(fitsAcross ? bounds : start, size, READABLE);
    return { ...pose, x: MARGIN };
  }
  const across = (size.width - 2 * MARGIN) / bounds.width;
  if (whole.k >= SMALLEST_WHOLE || across < 1.5 * whole.k) return whole;
  const k = clamp(across, SMALLEST_PART, READABLE);
  return { ...centredOn(across >= k ? bounds : start, size, k), y: MARGIN };
}

/** Puts the corner of `rect` where `before` was on screen, and then the least way further to be under the pointer. */
export function held(rect: Rect, before: Rect, k: number, pointer?: Point): Pose {
  const pose = { x: before.x - rect.x * k, y: before.y - rect.y * k, k };
  if (!pointer) return pose;
  const now = onScreen(rect, pose);
  const shift = (at: number, start: number, length: number): number => {
    const inside = at >= start && at <= start + length;
    return inside ? 0 : at - (start + length / 2);
  };
  return {
    x: pose.x + shift(pointer.x, now.x, now.width),
    y: pose.y + shift(pointer.y, now.y, now.height),
    k,
  };
}

/** The least move that brings `rect` into view, or its corner if it is too large. */
export function nudged(rect: Rect, size: Size, pose: Pose): Pose {
  const now = onScreen(rect, pose);
  const shift = (start: number, length: number, room: number): number =>
    clamp(start, MARGIN, Math.max(MARGIN, room - MARGIN - length)) - start;
  return {
    ...pose,
    x: pose.x + shift(now.x, now.width, size.width),
    y: pose.y + shift(now.y, now.height, size.height),
  };
}

/** Leaves the camera alone if `rect` can be read where it is, and centres it otherwise. */
export function showing(rect: Rect, size: Size, pose: Pose): Pose {
  const k = Math.min(Math.max(pose.k, READABLE), Math.max(fitted(rect, size).k, SMALLEST_WHOLE));
  const near = nudged(rect, size, pose);
  if (k === pose.k && near.x === pose.x && near.y === pose.y) return pose;
  return nudged(rect, size, centredOn(rect, size, k));
}
