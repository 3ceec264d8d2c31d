/** Where a new picture folds into columns. */

import type { LayoutInput } from "../../layout/types";
import { MOST_FOLDED } from "../../scene/picture";
import { roomOn } from "../../scene/room";
import type { Scene } from "../../scene/types";
import { isUntouched, viewport } from "../canvas/camera";
import type { Size } from "../canvas/framing";
import { type Aim, type Place, selection, shown, showPanel, useFolds } from "./state";

const BAR_HEIGHT = 44;

/** The first picture is laid out before the page has a canvas, so this follows the style sheets. */
function canvasSize(): Size {
  if (viewport.peek().width > 1) return viewport.peek();
  const panel = showPanel.peek() && innerWidth > 760 ? Math.min(400, Math.max(300, innerWidth / 4)) : 0;
  return { width: innerWidth - panel, height: innerHeight - BAR_HEIGHT };
}

/** The boxes of the picture that was last folded to suit the canvas. */
let fitted = "";

/** An overview is folded to suit the canvas. Any other change keeps the columns, and so the reader's place. */
export function foldsFor(scene: Scene, { aim, direction, view }: Place & { aim: Aim }): LayoutInput["folds"] {
  if (!useFolds.peek()) return undefined;
  const before = shown.peek();
  const isOverview = aim.to === "fit" || (aim.to === "keep" && isUntouched() && !selection.peek());
  const isSameGraph = before?.direction === direction && before.view.root === view.root;
  const boxes = scene.boxes.length > MOST_FOLDED ? "" : scene.boxes.map(({ id }) => id).join();
  if (!before || !isSameGraph || isOverview || aim.to === "return" || boxes === fitted) {
    fitted = boxes;
    return roomOn(canvasSize());
  }
  const { layout, scene: old } = before.picture;
  const starts = new Set(layout.folds.map((box) => old.boxes[box].id));
  return scene.boxes.flatMap(({ id }, index) => (starts.has(id) ? index : []));
}
