/** A scene with its coordinates, and what lies where. */

import Flatbush from "flatbush";
import type { Direction, Layout, LayoutInput, Rect, Segment } from "../layout/types";
import type { Scene } from "./types";

/** No folding would bring more boxes than this into view. */
export const MOST_FOLDED = 400;

export function layoutInput(
  { boxes, nets }: Scene,
  direction: Direction,
  folds?: LayoutInput["folds"],
): LayoutInput {
  return {
    direction,
    folds: boxes.length <= MOST_FOLDED ? folds : undefined,
    boxes: boxes.map(({ parent, width, height, tailWidth, look, box, unframed }) => ({
      parent,
      width,
      height,
      tailWidth,
      open: look === "frame",
      unframed,
      weight: box?.ops,
    })),
    nets: nets.map(({ source, targets, room }) => ({
      source,
      targets,
      labelWidth: room,
    })),
  };
}

function boundsOf({ points }: Segment): Rect {
  let [left, top, right, bottom] = [Infinity, Infinity, -Infinity, -Infinity];
  for (let at = 0; at < points.length; at += 2) {
    left = Math.min(left, points[at]);
    right = Math.max(right, points[at]);
    top = Math.min(top, points[at + 1]);
    bottom = Math.max(bottom, points[at + 1]);
  }
  return { x: left, y: top, width: right - left, height: bottom - top };
}

/** Finds the positions of the rectangles that touch an area, in their own order. */
function spatialIndex(rects: Rect[]): (area: Rect) => number[] {
  if (!rects.length) return () => [];
  const index = new Flatbush(rects.length);
  for (const { x, y, width, height } of rects) index.add(x, y, x + width, y + height);
  index.finish();
  return ({ x, y, width, height }) => index.search(x, y, x + width, y + height).sort((a, b) => a - b);
}

export class Picture {
  /** Leaves out unframed scopes, of which nothing is drawn. */
  readonly boxesIn: (area: Rect) => number[];
  readonly segmentsIn: (area: Rect) => number[];
  readonly labelsIn: (area: Rect) => number[];
  private readonly positions = new Map<string, number>();

  constructor(
    readonly scene: Scene,
    readonly layout: Layout,
    readonly direction: Direction,
  ) {
    const touching = spatialIndex(layout.rects);
    this.boxesIn = (area) => touching(area).filter((box) => !scene.boxes[box].unframed);
    this.segmentsIn = spatialIndex(layout.segments.map(boundsOf));
    this.labelsIn = spatialIndex(layout.labels);
    scene.boxes.forEach((box, index) => {
      this.positions.set(box.id, index);
    });
  }

  get bounds(): Rect {
    return { x: 0, y: 0, width: this.layout.width, height: this.layout.height };
  }

  /** The number of operator, input, output and closed-scope boxes. */
  get boxCount(): number {
    return this.scene.boxes.filter(({ look }) => look !== "frame" && look !== "proxy" && look !== "port")
      .length;
  }

  /** -1 if it is not in the scene. */
  indexOf(id: string): number {
    return this.positions.get(id) ?? -1;
  }

  rectOf(id: string): Rect | undefined {
    return this.layout.rects[this.indexOf(id)];
  }

  /** Whether `box` is `ancestor` or lies inside it. */
  within(box: number, ancestor: number): boolean {
    let at = box;
    while (at > ancestor) at = this.scene.boxes[at].parent;
    return at === ancestor;
  }
}
