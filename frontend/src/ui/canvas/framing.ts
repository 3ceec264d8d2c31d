/** Where the camera goes: the arithmetic, with no DOM. */

import type { Direction, Rect } from "../../layout/types";
import type { Point } from "../../scene/hit";
import { END_MARGIN, LEGIBLE, SIDE_MARGIN } from "../../scene/room";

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
const LARGEST_FIT = 1.2;
/** A box that is brought into view is shown whole down to this zoom. */
const SMALLEST_WHOLE = 0.25;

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
    (size.width - END_MARGIN - SIDE_MARGIN) / rect.width,
    (size.height - 2 * END_MARGIN) / rect.height,
  ];
  return clearOfTools(rect, size, clamp(Math.min(wide, high), 0.0005, LARGEST_FIT));
}

function clearOfTools(rect: Rect, size: Size, k: number): Pose {
  const pose = centredOn(rect, size, k);
  const beside = Math.max(0, size.width - rect.width * k) / 2;
  return { ...pose, x: pose.x - clamp(SIDE_MARGIN - beside, 0, beside) };
}

/** The whole picture if its text can then be read, and otherwise its start, at a size that can. */
export function firstLook(bounds: Rect, start: Rect, size: Size, direction: Direction): Pose {
  const whole = fitted(bounds, size);
  if (whole.k >= LEGIBLE) return whole;
  const [onAll, onStart] = [clearOfTools(bounds, size, LEGIBLE), centredOn(start, size, LEGIBLE)];
  const offset = (axis: "x" | "y", length: "width" | "height", isFlow: boolean): number => {
    const spare = size[length] - bounds[length] * LEGIBLE;
    if (spare >= 0) return onAll[axis];
    // What is too large fills the canvas, with no empty half beside its start.
    return isFlow ? END_MARGIN : clamp(onStart[axis], spare - END_MARGIN, END_MARGIN);
  };
  return {
    x: offset("x", "width", direction === "right"),
    y: offset("y", "height", direction === "down"),
    k: LEGIBLE,
  };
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
  const k = Math.min(Math.max(pose.k, LEGIBLE), Math.max(fitted(rect, size).k, SMALLEST_WHOLE));
  const near = nudged(rect, size, pose);
  if (k === pose.k && near.x === pose.x && near.y === pose.y) return pose;
  return nudged(rect, size, centredOn(rect, size, k));
}
