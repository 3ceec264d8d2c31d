/** Cuts a drawing across the flow into bands, and sets those elsewhere with their nets joined up again. */

import type { Arrangement } from "./arrange";
import type { Line } from "./curves";
import type { Drawing } from "./draw";
import { DOWN } from "./layers";
import { BOTTOM, type Problem, type Sizes, TOP } from "./problem";

/** Between nets that turn together, and between them and a band. */
export const TURN_SPACING = 8;
export const TURN_CLEARANCE = 12;
const CORNER_RADIUS = 12;
/** What a band keeps of a gap in which nothing bends: enough for an arrowhead. */
const LEAD_IN = 8;

/** A line across a gap, through which every net runs straight down. */
export interface Seam {
  y: number;
  /** Where the next rank's boxes begin. The labels between `y` and here belong to the band before. */
  next: number;
  /** Where the band before has certainly ended. */
  end: number;
  /** Each x at which a net crosses, from right to left. */
  lanes: number[];
}

/** A point (x, y) of the band goes to (dx + sign * x, dy + sign * y). With a sign of -1 it flows upwards. */
export interface Band {
  sign: number;
  dx: number;
  dy: number;
  /** The corners, as x and y, by which the net in a lane comes from the band before. */
  via?(lane: number, fromX: number, toX: number): number[];
}

export interface Span {
  left: number;
  right: number;
}

/** By rank: the seam before it, unless a tall box or a cycle is in the way. */
export function seamsOf({ layers }: Arrangement, { across, along }: Drawing): (Seam | undefined)[] {
  const lanes = Array.from({ length: layers.rankCount }, () => new Set<number>());
  const blocked = new Uint8Array(layers.rankCount);
  const bends = new Uint8Array(layers.rankCount);
  layers.upper.forEach((item, link) => {
    const rank = layers.rank[item] + 1;
    if (layers.linkKind[link] !== DOWN) blocked[rank] = 1;
    if (across.fromX[link] !== across.toX[link]) bends[rank] = 1;
    lanes[rank].add(across.fromX[link]);
  });
  return lanes.map((crossing, rank) => {
    if (rank < 2 || rank === layers.rankCount - 1 || blocked[rank]) return undefined;
    const next = along.top[rank];
    const end = next - LEAD_IN;
    const y = bends[rank] ? along.curveTop[rank - 1] : end;
    return { y, next, end, lanes: [...crossing].sort((a, b) => b - a) };
  });
}

function bandAt(seams: Seam[], y: number, edge: "y" | "next"): number {
  let band = 0;
  while (band < seams.length && seams[band][edge] <= y) band++;
  return band;
}

/** By band: how far its boxes, labels and nets reach. */
export function spansOf(
  { labelled, pinBox }: Problem,
  sizes: Sizes,
  drawing: Drawing,
  seams: Seam[],
): Span[] {
  const spans = [...seams, null].map(() => ({ left: Infinity, right: -Infinity }));
  const cover = (band: number, from: number, to = from): void => {
    spans[band].left = Math.min(spans[band].left, Math.floor(from));
    spans[band].right = Math.max(spans[band].right, Math.ceil(to));
  };
  drawing.boxX.forEach((x, box) => {
    cover(bandAt(seams, drawing.boxY[box], "next"), x - sizes.halfWidth[box], x + sizes.halfWidth[box]);
  });
  drawing.labelX.forEach((x, net) => {
    if (labelled[net]) cover(bandAt(seams, drawing.labelY[net], "next"), x, x + sizes.labelWidth[net]);
  });
  pinBox.forEach((box, pin) => {
    if (box < 0) cover(box === TOP ? 0 : seams.length, drawing.pinX[pin]);
  });
  seams.forEach(({ lanes }, band) => {
    for (const x of lanes) for (const side of [band, band + 1]) cover(side, x);
  });
  for (const { points } of drawing.strokes.flat()) {
    for (let at = 0; at < points.length; at += 6) cover(bandAt(seams, points[at + 1], "y"), points[at]);
  }
  return spans;
}

export function lineTo(points: number[], x: number, y: number): void {
  const [fromX, fromY] = points.slice(-2);
  const [dx, dy] = [(x - fromX) / 3, (y - fromY) / 3];
  if (dx || dy) points.push(fromX + dx, fromY + dy, x - dx, y - dy, x, y);
}

/** Goes by right angles, rounded, through all of `corners` to the last. */
function turnThrough(points: number[], corners: number[]): void {
  for (let at = 0; at + 2 < corners.length; at += 2) {
    const [fromX, fromY] = points.slice(-2);
    const [x, y, toX, toY] = corners.slice(at, at + 4);
    const [before, after] = [Math.hypot(x - fromX, y - fromY), Math.hypot(toX - x, toY - y)];
    const radius = Math.min(CORNER_RADIUS, before, after / 2);
    const [inX, inY] = [Math.sign(x - fromX) * radius, Math.sign(y - fromY) * radius];
    const [outX, outY] = [Math.sign(toX - x) * radius, Math.sign(toY - y) * radius];
    lineTo(points, x - inX, y - inY);
    points.push(x - 0.45 * inX, y - 0.45 * inY, x + 0.45 * outX, y + 0.45 * outY, x + outX, y + outY);
  }
  lineTo(points, corners[corners.length - 2], corners[corners.length - 1]);
}

function carry(line: Line, seams: Seam[], bands: Band[]): Line {
  const from = line.points;
  let band = bandAt(seams, from[1], "y");
  const moved = (x: number, y: number): [number, number] => {
    const { sign, dx, dy } = bands[band];
    return [dx + sign * x, dy + sign * y];
  };
  const points: number[] = moved(from[0], from[1]);
  for (let at = 2; at < from.length; at += 6) {
    const [x, y] = [from[at + 4], from[at + 5]];
    if (band === seams.length || y < seams[band].y) {
      for (let point = at; point < at + 6; point += 2) points.push(...moved(from[point], from[point + 1]));
      continue;
    }
    // Only straight pieces reach a seam.
    while (band < seams.length && y >= seams[band].y) {
      const seam = seams[band];
      const [fromX] = moved(x, seam.y);
      band++;
      const to = moved(x, seam.y);
      turnThrough(points, [...(bands[band].via?.(seam.lanes.indexOf(x), fromX, to[0]) ?? []), ...to]);
    }
    lineTo(points, ...moved(x, y));
  }
  return { parent: line.parent, end: line.end, backward: line.backward, points };
}

/** `size` is that of the result. */
export function rearranged(
  { pinBox }: Problem,
  sizes: Sizes,
  drawing: Drawing,
  seams: Seam[],
  bands: Band[],
  size: Span & { height: number },
): Drawing {
  const { boxX, boxY, labelX, labelY, pinX } = drawing;
  const bandOf = (top: number): Band => bands[bandAt(seams, top, "next")];
  const least = (offset: number, sign: number, start: number, length: number): number =>
    offset + (sign > 0 ? start : -start - length);
  return {
    ...drawing,
    ...size,
    boxX: boxX.map((x, box) => least(bandOf(boxY[box]).dx, bandOf(boxY[box]).sign, x, 0)),
    boxY: boxY.map((y, box) => least(bandOf(y).dy, bandOf(y).sign, y, sizes.height[box])),
    labelX: labelX.map((x, net) => {
      const { dx, sign } = bandOf(labelY[net]);
      return least(dx, sign, x, sizes.labelWidth[net]);
    }),
    labelY: labelY.map((y, net) => least(bandOf(y).dy, bandOf(y).sign, y, sizes.labelHeight[net])),
    // From here on only ports are asked for.
    pinX: pinX.map((x, pin) => x + bands[pinBox[pin] === BOTTOM ? seams.length : 0].dx),
    strokes: drawing.strokes.map((lines) => lines.map((line) => carry(line, seams, bands))),
  };
}
