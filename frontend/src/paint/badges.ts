/** The small signs on a box's upper edge. They lie outside the layout, so they never move anything. */

import type { Rect } from "../layout/types";
import { BADGE, badgeWidth } from "../scene/content";
import { drawnBy, sumOver } from "../scene/measures";
import type { SceneBox } from "../scene/types";
import { DETAIL_SCALE, TEXT_SCALE } from "./boxes";
import type { Brush } from "./brush";
import { variantSwatch } from "./pattern";

type Badge = [text: string, fill: string, color: string, line?: string];

export const CHANGE_SIGNS = { added: "+", removed: "−", changed: "Δ" };
const HEIGHT = 16;
/** The share of a badge that stands above the edge. With more, it would touch the label of an incoming edge. */
const ABOVE = 0.53;
const BUBBLE_SIGN = 10;

/** What is wrong or different in a box. An open scope leaves that to its children. */
function alarms({ theme }: Brush, box: SceneBox): Badge[] {
  const badges: Badge[] = [];
  const change = drawnBy(box)[0]?.change;
  if (change) badges.push([CHANGE_SIGNS[change], theme[change], theme.onAccent]);
  if (box.look === "frame") return badges;
  const [changes, errors, warnings] = (["changes", "errors", "warnings"] as const).map((count) =>
    sumOver(box, (each) => each[count]),
  );
  if (changes && change !== "added" && change !== "removed")
    badges.push([`Δ ${changes}`, theme.changed, theme.onAccent]);
  if (errors) badges.push([`× ${errors}`, theme.danger, theme.onAccent]);
  if (warnings) badges.push([`! ${warnings}`, theme.warning, theme.onAccent]);
  return badges;
}

const zoomAt = (scale: number): number => Math.min(2.5, Math.max(1, 0.85 / scale));

/** Where a box shows its number of comments: at the right end of its badges. */
export function bubbleRect(rect: Rect, count: number, scale: number): Rect {
  const zoom = zoomAt(scale);
  const [width, height] = [(badgeWidth(`${count}`) + BUBBLE_SIGN) * zoom, HEIGHT * zoom];
  return { x: rect.x + rect.width + 14 * zoom - width, y: rect.y - height * ABOVE, width, height };
}

function paintBubble({ surface, theme }: Brush, bubble: Rect, count: number): void {
  const zoom = bubble.height / HEIGHT;
  const round = bubble.height / 2;
  surface.rect(bubble, [round, round, round, zoom], { fill: theme.accent, stroke: theme.canvas });
  const sign = [5.5, 5, 13.5, 5, 13.5, 10.5, 9.5, 10.5, 7.5, 12.3, 7.5, 10.5, 5.5, 10.5, 5.5, 5];
  const corners = sign.map((value, at) => (at % 2 ? bubble.y : bubble.x) + value * zoom);
  surface.lines([corners], { stroke: theme.onAccent, width: 1.1 * zoom });
  surface.text(`${count}`, bubble.x + (bubble.width + BUBBLE_SIGN * zoom) / 2, bubble.y + 12 * zoom, {
    size: BADGE.size * zoom,
    bold: true,
    color: theme.onAccent,
    centred: true,
  });
}

export function paintBadges(brush: Brush, box: SceneBox, rect: Rect, index: number): void {
  const { surface, theme, scale, marking, colouring } = brush;
  if (scale < TEXT_SCALE) return;
  const right: Badge[] = [];
  const hits = marking?.kind === "search" ? marking.counts[index] : 0;
  if (hits && (box.look === "rest" || (box.box?.openable && box.look !== "frame")))
    right.push([`${hits}`, theme.mark, theme.onMark]);
  if (colouring?.tags[index]) right.push([colouring.tags[index], theme.text, theme.surface]);
  for (const { text, variant } of scale < DETAIL_SCALE ? [] : (box.tags ?? [])) {
    const { fill, text: color, line } = variantSwatch(theme, variant ?? 0);
    right.push([text, variant === undefined ? theme.surface : fill, color, line]);
  }

  const zoom = zoomAt(scale);
  const [height, y] = [HEIGHT * zoom, rect.y - HEIGHT * zoom * ABOVE];
  const row = (badges: Badge[], start: number, way: 1 | -1): void => {
    let edge = start;
    for (const [text, fill, color, line = theme.canvas] of badges) {
      const width = badgeWidth(text) * zoom;
      const x = way > 0 ? edge : edge - width;
      surface.rect({ x, y, width, height }, height / 2, { fill, stroke: line });
      surface.text(text, x + width / 2, y + 12 * zoom, {
        size: BADGE.size * zoom,
        bold: true,
        color,
        centred: true,
      });
      edge += way * (width + 2);
    }
  };
  row(alarms(brush, box), rect.x - 10 * zoom, 1);
  const comments = brush.comments?.get(index);
  const bubble = comments ? bubbleRect(rect, comments, scale) : null;
  if (comments && bubble) paintBubble(brush, bubble, comments);
  row(right, bubble ? bubble.x - 2 : rect.x + rect.width + 14 * zoom, -1);
}
