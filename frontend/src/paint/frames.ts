/** Open scopes. */

import type { BoxRect, Rect } from "../layout/types";
import { BUTTON, badgeWidth, FRAME_HEADER, GAP, NOTE, PAD, TITLE } from "../scene/content";
import { textWidth } from "../scene/text";
import type { SceneBox } from "../scene/types";
import { DASHED, DETAIL_SCALE, isGuessed, paintBadge, SHAPE_SCALE } from "./boxes";
import type { Brush } from "./brush";
import { paintButtons } from "./buttons";
import { paintStrip } from "./pattern";

interface Titled {
  box: SceneBox;
  rect: BoxRect;
  opacity: number;
}

export function paintFrame({ surface, theme, scale }: Brush, box: SceneBox, rect: Rect): void {
  const fill = box.depth % 2 ? theme.frameOdd : theme.frameEven;
  if (scale < SHAPE_SCALE) {
    surface.rect(rect, 0, { fill: box.depth % 2 ? theme.frameOdd : theme.line });
    return;
  }
  surface.rect(rect, 8, { fill });
  surface.rect({ ...rect, height: Math.min(rect.height, FRAME_HEADER) }, [8, 8, 0, 0], { fill: theme.scope });
  const dash = isGuessed(box) && scale >= DETAIL_SCALE ? DASHED : undefined;
  surface.rect(rect, 8, { stroke: theme.frameLine, width: Math.max(1, 0.8 / scale), dash });
}

function paintTitleBar(brush: Brush, { box, rect }: Titled): void {
  const { surface, theme } = brush;
  const x = rect.x + (brush.still ? PAD : BUTTON + 8);
  const after = x + textWidth(box.title, TITLE) + GAP;
  surface.text(box.title, x, rect.y + 18.5, { ...TITLE, color: theme.text });
  // A shifted note has stepped aside for an edge, and stays there.
  const noteX = rect.tailShift ? after + rect.tailShift + (rect.x + BUTTON + 8 - x) : after;
  if (box.note) surface.text(box.note, noteX, rect.y + 18.5, { ...NOTE, color: theme.muted });
  if (box.badge) paintBadge(brush, box.badge, after, rect.y + 6);
  if (box.strip)
    paintStrip(brush, box.strip, after + badgeWidth(box.badge) + GAP, rect.y + 8, box.stepper?.index ?? null);
  paintButtons(brush, box, rect, theme.muted);
}

const overlap = (a: Rect, b: Rect): boolean =>
  a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;

const TAG = { size: 11, height: 17, pad: 5, most: 150, rows: 3 };

/** The first place that nothing is in the way of, from `start` along its row up to `right`, and then row by row. */
function firstFree(
  start: Rect,
  right: number,
  rows: number,
  gap: number,
  inTheWay: (place: Rect) => Rect | undefined,
): Rect | null {
  for (let row = 0; row < rows; row++) {
    const place = { ...start, y: start.y + row * (start.height + gap) };
    do {
      const other = inTheWay(place);
      if (!other) return place;
      place.x = other.x + other.width + gap;
    } while (place.x + place.width <= right);
  }
  return null;
}

/**
 * Where a title bar is too small to read, or has left the view, the title becomes a tag of fixed
 * size on screen. Outer scopes come first. A tag moves aside for other titles and for the boxes that
 * `boxesUnder` finds, and is left out if there is no room.
 */
export function paintFrameTitles(brush: Brush, frames: Titled[], boxesUnder: (tag: Rect) => Rect[]): void {
  const { surface, theme, scale, area } = brush;
  const font = { size: TAG.size / scale, bold: true };
  const [height, pad] = [TAG.height / scale, TAG.pad / scale];
  const isScrolledOff = ({ box, rect }: Titled): boolean =>
    rect.y + FRAME_HEADER / 2 < area.y || rect.x + box.width < area.x;
  const isReadable = (frame: Titled): boolean => scale >= DETAIL_SCALE && !isScrolledOff(frame);
  const titles = frames
    .filter(isReadable)
    .map(({ box, rect }) => ({ ...rect, width: box.width, height: FRAME_HEADER }));
  const placed: Rect[] = [];
  for (const frame of frames) {
    const { box, rect } = frame;
    surface.opacity(frame.opacity);
    if (isReadable(frame)) {
      paintTitleBar(brush, frame);
      continue;
    }
    if (placed.length >= TAG.most || rect.height < 1.5 * height) continue;
    const text = `${box.title} ${box.badge}`.trim();
    const width = textWidth(text, font) + 2 * pad;
    if (width > rect.width * (box.depth ? 1.5 : 8)) continue;
    const corner = { x: Math.max(rect.x, area.x), y: Math.max(rect.y + FRAME_HEADER - height, area.y) };
    const right = Math.min(rect.x + rect.width, area.x + area.width);
    const rows = isScrolledOff(frame) ? TAG.rows : 1;
    const tag = firstFree({ ...corner, width, height }, right, rows, 3 / scale, (place) => {
      const covers = (other: Rect): boolean => overlap(other, place);
      // A box in motion may not be there yet, and stepping past it would then lead back here for ever.
      return placed.find(covers) ?? titles.find(covers) ?? boxesUnder(place).find(covers);
    });
    if (!tag || tag.y + height > rect.y + rect.height) continue;
    placed.push(tag);
    surface.rect(tag, 4 / scale, { fill: theme.scope, stroke: theme.frameLine, width: 1 / scale });
    surface.text(text, tag.x + pad, tag.y + 12.5 / scale, { ...font, color: theme.text });
  }
}
