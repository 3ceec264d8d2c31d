import type { Style, Surface } from "./surface";
import { FONT_FAMILY } from "./theme";

const SOLID: number[] = [];

/** Setting a context's font or dash is slow, so both are set only when they change. */
export function canvasSurface(context: CanvasRenderingContext2D): Surface {
  let font = "";
  let dashes: number[] | null = null;
  context.lineJoin = "round";

  function finish({ fill, stroke, width = 1, dash = SOLID }: Style): void {
    if (fill) {
      context.fillStyle = fill;
      context.fill();
    }
    if (!stroke) return;
    if (dash !== dashes) context.setLineDash(dash);
    dashes = dash;
    context.strokeStyle = stroke;
    context.lineWidth = width;
    context.stroke();
  }

  return {
    opacity(value) {
      context.globalAlpha = value;
    },
    rect({ x, y, width, height }, radius, style) {
      if (radius === 0 && style.fill && !style.stroke) {
        context.fillStyle = style.fill;
        context.fillRect(x, y, width, height);
        return;
      }
      context.beginPath();
      context.roundRect(x, y, width, height, radius);
      finish(style);
    },
    curves(paths, style) {
      // One path each: without a GPU, a single path of many curves is far slower to rasterise.
      for (const p of paths) {
        context.beginPath();
        context.moveTo(p[0], p[1]);
        for (let at = 2; at < p.length; at += 6) {
          context.bezierCurveTo(p[at], p[at + 1], p[at + 2], p[at + 3], p[at + 4], p[at + 5]);
        }
        finish(style);
      }
    },
    lines(paths, style) {
      for (const path of paths) {
        context.beginPath();
        for (let at = 0; at < path.length; at += 2) context.lineTo(path[at], path[at + 1]);
        finish(style);
      }
    },
    text(text, x, y, { size, bold, color, centred, italic }) {
      const wanted = `${italic ? "italic " : ""}${bold ? 600 : 400} ${size}px ${FONT_FAMILY}`;
      if (wanted !== font) context.font = wanted;
      font = wanted;
      context.fillStyle = color;
      context.textAlign = centred ? "center" : "left";
      context.fillText(text, x, y);
    },
  };
}
