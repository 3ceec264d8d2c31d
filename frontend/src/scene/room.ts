/** How much of a picture a canvas can show while all its text can be read. */

import type { Direction, Room } from "../layout/types";
import { NOTE } from "./content";

/** The zoom at which the smallest text has 10 pixels. */
export const LEGIBLE = 10 / NOTE.size;

/** Round a whole picture. The tools lie over the right side of the canvas. */
export const END_MARGIN = 14;
export const SIDE_MARGIN = 52;

const AMPLE = 1.3;

/** A layout has a little padding of its own, which will do as a margin. */
export const roomOn = ({ width, height }: { width: number; height: number }): Room => ({
  width: Math.max(1, width - SIDE_MARGIN) / LEGIBLE,
  height: Math.max(1, height) / LEGIBLE,
  ample: AMPLE,
  scrolls: true,
});

/** The canvas in a window of 1440 by 900, with the side panel open. */
const USUAL_CANVAS = { width: 1080, height: 856 };
/** So small that only the least of pictures are not folded to fill a slide. */
const SLIDE_SIDE = 600;

/**
 * A figure is the same whatever window it is saved from. With a `ratio` of width to height it fills that
 * shape. Without one it is folded only as far as a usual window needs, and sideways it is one strip.
 */
export function roomOfFigure(direction: Direction, ratio?: number): Room | undefined {
  if (!ratio) return direction === "down" ? { ...roomOn(USUAL_CANVAS), ample: 1 } : undefined;
  const stretch = Math.sqrt(ratio);
  return { width: SLIDE_SIDE * stretch, height: SLIDE_SIDE / stretch, ample: AMPLE, scrolls: false };
}
