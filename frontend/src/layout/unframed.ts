/** An unframed scope takes no room: its children are laid out among its siblings. */

import type { Layout, LayoutInput, Rect } from "./types";

const MARGIN = 4;

function around(rect: Rect | undefined, { x, y, width, height }: Rect): Rect {
  const [left, top] = [Math.min(rect?.x ?? Infinity, x - MARGIN), Math.min(rect?.y ?? Infinity, y - MARGIN)];
  return {
    x: left,
    y: top,
    width: Math.max(rect ? rect.x + rect.width : 0, x + width + MARGIN) - left,
    height: Math.max(rect ? rect.y + rect.height : 0, y + height + MARGIN) - top,
  };
}

/** Solves the input without its unframed scopes, and then gives each the rectangle round its children. */
export function withUnframed(input: LayoutInput, solve: (input: LayoutInput) => Layout): Layout {
  const { boxes, nets, folds } = input;
  if (!boxes.some(({ unframed }) => unframed)) return solve(input);
  const kept: number[] = [];
  // By box: its place among the kept, or that of the frame round it.
  const place: number[] = [];
  boxes.forEach(({ parent, unframed }, box) => {
    place.push(unframed ? (place[parent] ?? -1) : kept.push(box) - 1);
  });
  const solved = solve({
    ...input,
    boxes: kept.map((box) => ({ ...boxes[box], parent: place[boxes[box].parent] ?? -1 })),
    nets: nets.map((net) => ({
      ...net,
      source: place[net.source],
      targets: net.targets.map((box) => place[box]),
    })),
    folds: Array.isArray(folds)
      ? folds.filter((box) => !boxes[box].unframed).map((box) => place[box])
      : folds,
  });
  const rects: Layout["rects"] = new Array(boxes.length);
  for (let box = boxes.length - 1; box >= 0; box--) {
    const { parent, unframed } = boxes[box];
    if (!unframed) rects[box] = solved.rects[place[box]];
    if (boxes[parent]?.unframed) rects[parent] = around(rects[parent], rects[box]);
  }
  for (const segment of solved.segments) segment.target = kept[segment.target] ?? -1;
  return { ...solved, rects, folds: solved.folds.map((box) => kept[box]) };
}
