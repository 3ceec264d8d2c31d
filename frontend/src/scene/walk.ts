/** Where an arrow key leads from a box. */

import type { Picture } from "./picture";

export type Step = "forward" | "back" | "before" | "after";

function centre(picture: Picture, box: number): { along: number; across: number } {
  const { x, y, width, height } = picture.layout.rects[box];
  const [middleX, middleY] = [x + width / 2, y + height / 2];
  return picture.direction === "down"
    ? { along: middleY, across: middleX }
    : { along: middleX, across: middleY };
}

/** Proxies lead to the box that they stand for, and a repeat's hidden members are passed through. */
function connected(picture: Picture, from: number, step: "forward" | "back"): number[] {
  const { boxes, nets } = picture.scene;
  const real = (box: number): number =>
    boxes[box].look === "proxy" ? picture.indexOf(boxes[box].standsFor?.[0] ?? "") : box;
  const found = new Set<number>();
  const starts = [from];
  for (const start of starts) {
    for (const { source, targets } of nets) {
      for (const target of targets) {
        const [near, far] = (step === "forward" ? [source, target] : [target, source]).map(real);
        if (!picture.within(near, start) || picture.within(far, start)) continue;
        if (boxes[far].box) found.add(far);
        else if (!starts.includes(far)) starts.push(far);
      }
    }
  }
  return [...found];
}

/** `forward` and `back` follow an edge; `before` and `after` go sideways. -1 if there is nowhere to go. */
export function walk(picture: Picture, from: number, step: Step): number {
  const { boxes } = picture.scene;
  const here = centre(picture, from);
  const sideways = step === "before" || step === "after";
  const beside = (box: number): boolean =>
    boxes[box].box !== null &&
    !boxes[box].unframed &&
    !picture.within(box, from) &&
    !picture.within(from, box) &&
    (boxes[box].look !== "frame" || boxes[box].parent === boxes[from].parent) &&
    (centre(picture, box).across - here.across) * (step === "after" ? 1 : -1) > 1;
  const candidates = sideways ? [...boxes.keys()].filter(beside) : connected(picture, from, step);
  const cost = (box: number): number => {
    const { along, across } = centre(picture, box);
    return 3 * Math.abs(along - here.along) + Math.abs(across - here.across);
  };
  return candidates.reduce((best, box) => (best < 0 || cost(box) < cost(best) ? box : best), -1);
}
