/** The comment badges on the graph, as things to click. */

import { bubbleRect } from "../../paint/badges";
import { TEXT_SCALE } from "../../paint/boxes";
import { contains, type Point } from "../../scene/hit";
import type { Picture } from "../../scene/picture";
import { pose } from "../canvas/camera";
import { change } from "../viewer/change";
import { reveal } from "../viewer/edits";
import { select, showPanel } from "../viewer/state";
import { carriers, commentCounts, comments } from "./state";

/** The box whose badge is at a point of the screen, or -1. */
export function bubbleAt(picture: Picture, at: Point): number {
  const { x, y, k } = pose.peek();
  if (k < TEXT_SCALE) return -1;
  const point = { x: (at.x - x) / k, y: (at.y - y) / k };
  for (const [index, count] of commentCounts.peek() ?? [])
    if (contains(bubbleRect(picture.layout.rects[index], count, k), point)) return index;
  return -1;
}

/** Goes to the commented node. If a box hides several, it is selected, and the panel lists them. */
export function openBubble(picture: Picture, index: number): void {
  const ids = new Set(
    comments
      .peek()
      .filter((_, at) => carriers.peek()[at] === index)
      .map(({ on }) => on.id),
  );
  const { box, parent } = picture.scene.boxes[index];
  showPanel.value = true;
  document.querySelector(".panel .page")?.scrollTo({ top: 0 }); // where comments are
  if (ids.size > 1 || (box && ids.has(box.id))) select(box?.id ?? picture.scene.boxes[parent].id);
  else void change(reveal({ id: [...ids][0] }));
}
