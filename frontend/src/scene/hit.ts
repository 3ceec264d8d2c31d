/** What is under a point of the picture. */

import type { BoxRect, Rect } from "../layout/types";
import { BUTTON, FRAME_HEADER, HEADER, PAD, ROW, stepperTextWidth } from "./content";
import type { Picture } from "./picture";
import type { SceneBox } from "./types";

export type ButtonName = "toggle" | "previous" | "next" | "unroll";

export interface Point {
  x: number;
  y: number;
}

export type Hit = { box: number; button?: ButtonName; row?: string } | { net: number };

export const contains = (rect: Rect, { x, y }: Point): boolean =>
  x >= rect.x && x <= rect.x + rect.width && y >= rect.y && y <= rect.y + rect.height;

export function buttonsOf(box: SceneBox, rect: BoxRect): [ButtonName, Rect][] {
  if (!box.box?.openable) return [];
  const y = rect.y + ((box.look === "op" ? HEADER : FRAME_HEADER) - BUTTON) / 2;
  const at = (x: number): Rect => ({ x, y, width: BUTTON, height: BUTTON });
  const buttons: [ButtonName, Rect][] = [["toggle", at(rect.x + (box.look === "op" ? 3 : 6))]];
  if (!box.stepper) return buttons;
  const end = rect.x + box.width + (rect.tailShift ?? 0) - PAD / 2;
  const previous = end - 3 * BUTTON - stepperTextWidth(box.stepper.count);
  if (box.stepper.index === null) return [...buttons, ["unroll", at(previous)]];
  return [
    ...buttons,
    ["previous", at(previous)],
    ["next", at(end - 2 * BUTTON)],
    ["unroll", at(end - BUTTON)],
  ];
}

const STEPS = 12;

function distanceToCurves(points: number[], { x, y }: Point): number {
  let least = Infinity;
  let [fromX, fromY] = points;
  for (let start = 0; start + 6 < points.length; start += 6) {
    for (let step = 1; step <= STEPS; step++) {
      const [t, u] = [step / STEPS, 1 - step / STEPS];
      const along = (at: number): number =>
        u ** 3 * points[at] + 3 * u * t * (u * points[at + 2] + t * points[at + 4]) + t ** 3 * points[at + 6];
      const [dx, dy] = [along(start) - fromX, along(start + 1) - fromY];
      const share = Math.max(
        0,
        Math.min(1, ((x - fromX) * dx + (y - fromY) * dy) / (dx * dx + dy * dy || 1)),
      );
      least = Math.min(least, Math.hypot(fromX + share * dx - x, fromY + share * dy - y));
      fromX += dx;
      fromY += dy;
    }
  }
  return least;
}

function netAt(picture: Picture, point: Point, reach: number): number | undefined {
  const { segments, labels } = picture.layout;
  const around = { x: point.x - reach, y: point.y - reach, width: 2 * reach, height: 2 * reach };
  let found = labels[picture.labelsIn({ ...point, width: 0, height: 0 })[0]]?.net;
  let least = reach;
  for (const index of picture.segmentsIn(around)) {
    const distance = distanceToCurves(segments[index].points, point);
    if (distance < least) [least, found] = [distance, segments[index].net];
  }
  return found;
}

/** `reach` is how far from an edge a point may be. Edges win only over a frame's empty inside. */
export function hitAt(picture: Picture, point: Point, reach: number): Hit | null {
  const index = picture.boxesIn({ ...point, width: 0, height: 0 }).at(-1) ?? -1;
  const [box, rect] = [picture.scene.boxes[index], picture.layout.rects[index]];
  if (!box || (box.look === "frame" && !contains({ ...rect, width: box.width, height: box.height }, point))) {
    const net = netAt(picture, point, reach);
    if (net !== undefined) return { net };
  }
  if (!box) return null;
  const button = buttonsOf(box, rect).find(([, area]) => contains(area, point))?.[0];
  const row = box.rows[Math.floor((point.y - rect.y - HEADER - 2) / ROW)]?.id ?? undefined;
  return { box: index, button, row };
}
