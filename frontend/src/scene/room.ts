/** How much of a picture a canvas can show while all its text can be read. */

import type { Room } from "../layout/types";
import { NOTE } from "./content";

/** The zoom at which the smallest text has 10 pixels. */
export const LEGIBLE = 10 / NOTE.size;

/** Round a whole picture. The tools lie over the right side of the canvas. */
export const END_MARGIN = 14;
export const SIDE_MARGIN = 52;

/** A layout has a little padding of its own, which will do as a margin. */
export const roomOn = ({ width, height }: { width: number; height: number }): Room => ({
  width: Math.max(1, width - SIDE_MARGIN) / LEGIBLE,
  height: Math.max(1, height) / LEGIBLE,
  ample: 1.3,
  scrolls: true,
});

/** A figure's: it is folded only if it would not fit a window of 1440 by 900, with the side panel open. */
export const USUAL_ROOM: Room = { ...roomOn({ width: 1080, height: 856 }), ample: 1 };

/** A slide's, for a ratio of width to height. It is small, so that a picture fills it as best it can. */
export const roomOfShape = (ratio: number): Room => ({
  width: 600 * Math.sqrt(ratio),
  height: 600 / Math.sqrt(ratio),
  ample: 1.3,
  scrolls: false,
});
