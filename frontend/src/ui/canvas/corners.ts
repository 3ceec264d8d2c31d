/** Where a card over the canvas hides the least. */

import type { Rect } from "../../layout/types";
import type { Picture } from "../../scene/picture";
import { inverse, onScreen, type Pose, type Size } from "./framing";
import { isAllInView } from "./viewpoint";

type Corner = "bottom-right" | "bottom-left" | "top-left";

function overlap(a: Rect, b: Rect): number {
  const along = (start: "x" | "y", length: "width" | "height"): number =>
    Math.max(0, Math.min(a[start] + a[length], b[start] + b[length]) - Math.max(a[start], b[start]));
  return along("x", "width") * along("y", "height");
}

/** The tools have the top right, and the minimap has the bottom right while some of the picture is out of view. */
export function emptiestCorner(picture: Picture, canvas: Size, pose: Pose, card: Size): Corner {
  const [right, bottom] = [canvas.width - card.width, canvas.height - card.height];
  const corners: [Corner, number, number][] = [
    ["bottom-right", right, bottom],
    ["bottom-left", 0, bottom],
    ["top-left", 0, 0],
  ];
  const free = corners.slice(isAllInView(picture, canvas, pose) ? 0 : 1);
  const hidden = free.map(([, x, y]) => {
    const covered = onScreen({ x, y, ...card }, inverse(pose));
    const under = picture.boxesIn(covered).filter((box) => picture.scene.boxes[box].look !== "frame");
    const area = under.reduce((sum, box) => sum + overlap(picture.layout.rects[box], covered), 0);
    return area && !y ? Infinity : area; // the picture starts at the top
  });
  return free[hidden.indexOf(Math.min(...hidden))][0];
}
