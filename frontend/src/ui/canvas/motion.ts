/** Moves each box from where it was to where it now is. */

import type { Rect } from "../../layout/types";
import type { Motion } from "../../paint/brush";
import type { Picture } from "../../scene/picture";
import { eased } from "./camera";

export const MOTION_MS = 200;
export const MOST_MOVING_BOXES = 600;

/** `carry` maps a rectangle of the old picture into the coordinates of the new one. */
export function motionBetween(
  before: Picture,
  after: Picture,
  carry: (rect: Rect) => Rect,
): (share: number) => Motion {
  const { boxes } = after.scene;
  const ends = after.layout.rects;
  const starts: Rect[] = [];
  const isNew = boxes.map(({ id, parent }, index) => {
    const [old, end] = [before.rectOf(id), ends[index]];
    if (old) {
      const start = carry(old);
      // Only a frame changes size on the way: a closed box would not fit its text.
      starts.push(boxes[index].look === "frame" ? start : { ...end, x: start.x, y: start.y });
    } else if (parent < 0) {
      starts.push(end);
    } else {
      const [from, to] = [starts[parent], ends[parent]];
      const x = from.x + ((end.x - to.x) * from.width) / to.width;
      starts.push({ ...end, x, y: from.y + ((end.y - to.y) * from.height) / to.height });
    }
    return !old;
  });
  const oldShifts = boxes.map(({ id }) => before.layout.rects[before.indexOf(id)]?.tailShift);
  return (share) => {
    const mix = (a: number, b: number): number => a + (b - a) * eased(share);
    return {
      rects: ends.map((end, index) => {
        const { x, y, width, height } = starts[index];
        return {
          ...end,
          tailShift: mix(oldShifts[index] ?? 0, end.tailShift ?? 0),
          x: mix(x, end.x),
          y: mix(y, end.y),
          width: mix(width, end.width),
          height: mix(height, end.height),
        };
      }),
      opacities: isNew.map((fades) => (fades ? share ** 2 : 1)),
      edgeOpacity: Math.max(0, 2.5 * share - 1.5),
    };
  };
}
