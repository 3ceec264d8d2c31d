/** Packs a scope's pieces and puts its border and title round them. */

import type { Drawing } from "./draw";
import { BORDER_GAP } from "./gaps";
import type { Direction, LayoutBox } from "./types";

const PADDING = 14;
const PIECE_GAP = 28;
/** Between a title and the first net that enters beside it. */
const TITLE_CLEARANCE = 6;
/** A title stays in one piece unless splitting it saves this much width. */
const WORTH_SPLITTING = 16;
const SCREEN_SHAPE = 1.6;

export interface Part {
  drawing: Drawing;
  /** Nets run from it to the scope's borders, so nothing may lie before or after it. */
  ported: boolean;
  /** Each x at which a net enters it from above. */
  entries: number[];
  /** Set by `frame`: where the drawing's origin lies in the scope. */
  x: number;
  y: number;
}

export interface Frame {
  halfWidth: number;
  height: number;
  tailShift: number;
}

/** How far from the left of a scope's content a net must enter, to pass the head of its title. */
export const titleInset = ({ width, tailWidth = 0 }: LayoutBox): number =>
  Math.max(0, Math.ceil(width - tailWidth) + TITLE_CLEARANCE - PADDING);

/** `title` is absent at the top level, which has no border. */
export function frame(parts: Part[], direction: Direction, title?: LayoutBox): Frame {
  const down = direction === "down";
  const content = pack(parts.filter(hasBoxes), down ? SCREEN_SHAPE : 1 / SCREEN_SHAPE);
  const titleWidth = Math.ceil(title?.width ?? 0);
  const tailWidth = title?.tailWidth ? titleWidth - Math.ceil(title.width - title.tailWidth) : 0;
  const titleHeight = Math.ceil(title?.height ?? 0);
  const endPadding = PADDING - BORDER_GAP;
  let left = !down && title ? titleHeight + endPadding : PADDING;
  let top = down && title ? titleHeight : endPadding;
  let width = left + content.width + PADDING;
  let height = top + content.height + endPadding;
  let tailShift = 0;
  if (down) {
    left += Math.max(0, (titleWidth - width) >> 1);
    const entries = parts
      .flatMap(({ x, entries }) => entries.map((entry) => x + entry))
      .sort((a, b) => a - b);
    const clear = (tail: number) => clearTitle(titleWidth, tail, entries, left, content.width);
    const [whole, split] = [clear(0), clear(tailWidth)];
    ({ left, width, tailShift } = split.width + WORTH_SPLITTING <= whole.width ? split : whole);
  } else {
    top += Math.max(0, (titleWidth - height) >> 1);
    height = Math.max(titleWidth, height);
  }
  for (const part of parts) {
    // Nets that only touch the border do so in the middle.
    if (!hasBoxes(part)) width = Math.max(width, widthOf(part) + 2 * PADDING);
    part.x += hasBoxes(part) ? left : ((width - widthOf(part)) >> 1) - part.drawing.left;
    part.y += top;
  }
  return { halfWidth: Math.ceil(width / 2), height, tailShift };
}

/** Moves the content right until its nets enter past the title's head, and the tail into their first gap. */
function clearTitle(
  titleWidth: number,
  tail: number,
  entries: number[],
  least: number,
  contentWidth: number,
) {
  const head = titleWidth - tail;
  const left = Math.max(least, head + TITLE_CLEARANCE - (entries[0] ?? Infinity));
  let start = head;
  for (const entry of entries) {
    if (left + entry - TITLE_CLEARANCE < start + tail) start = Math.ceil(left + entry) + TITLE_CLEARANCE;
  }
  return { left, width: Math.max(start + tail, left + contentWidth + PADDING), tailShift: start - head };
}

function hasBoxes({ drawing }: Part): boolean {
  return drawing.boxX.length > 0;
}

function widthOf({ drawing }: Part): number {
  return drawing.right - drawing.left;
}

/** Fills columns in the given order, so that a piece that grows does not change places with its neighbours. */
function pack(parts: Part[], shape: number): { width: number; height: number } {
  let area = 0;
  let tallest = 0;
  for (const part of parts) {
    area += (widthOf(part) + PIECE_GAP) * part.drawing.height;
    tallest = Math.max(tallest, part.drawing.height);
  }
  const limit = Math.max(tallest, Math.sqrt(area / shape));
  let left = 0;
  let height = 0;
  for (let first = 0, next = 0; first < parts.length; first = next) {
    let width = 0;
    let y = 0;
    do {
      parts[next].y = y;
      y += parts[next].drawing.height;
      width = Math.max(width, widthOf(parts[next++]));
    } while (
      next < parts.length &&
      !parts[first].ported &&
      !parts[next].ported &&
      y + parts[next].drawing.height <= limit
    );
    for (let i = first; i < next; i++)
      parts[i].x = left + ((width - widthOf(parts[i])) >> 1) - parts[i].drawing.left;
    left += width + PIECE_GAP;
    height = Math.max(height, y);
  }
  return { width: Math.max(0, left - PIECE_GAP), height };
}
