/** A whole picture as a figure: on its background, with a margin, and with the key to its colours. */

import type { Rect } from "../layout/types";
import type { Colouring } from "../paint/colouring";
import { paint } from "../paint/paint";
import type { Surface } from "../paint/surface";
import { THEMES, type Theme } from "../paint/theme";
import { isCost } from "../scene/measures";
import type { Picture } from "../scene/picture";
import { fitText, textWidth } from "../scene/text";
import type { Words } from "../ui/text/en";

const MARGIN = 24;
const KEY = { row: 20, sample: 14, indent: 22, widest: 240 };
const TITLE = { size: 12, bold: true };
const LABEL = { size: 12, bold: false };

// Browsers make no larger canvas, and many programs open no larger image.
const PNG = { side: 2 ** 15 - 1, pixels: 2 ** 26, sharp: 2, legible: 0.75 };

export function colourTitle(name: string, { costs }: Words): string {
  if (isCost(name)) return costs.names[name];
  return name === "dtype" || name === "device" ? costs[name] : "";
}

function keySize(colouring: Colouring | undefined, title: string): [width: number, height: number] {
  if (!colouring?.key.length) return [0, 0];
  const widths = colouring.key.map(([label]) => KEY.indent + textWidth(label, LABEL));
  const width = Math.min(Math.max(textWidth(title, TITLE), ...widths), KEY.widest);
  return [MARGIN + width, (1 + colouring.key.length) * KEY.row];
}

/** With a `ratio` of width to height, it is widened or heightened to that shape round its middle. */
export function figureArea(
  { layout }: Picture,
  colouring: Colouring | undefined,
  title: string,
  ratio?: number,
): Rect {
  const [keyWidth, keyHeight] = keySize(colouring, title);
  const wide = Math.ceil(layout.width + keyWidth + 2 * MARGIN);
  const high = Math.ceil(Math.max(layout.height, keyHeight) + 2 * MARGIN);
  const width = ratio ? Math.max(wide, Math.round(high * ratio)) : wide;
  const height = ratio ? Math.max(high, Math.round(wide / ratio)) : high;
  return { x: -MARGIN - ((width - wide) >> 1), y: -MARGIN - ((height - high) >> 1), width, height };
}

export function paintFigure(
  surface: Surface,
  picture: Picture,
  theme: Theme,
  colouring: Colouring | undefined,
  title: string,
  ratio?: number,
): void {
  const area = figureArea(picture, colouring, title, ratio);
  // The screen's off-white would show as a grey box on paper.
  surface.rect(area, 0, { fill: theme === THEMES.light ? theme.surface : theme.canvas });
  paint(surface, picture, { theme, area, scale: 1, colouring, still: true });
  if (!colouring?.key.length) return;
  const x = picture.layout.width + MARGIN;
  surface.opacity(1);
  surface.text(fitText(title, TITLE, KEY.widest), x, 11, { ...TITLE, color: theme.text });
  colouring.key.forEach(([label, { fill, line }], at) => {
    const y = (at + 1) * KEY.row;
    surface.rect({ x, y, width: KEY.sample, height: KEY.sample }, 3, { fill, stroke: line });
    const text = fitText(label, LABEL, KEY.widest - KEY.indent);
    surface.text(text, x + KEY.indent, y + 11, { ...LABEL, color: theme.text });
  });
}

/** Pixels per unit, or null if the figure would have to shrink until its text cannot be read. */
export function pngScale({ width, height }: Rect): number | null {
  const fits = Math.min(PNG.side / Math.max(width, height), Math.sqrt(PNG.pixels / (width * height)));
  return fits < PNG.legible ? null : Math.min(PNG.sharp, Math.floor(fits * 100) / 100);
}
