/** Copies the drawings of all pieces into one picture, and joins each net's strands across the borders. */

import { BOTTOM, TOP } from "./problem";
import { childrenFirst, type Placed, type Scope } from "./scopes";
import type { Strand } from "./strands";
import { LABEL_HEIGHT, type Label, type Layout, type LayoutInput, type Rect, type Segment } from "./types";

export function assemble(input: LayoutInput, scopes: Scope[], roots: Strand[]): Layout {
  const { boxes, nets } = input;
  const down = input.direction === "down";
  const rects: Layout["rects"] = new Array(boxes.length);
  const labels: Label[] = [];
  const folds: number[] = [];
  const partOf = new Map<Strand, Placed>();
  // By box, with the flow pointing down. The top level comes last.
  const left = new Float64Array(boxes.length + 1);
  const top = new Float64Array(boxes.length + 1);
  const bottom = new Float64Array(boxes.length + 1);
  const sizeOf = ({ halfWidth, height }: Scope) =>
    down ? { width: 2 * halfWidth, height } : { width: height, height: 2 * halfWidth };

  for (const scope of childrenFirst(boxes).reverse()) {
    for (const part of scopes[scope].parts) {
      const { drawing } = part;
      for (const box of part.folds) folds.push(box);
      part.x += left[scope];
      part.y += top[scope];
      part.boxes.forEach((box, i) => {
        const { width, height } = boxes[box].open ? sizeOf(scopes[box]) : boxes[box];
        left[box] = part.x + drawing.boxX[i] - (down ? width : height) / 2;
        top[box] = part.y + drawing.boxY[i];
        bottom[box] = top[box] + (down ? height : width);
        rects[box] = { x: down ? left[box] : top[box], y: down ? top[box] : left[box], width, height };
        if (scopes[box]?.tailShift) rects[box].tailShift = scopes[box].tailShift;
      });
      for (const strand of part.strands) {
        partOf.set(strand, part);
        if (!strand.labelled) continue;
        const { net, index } = strand;
        const x = part.x + drawing.labelX[index];
        const y = part.y + drawing.labelY[index];
        labels.push({
          net,
          x: down ? x : y,
          y: down ? y : x,
          width: nets[net].labelWidth,
          height: LABEL_HEIGHT,
        });
      }
    }
  }

  // Pieces are drawn with sizes rounded up, so an end may lie a fraction outside its box.
  const touch = (points: number[], at: number, { x, y, width, height }: Rect): void => {
    points[at] = Math.max(x, Math.min(x + width, points[at]));
    points[at + 1] = Math.max(y, Math.min(y + height, points[at + 1]));
  };
  const segments: Segment[] = [];
  const [across, along] = down ? [0, 1] : [1, 0];
  const pending = roots.toReversed();
  const pendingParent = pending.map(() => -1);
  while (pending.length > 0) {
    const strand = pending.pop() as Strand;
    const entering = pendingParent.pop() as number;
    const part = partOf.get(strand);
    if (!part) continue;
    const { net, ends, scope } = strand;
    const first = segments.length;
    for (const stroke of part.drawing.strokes[strand.index]) {
      const points = stroke.points.slice();
      for (let i = 0; i < points.length; i += 2) {
        points[i + across] = stroke.points[i] + part.x;
        points[i + along] = stroke.points[i + 1] + part.y;
      }
      // Strokes begin and end with a straight piece, which is stretched to the border here.
      if (stroke.parent < 0 && ends[0] === TOP) points[along] = top[scope];
      else if (stroke.parent < 0) touch(points, 0, rects[ends[0]]);
      let target = -1;
      if (stroke.end >= 0) {
        const end = ends[stroke.end];
        const next = strand.beyond[stroke.end];
        if (end === BOTTOM) {
          points[points.length - 2 + along] = bottom[scope];
          if (strand.endsAtPort) target = scope;
        } else if (!next || next.endsAtPort) {
          target = end;
          touch(points, points.length - 2, rects[end]);
        }
        if (next) {
          pending.push(next);
          pendingParent.push(segments.length);
        }
      }
      const parent = stroke.parent < 0 ? entering : first + stroke.parent;
      segments.push({ net, parent, target, points, backward: stroke.backward });
    }
  }
  return { ...sizeOf(scopes[boxes.length]), rects, segments, labels, folds };
}
