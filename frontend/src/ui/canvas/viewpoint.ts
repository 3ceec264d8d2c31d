/** A place in a picture, said by its boxes, so that it can be found again in another picture. */

import type { Rect } from "../../layout/types";
import type { Picture } from "../../scene/picture";
import { inverse, onScreen, type Pose, type Size } from "./framing";

export interface Viewpoint {
  /** A box and then the scopes around it, each with where it lies from the middle of the canvas's top. */
  marks: [id: string, onScreen: Rect][];
  k: number;
}

const centreOf = ({ x, y, width, height }: Rect): [number, number] => [x + width / 2, y + height / 2];

export const areaInView = (size: Size, pose: Pose): Rect => onScreen({ x: 0, y: 0, ...size }, inverse(pose));

export function isAllInView({ bounds }: Picture, size: Size, pose: Pose): boolean {
  const { x, y, width, height } = areaInView(size, pose);
  return x <= 1 && y <= 1 && x + width >= bounds.width - 1 && y + height >= bounds.height - 1;
}

/** The closed box nearest to the middle of the canvas, of those that `accepts`; -1 if there is none. */
export function middleBox(
  picture: Picture,
  size: Size,
  pose: Pose,
  accepts = (_box: number) => true,
): number {
  const [x, y] = centreOf(areaInView(size, pose));
  let [nearest, least] = [-1, Infinity];
  picture.scene.boxes.forEach(({ look, box }, index) => {
    if (look === "frame" || !box) return;
    const [boxX, boxY] = centreOf(picture.layout.rects[index]);
    const distance = Math.hypot(boxX - x, boxY - y);
    if (distance < least && accepts(index)) [nearest, least] = [index, distance];
  });
  return nearest;
}

export function viewpointAt(picture: Picture, box: number, size: Size, pose: Pose): Viewpoint {
  const { boxes } = picture.scene;
  const fromMiddle = { ...pose, x: pose.x - size.width / 2 };
  const marks: Viewpoint["marks"] = [];
  for (let at = box; at >= 0; at = boxes[at].parent)
    marks.push([boxes[at].id, onScreen(picture.layout.rects[at], fromMiddle)]);
  return { marks, k: pose.k };
}

/** The pose that puts a viewpoint's box where it was. Null if the picture has none of its boxes. */
export function poseAt({ marks, k }: Viewpoint, picture: Picture, size: Size): Pose | null {
  const found = marks.map(([id]) => picture.rectOf(id)).findIndex(Boolean);
  const rect = picture.rectOf(marks[found]?.[0]);
  if (!rect) return null;
  // A box that has opened grows from its corner, and a scope that has closed takes the place of its box.
  const isOpen = picture.scene.boxes[picture.indexOf(marks[found][0])].look === "frame";
  const was = marks[isOpen ? found : 0][1];
  const [[x, y], [toX, toY]] = [rect, was].map((each) => (isOpen ? [each.x, each.y] : centreOf(each)));
  return { x: toX + size.width / 2 - x * k, y: toY - y * k, k };
}
