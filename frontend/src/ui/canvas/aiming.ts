/** Where the camera stands when a new picture first shows, and where it then glides. */

import type { Rect } from "../../layout/types";
import { buttonsOf } from "../../scene/hit";
import type { Picture } from "../../scene/picture";
import type { Aim, Selection } from "../viewer/state";
import { firstLook, fitted, held, nudged, onScreen, type Pose, type Size, showing } from "./framing";
import { areaInView, isAllInView, middleBox, poseAt, viewpointAt } from "./viewpoint";

export interface Camera {
  pose: Pose;
  size: Size;
  /** Nobody has moved it since it framed a picture. */
  untouched: boolean;
}

/** Null asks for a first look. */
type Move = [start: Pose, end: Pose] | null;

export function wholeOrStart(picture: Picture, size: Size): Pose {
  const input = picture.scene.boxes.findIndex((box) => box.look === "input");
  const start = picture.layout.rects[Math.max(0, input)];
  return firstLook(picture.bounds, start ?? picture.bounds, size, picture.direction);
}

/** The selected box, or the two ends of the selected edge. */
function selectedBoxes(picture: Picture, selection: Selection): number[] {
  if (!selection) return [];
  if ("id" in selection) return [picture.indexOf(selection.drawnAs)].filter((box) => box >= 0);
  return picture.scene.nets
    .filter(({ tensors }) => tensors.some(({ key }) => key === selection.tensors[0]))
    .flatMap(({ source, targets }) => [source, ...targets]);
}

function keep(
  before: Picture,
  after: Picture,
  selection: Selection,
  { pose, size, untouched }: Camera,
): Move {
  const chosen = selectedBoxes(before, selection);
  if (!chosen.length && (untouched || isAllInView(before, size, pose))) return null;
  const inView = new Set(before.boxesIn(areaInView(size, pose)));
  const selected = chosen.find((box) => inView.has(box)) ?? chosen[0] ?? -1;
  const { boxes } = before.scene;
  // An open scope may be far larger than the canvas, so what is in view of it counts.
  const isClosed = selected >= 0 && boxes[selected].look !== "frame";
  const inside = (box: number): boolean => selected < 0 || before.within(box, selected);
  const stays = (box: number): boolean => inView.has(box) && inside(box) && after.indexOf(boxes[box].id) >= 0;
  const surviving = isClosed ? selected : middleBox(before, size, pose, stays);
  const anchor = surviving >= 0 ? surviving : middleBox(before, size, pose, inside);
  const start = poseAt(viewpointAt(before, anchor, size, pose), after, size);
  if (!start) return null;
  const rect = selected >= 0 && after.rectOf(boxes[anchor].id);
  return [start, rect ? nudged(rect, size, start) : start];
}

function show(before: Picture | null, after: Picture, box: number, { pose, size }: Camera): Move {
  const rect = after.layout.rects[box];
  if (!rect) return null;
  const { boxes } = after.scene;
  let anchor = box;
  while (before && anchor >= 0 && !before.rectOf(boxes[anchor].id)) anchor = boxes[anchor].parent;
  const old = before?.rectOf(boxes[anchor]?.id);
  const start = old ? held(after.layout.rects[anchor], onScreen(old, pose), pose.k) : pose;
  const end = showing(rect, size, before ? start : fitted(after.bounds, size));
  return [before ? start : end, end];
}

function hold(
  before: Picture,
  after: Picture,
  aim: Extract<Aim, { to: "hold" }>,
  { pose, size }: Camera,
): Move {
  const partOf = (picture: Picture, id: string): Rect | undefined => {
    const index = picture.indexOf(id);
    const [box, rect] = [picture.scene.boxes[index], picture.layout.rects[index]];
    return (box && buttonsOf(box, rect).find(([name]) => name === aim.button)?.[1]) ?? rect;
  };
  const [old, rect] = [partOf(before, aim.inPlaceOf ?? aim.id), partOf(after, aim.id)];
  if (!old || !rect) return show(before, after, after.indexOf(aim.id), { pose, size, untouched: false });
  const start = held(rect, onScreen(old, pose), pose.k, aim.pointer);
  return [start, aim.pointer || aim.button ? start : nudged(rect, size, start)];
}

export function cameraMove(
  before: Picture | null,
  after: Picture,
  aim: Exclude<Aim, { to: "stay" }>,
  selection: Selection,
  camera: Camera,
): Move {
  const showSelection = (): Move => show(before, after, selectedBoxes(after, selection)[0] ?? -1, camera);
  switch (aim.to) {
    case "fit":
      return null;
    case "show":
      return showSelection();
    case "keep":
      return (before && keep(before, after, selection, camera)) ?? showSelection();
    case "hold":
      return before && hold(before, after, aim, camera);
    case "return": {
      const end = poseAt(aim.viewpoint, after, camera.size);
      return end ? [showSelection()?.[0] ?? camera.pose, end] : showSelection();
    }
  }
}
