/** Operators, inputs, outputs, closed scopes and stand-ins. */

import type { Rect } from "../layout/types";
import { BADGE, BUTTON, badgeWidth, GAP, HEADER, NOTE, PAD, ROW, STACK, TITLE } from "../scene/content";
import { STRIP_HEIGHT } from "../scene/pattern";
import { textWidth } from "../scene/text";
import type { SceneBox } from "../scene/types";
import type { Brush } from "./brush";
import { paintButtons } from "./buttons";
import { paintKey, paintStrip } from "./pattern";
import type { Swatch, Theme } from "./theme";

/** Below these scales, small print is left out, then all text, then outlines. */
export const DETAIL_SCALE = 0.52;
export const TEXT_SCALE = 0.2;
export const SHAPE_SCALE = 0.1;

export const DASHED = [5, 3];
const DOTTED = [2, 2];

export const isGuessed = ({ box }: SceneBox): boolean =>
  box?.origin === "inferred" || box?.origin === "group";

export function swatchOf({ look, box }: SceneBox, theme: Theme): Swatch {
  if (look === "op") return theme.swatches[box?.category ?? "other"];
  if (look === "input" || look === "output") return theme.swatches[box?.kind === "weight" ? "data" : look];
  const text = look === "scope" ? theme.text : theme.muted;
  const fill = look === "scope" || look === "rest" ? theme.scope : theme.surface;
  return { fill, line: theme.scopeLine, text, note: theme.muted };
}

function radiusOf({ look }: SceneBox, rect: Rect): number {
  if (look === "op") return 5;
  return look === "scope" || look === "rest" || look === "frame" ? 8 : rect.height / 2;
}

/** Zoomed out, the title alone fills the box, as large as it fits. */
function paintLargeTitle({ surface, scale }: Brush, text: string, rect: Rect, color: string): void {
  const fitting = (TITLE.size * (rect.width - 12)) / textWidth(text, TITLE);
  const size = Math.floor(Math.min(fitting, rect.height * 0.72, 11 / scale));
  if (size * scale < 3.5) return;
  const [x, y] = [rect.x + rect.width / 2, rect.y + rect.height / 2 + size * 0.36];
  surface.text(text, x, y, { size, bold: true, color, centred: true });
}

function paintTitleLine({ surface }: Brush, box: SceneBox, rect: Rect, swatch: Swatch, indent: number): void {
  const titleWidth = textWidth(box.title, TITLE);
  const whole = titleWidth + (box.note ? GAP + textWidth(box.note, NOTE) : 0);
  const x = rect.x + (box.rows.length ? PAD + indent : (rect.width + indent - whole) / 2);
  surface.text(box.title, x, rect.y + 17.5, { ...TITLE, color: swatch.text });
  if (box.note) surface.text(box.note, x + titleWidth + GAP, rect.y + 17.5, { ...NOTE, color: swatch.note });
}

function paintOp(brush: Brush, box: SceneBox, rect: Rect, swatch: Swatch): void {
  const { surface, theme } = brush;
  const radius = radiusOf(box, rect);
  if (box.rows.length) {
    surface.rect(rect, radius, { fill: theme.surface });
    surface.rect({ ...rect, height: HEADER }, [radius, radius, 0, 0], { fill: swatch.fill });
    surface.rect(rect, radius, { stroke: swatch.line });
  } else {
    surface.rect(rect, radius, { fill: swatch.fill, stroke: swatch.line });
  }
  paintTitleLine(brush, box, rect, swatch, box.box?.openable && !brush.still ? BUTTON - 4 : 0);
  paintButtons(brush, box, rect, swatch.text);
  const slotWidths = box.rows.map((row) => textWidth(row.slot, BADGE));
  box.rows.forEach((row, at) => {
    const y = rect.y + HEADER + (at + 1) * ROW - 2;
    surface.text(row.slot, rect.x + PAD, y, { ...BADGE, color: theme.text });
    surface.text(row.value, rect.x + PAD + slotWidths[at] + GAP, y, { ...NOTE, color: theme.muted });
  });
}

export function paintBadge({ surface, theme }: Brush, text: string, x: number, y: number): void {
  const width = badgeWidth(text);
  surface.rect({ x, y, width, height: 16 }, 8, { fill: theme.accent });
  surface.text(text, x + width / 2, y + 12, { ...BADGE, color: theme.onAccent, centred: true });
}

function paintScope(brush: Brush, box: SceneBox, outer: Rect, swatch: Swatch): void {
  const { surface, theme, scale } = brush;
  const style = { fill: swatch.fill, stroke: swatch.line };
  const stacked = box.look === "rest" || box.box?.origin === "repeat";
  const rect = stacked ? { ...outer, width: outer.width - STACK, height: outer.height - STACK } : outer;
  if (stacked) {
    for (const shift of [STACK, STACK / 2])
      surface.rect({ ...rect, x: rect.x + shift, y: rect.y + shift }, 8, style);
  }
  surface.rect(rect, 8, { ...style, dash: isGuessed(box) ? DASHED : undefined });
  if (scale < DETAIL_SCALE) {
    paintLargeTitle(brush, `${box.title} ${box.badge}`.trim(), rect, swatch.text);
    if (box.strip) paintStrip(brush, box.strip, rect.x + PAD, rect.y + rect.height - STRIP_HEIGHT - 6, null);
    return;
  }
  const category = brush.colouring ? undefined : box.box?.category;
  const x = rect.x + (box.look === "rest" || (brush.still && !category) ? PAD + 2 : BUTTON + 8);
  if (category) {
    const mark = brush.still
      ? { x: rect.x + 12, y: rect.y + 9, width: 5, height: 26 }
      : { x: rect.x + 11, y: rect.y + 29, width: 10, height: 5 };
    surface.rect(mark, 2.5, { fill: theme.swatches[category].line });
  }
  surface.text(box.title, x, rect.y + 18.5, { ...TITLE, color: swatch.text });
  surface.text(box.note, x, rect.y + 35, { ...NOTE, color: swatch.note });
  if (box.badge) paintBadge(brush, box.badge, x + textWidth(box.title, TITLE) + GAP, rect.y + 6);
  if (box.strip) {
    paintStrip(brush, box.strip, x, rect.y + 43, null);
    paintKey(brush, box.strip, x, rect.y + 43 + STRIP_HEIGHT, swatch.text);
  }
  paintButtons(brush, box, rect, swatch.note);
}

export function paintBox(brush: Brush, box: SceneBox, rect: Rect, swatch = swatchOf(box, brush.theme)): void {
  const { surface, scale } = brush;
  if (scale < TEXT_SCALE) {
    surface.rect(rect, 0, { fill: swatch.line });
  } else if (box.look === "scope" || box.look === "rest") {
    paintScope(brush, box, rect, swatch);
  } else if (box.look === "proxy" || box.look === "port") {
    surface.rect(rect, radiusOf(box, rect), { fill: swatch.fill, stroke: swatch.line, dash: DOTTED });
    surface.text(box.title, rect.x + rect.width / 2, rect.y + 14, {
      ...NOTE,
      color: swatch.text,
      centred: true,
    });
  } else if (scale < DETAIL_SCALE) {
    surface.rect(rect, radiusOf(box, rect), { fill: swatch.fill, stroke: swatch.line });
    paintLargeTitle(brush, box.title, rect, swatch.text);
  } else {
    paintOp(brush, box, rect, swatch);
  }
}

/** `pixels` is its thickness on screen, which does not shrink with the picture. */
export function paintOutline(brush: Brush, box: SceneBox, rect: Rect, color: string, pixels: number): void {
  const width = pixels / Math.min(1, brush.scale);
  const out = width / 2;
  const around = { x: rect.x - out, y: rect.y - out, width: rect.width + width, height: rect.height + width };
  brush.surface.rect(around, radiusOf(box, rect) + out, { stroke: color, width });
}
