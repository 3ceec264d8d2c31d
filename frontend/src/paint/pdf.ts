/** A picture as a PDF of one page, with real text. It is all ASCII, and needs no DOM. */

import { figureArea, paintFigure } from "../export/figure";
import type { Rect } from "../layout/types";
import type { Picture } from "../scene/picture";
import type { Colouring } from "./colouring";
import { type AddObject, type PdfFont, Typesetter } from "./pdf-text";
import type { Style, Surface } from "./surface";
import type { Theme } from "./theme";

const POINTS_PER_PIXEL = 0.75;
/** Acrobat opens no larger page. */
const LONGEST_PAGE = 14_400;
/** How far from a corner the control points of a quarter circle lie, in radii. */
const ARC = 0.448;

const numbers = (...values: number[]): string =>
  values.map((value) => Math.round(value * 100) / 100).join(" ");

const colour = (hex: string): string =>
  [1, 3, 5].map((at) => (Number.parseInt(hex.slice(at, at + 2), 16) / 255).toFixed(3)).join(" ");

function outline({ x, y, width, height }: Rect, radii: number[]): string {
  const [a, b, c, d] = radii.map((radius) => Math.min(radius, width / 2, height / 2));
  const [right, bottom] = [x + width, y + height];
  return [
    `${numbers(x, y + a)} m ${numbers(x, y + ARC * a, x + ARC * a, y, x + a, y)} c`,
    `${numbers(right - b, y)} l ${numbers(right - ARC * b, y, right, y + ARC * b, right, y + b)} c`,
    `${numbers(right, bottom - c)} l ${numbers(right, bottom - ARC * c, right - ARC * c, bottom, right - c, bottom)} c`,
    `${numbers(x + d, bottom)} l ${numbers(x + ARC * d, bottom, x, bottom - ARC * d, x, bottom - d)} c h`,
  ].join(" ");
}

function pdfSurface(parts: string[], typesetter: Typesetter, opacities: Set<number>): Surface {
  let percent = 100;
  const finish = (path: string, { fill, stroke, width = 1, dash = [] }: Style): void => {
    if (fill) parts.push(`${colour(fill)} rg`);
    if (stroke) parts.push(`${colour(stroke)} RG ${numbers(width)} w [${numbers(...dash)}] 0 d`);
    parts.push(`${path} ${fill ? (stroke ? "B" : "f") : "S"}`);
  };
  const paths = (all: number[][], stride: number, operator: string, style: Style): void => {
    for (const points of all) {
      let path = `${numbers(points[0], points[1])} m`;
      for (let at = 2; at < points.length; at += stride)
        path += ` ${numbers(...points.slice(at, at + stride))} ${operator}`;
      finish(path, style);
    }
  };
  return {
    opacity(value) {
      if (Math.round(100 * value) === percent) return;
      percent = Math.round(100 * value);
      opacities.add(percent);
      parts.push(`/O${percent} gs`);
    },
    rect: (rect, radius, style) =>
      finish(outline(rect, typeof radius === "number" ? [radius, radius, radius, radius] : radius), style),
    curves: (all, style) => paths(all, 6, "c", style),
    lines: (all, style) => paths(all, 2, "l", style),
    text(text, x, y, style) {
      if (text) parts.push(`${colour(style.color)} rg ${typesetter.show(text, x, y, style)}`);
    },
  };
}

/** `fill` adds the objects that the page needs, and returns its own entries. */
function documentOf(fill: (add: AddObject) => string): string {
  const objects = ["<</Type /Catalog /Pages 2 0 R>>", "<</Type /Pages /Kids [3 0 R] /Count 1>>", ""];
  const add: AddObject = (dictionary, stream) => {
    const body = stream
      ? `<<${dictionary} /Length ${stream.length}>>\nstream\n${stream}\nendstream`
      : `<<${dictionary}>>`;
    return `${objects.push(body)} 0 R`;
  };
  objects[2] = `<</Type /Page /Parent 2 0 R ${fill(add)}>>`;
  let file = "%PDF-1.5\n";
  let index = `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`;
  objects.forEach((body, at) => {
    index += `${String(file.length).padStart(10, "0")} 00000 n \n`;
    file += `${at + 1} 0 obj\n${body}\nendobj\n`;
  });
  return `${file}${index}trailer\n<</Size ${objects.length + 1} /Root 1 0 R>>\nstartxref\n${file.length}\n%%EOF\n`;
}

/** Takes what `toSvg` does, and also returns the characters that no font has. */
export function toPdf(
  fonts: PdfFont[],
  picture: Picture,
  theme: Theme,
  colouring?: Colouring,
  title = "",
  ratio?: number,
): { pdf: string; lacking: string[] } {
  const { x, y, width, height } = figureArea(picture, colouring, title, ratio);
  const scale = Math.min(POINTS_PER_PIXEL, LONGEST_PAGE / Math.max(width, height));
  const matrix = [scale, 0, 0, -scale, -x * scale, (y + height) * scale].map((value) => value.toFixed(6));
  const parts = [`${matrix.join(" ")} cm 1 j`];
  const typesetter = new Typesetter(fonts);
  const opacities = new Set<number>();
  paintFigure(pdfSurface(parts, typesetter, opacities), picture, theme, colouring, title, ratio);
  const states = [...opacities].map(
    (percent) => `/O${percent} <</ca ${percent / 100} /CA ${percent / 100}>>`,
  );
  const pdf = documentOf(
    (add) =>
      `/MediaBox [0 0 ${numbers(width * scale, height * scale)}] /Contents ${add("", parts.join("\n"))} ` +
      `/Resources <</Font <<${typesetter.resources(add)}>> /ExtGState <<${states.join(" ")}>>>>`,
  );
  return { pdf, lacking: [...typesetter.lacking] };
}
