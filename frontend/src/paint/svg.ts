/** A picture as an SVG document with real text. Needs no DOM. */

import { figureArea, paintFigure } from "../export/figure";
import type { Rect } from "../layout/types";
import type { Picture } from "../scene/picture";
import type { Colouring } from "./colouring";
import type { Style, Surface } from "./surface";
import { FONT_FAMILY, type Theme } from "./theme";

// Where Inter is not installed. Arial and its twins are a little narrower, and a system's own font may be wider.
const FONTS = FONT_FAMILY.replace("system-ui", 'Arial, Helvetica, "Liberation Sans"');

const number = (value: number): number => Math.round(value * 100) / 100;
const escaped = (text: string): string =>
  text.replace(/[<>&"]/g, (character) => `&#${character.charCodeAt(0)};`);

function roundedPath({ x, y, width, height }: Rect, [a, b, c, d]: number[]): string {
  const arc = (radius: number, dx: number, dy: number): string =>
    `a${radius} ${radius} 0 0 1 ${dx * radius} ${dy * radius}`;
  const [left, top, right, bottom] = [x, y, x + width, y + height].map(number);
  return (
    `M${left} ${top + a}${arc(a, 1, -1)}H${right - b}${arc(b, 1, 1)}` +
    `V${bottom - c}${arc(c, -1, 1)}H${left + d}${arc(d, -1, -1)}Z`
  );
}

function svgSurface(parts: string[]): Surface {
  let faded = "";
  const attributes = ({ fill = "none", stroke, width = 1, dash }: Style): string =>
    `fill="${fill}"${faded}` +
    (stroke ? ` stroke="${stroke}" stroke-width="${number(width)}"` : "") +
    (dash ? ` stroke-dasharray="${dash.join(" ")}"` : "");
  const paths = (all: number[][], command: string, style: Style): void => {
    const data = all.map((p) => `M${p.slice(0, 2).map(number)}${command}${p.slice(2).map(number)}`);
    if (data.length) parts.push(`<path d="${data.join("")}" ${attributes(style)}/>`);
  };
  return {
    opacity(value) {
      faded = value < 1 ? ` opacity="${number(value)}"` : "";
    },
    rect(rect, radius, style) {
      const [x, y, width, height] = [rect.x, rect.y, rect.width, rect.height].map(number);
      parts.push(
        typeof radius === "number"
          ? `<rect x="${x}" y="${y}" width="${width}" height="${height}" rx="${radius}" ${attributes(style)}/>`
          : `<path d="${roundedPath(rect, radius)}" ${attributes(style)}/>`,
      );
    },
    curves: (all, style) => paths(all, "C", style),
    lines: (all, style) => paths(all, "L", style),
    text(text, x, y, { size, bold, color, centred, italic }) {
      const slant = italic ? ' font-style="italic"' : "";
      const options = `${slant}${bold ? ' font-weight="600"' : ""}${centred ? ' text-anchor="middle"' : ""}${faded}`;
      const place = `x="${number(x)}" y="${number(y)}"`;
      parts.push(`<text ${place} font-size="${size}" fill="${color}"${options}>${escaped(text)}</text>`);
    },
  };
}

/** `title` heads the key to the colours, and `ratio` is the figure's shape. */
export function toSvg(
  picture: Picture,
  theme: Theme,
  colouring?: Colouring,
  title = "",
  ratio?: number,
): string {
  const { x, y, width, height } = figureArea(picture, colouring, title, ratio);
  const parts = [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" ` +
      `viewBox="${x} ${y} ${width} ${height}" font-family="${escaped(FONTS)}" stroke-linejoin="round">`,
  ];
  paintFigure(svgSurface(parts), picture, theme, colouring, title, ratio);
  return `${parts.join("\n")}\n</svg>\n`;
}
