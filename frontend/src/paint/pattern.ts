/** The strip that shows which members of a repeat differ. */

import { KEY_FONT, KEY_INDENT, KEY_ROW, STRIP_HEIGHT, type Strip } from "../scene/pattern";
import type { Brush } from "./brush";
import type { Swatch, Theme } from "./theme";

/** The first class is as blue as the usual members. */
export const variantSwatch = ({ classes, scope, scopeLine, text, muted }: Theme, variant: number): Swatch =>
  variant
    ? classes[1 + (variant % (classes.length - 1))]
    : { fill: scope, line: scopeLine, text, note: muted };

/** Members that differ are taller too, for print without colour. */
function paintMark({ surface, theme }: Brush, variant: number, x: number, y: number, width: number): void {
  const inset = variant ? 0 : 2;
  const mark = { x, y: y + inset, width, height: STRIP_HEIGHT - 2 * inset };
  surface.rect(mark, Math.min(1.5, width / 2), { fill: variantSwatch(theme, variant).line });
}

/** `shown` is the member that the stepper is at. */
export function paintStrip(brush: Brush, strip: Strip, x: number, y: number, shown: number | null): void {
  const step = strip.width / strip.members.length;
  const width = step > 3 ? step - 1.5 : Math.max(step, 1);
  // Where marks run together, those that differ are painted last, so that none is covered.
  if (step <= 3) paintMark(brush, 0, x, y, strip.width);
  strip.members.forEach((variant, at) => {
    if (variant || step > 3) paintMark(brush, variant, x + at * step, y, width);
  });
  if (shown === null) return;
  const pointer = { x: x + shown * step, y: y + STRIP_HEIGHT + 2, width: Math.max(width, 3), height: 2.5 };
  brush.surface.rect(pointer, 1, { fill: brush.theme.text });
}

export function paintKey(brush: Brush, { key }: Strip, x: number, y: number, color: string): void {
  key.forEach(({ variant, text }, row) => {
    const baseline = y + (row + 1) * KEY_ROW;
    if (variant !== null) paintMark(brush, variant, x, baseline - STRIP_HEIGHT + 1, 6);
    brush.surface.text(text, x + KEY_INDENT, baseline, { ...KEY_FONT, color });
  });
}
