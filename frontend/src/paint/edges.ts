/** Edges, their arrowheads and their labels. */

import type { Segment } from "../layout/types";
import { LABEL } from "../scene/content";
import { isInferred } from "../scene/labels";
import type { Picture } from "../scene/picture";
import { DETAIL_SCALE, TEXT_SCALE } from "./boxes";
import { type Brush, DIMMED } from "./brush";
import type { Style } from "./surface";

const ARROW = 6;
const CONTROL_DASH = [4, 4];
const BACKWARD_DASH = [9, 3];

interface Batch {
  style: Style;
  opacity: number;
  accented: boolean;
  segments: Segment[];
}

function arrowhead({ points }: Segment, size: number): number[] {
  const [x, y] = points.slice(-2);
  let at = points.length - 4;
  while (at > 0 && points[at] === x && points[at + 1] === y) at -= 2;
  const length = Math.hypot(x - points[at], y - points[at + 1]) || 1;
  const [dx, dy] = [((x - points[at]) / length) * size, ((y - points[at + 1]) / length) * size];
  return [x, y, x - dx - 0.55 * dy, y - dy + 0.55 * dx, x - dx + 0.55 * dy, y - dy - 0.55 * dx];
}

export function paintEdges(brush: Brush, picture: Picture): void {
  const { surface, theme, scale, area, accents, marking, motion } = brush;
  const batches = new Map<string, Batch>();
  for (const index of picture.segmentsIn(area)) {
    const segment = picture.layout.segments[index];
    // A stretch under two pixels long adds nothing but time.
    const { points } = segment;
    const span =
      Math.abs(points[0] - points[points.length - 2]) + Math.abs(points[1] - points[points.length - 1]);
    if (scale < TEXT_SCALE && span * scale < 2) continue;
    const { control, tensors, change } = picture.scene.nets[segment.net];
    const accent = accents?.segments.get(index);
    const dimmed = marking?.kind === "trace" && !marking.segments.has(index);
    const many = tensors.length > 1 && !control;
    const key = `${accent} ${dimmed} ${control} ${segment.backward} ${many} ${change}`;
    let batch = batches.get(key);
    if (!batch) {
      const dash =
        scale < TEXT_SCALE
          ? undefined
          : control || change === "removed"
            ? CONTROL_DASH
            : segment.backward
              ? BACKWARD_DASH
              : undefined;
      const width = Math.max(many ? 2.2 : 1.25, 0.7 / scale) * (accent ? 1.6 : 1);
      const stroke = theme[accent ?? change ?? (segment.backward ? "warning" : "edge")];
      batch = {
        style: { stroke, width, dash },
        opacity: dimmed ? DIMMED : 1,
        accented: !!accent,
        segments: [],
      };
      batches.set(key, batch);
    }
    batch.segments.push(segment);
  }
  for (const { style, opacity, segments } of [...batches.values()].sort(
    (a, b) => +a.accented - +b.accented,
  )) {
    surface.opacity(opacity * (motion?.edgeOpacity ?? 1));
    surface.curves(
      segments.map((segment) => segment.points),
      style,
    );
    if (scale < TEXT_SCALE) continue;
    const size = Math.min(9, ARROW + (style.width ?? 1) - 1);
    const heads = segments
      .filter((segment) => segment.target >= 0)
      .map((segment) => arrowhead(segment, size));
    surface.lines(heads, { fill: style.stroke });
  }
}

export function paintLabels({ surface, theme, scale, area, marking, motion }: Brush, picture: Picture): void {
  if (scale < DETAIL_SCALE) return;
  for (const index of picture.labelsIn(area)) {
    const { x, y, net } = picture.layout.labels[index];
    const { label, source } = picture.scene.nets[net];
    const dimmed = marking?.kind === "trace" && !marking.counts[source];
    surface.opacity((dimmed ? DIMMED : 1) * (motion?.edgeOpacity ?? 1));
    const italic = isInferred(picture.scene.nets[net]);
    if (label)
      surface.text(label, x, y + 11, { ...LABEL, italic, color: italic ? theme.inferred : theme.muted });
  }
}
