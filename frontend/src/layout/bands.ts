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
  /** By lane, if none forks in the gap: where it arrives. The next band then starts at `end`, past the curves. */
  onto?: number[];
}

/** A box that lies in the last rank before a seam, with its one net, and is set after it instead. */
export interface Mover {
  box: number;
  net: number;
  band: number;
  /** How far up it goes, to stand clear of the seam. */
  lift: number;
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
  const lanes = Array.from({ length: layers.rankCount }, () => new Map<number, number[]>());
  const blocked = new Uint8Array(layers.rankCount);
  const bends = new Uint8Array(layers.rankCount);
  layers.upper.forEach((item, link) => {
    const rank = layers.rank[item] + 1;
    if (layers.linkKind[link] !== DOWN) blocked[rank] = 1;
    if (across.fromX[link] !== across.toX[link]) bends[rank] = 1;
    lanes[rank].set(across.fromX[link], [...(lanes[rank].get(across.fromX[link]) ?? []), across.toX[link]]);
  });
  return lanes.map((crossing, rank) => {
    if (rank < 2 || rank === layers.rankCount - 1 || blocked[rank]) return undefined;
    const next = along.top[rank];
    const end = next - LEAD_IN;
    const y = bends[rank] ? along.curveTop[rank - 1] : end;
    const xs = [...crossing.keys()].sort((a, b) => b - a);
    const onto = xs.flatMap((x) => crossing.get(x) ?? []);
    return { y, next, end, lanes: xs, onto: bends[rank] && onto.length === xs.length ? onto : undefined };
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
  movers: Mover[] = [],
): Span[] {
  const spans = [...seams, null].map(() => ({ left: Infinity, right: -Infinity }));
  const cover = (band: number, from: number, to = from): void => {
    spans[band].left = Math.min(spans[band].left, Math.floor(from));
    spans[band].right = Math.max(spans[band].right, Math.ceil(to));
  };
  drawing.boxX.forEach((x, box) => {
    const band = movers.find((mover) => mover.box === box)?.band ?? bandAt(seams, drawing.boxY[box], "next");
    cover(band, x - sizes.halfWidth[box], x + sizes.halfWidth[box]);
  });
  drawing.labelX.forEach((x, net) => {
    const band =
      movers.find((mover) => mover.net === net)?.band ?? bandAt(seams, drawing.labelY[net], "next");
    if (labelled[net]) cover(band, x, x + sizes.labelWidth[net]);
  });
  pinBox.forEach((box, pin) => {
    if (box < 0) cover(box === TOP ? 0 : seams.length, drawing.pinX[pin]);
  });
  seams.forEach(({ lanes, onto = lanes }, band) => {
    for (const x of lanes) cover(band, x);
    for (const x of onto) cover(band + 1, x);
  });
  const isOnSeam = (y: number): boolean => seams.some((seam) => seam.y === y);
  drawing.strokes.forEach((lines, net) => {
    const least = movers.find((mover) => mover.net === net)?.band ?? 0;
    for (const { points } of lines) {
      for (let at = 0; at < points.length; at += 6)
        if (!isOnSeam(points[at + 1])) cover(Math.max(least, bandAt(seams, points[at + 1], "y")), points[at]);
    }
  });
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

function carry(line: Line, seams: Seam[], bands: Band[], mover?: Mover): Line {
  let from = line.points;
  if (mover && line.parent < 0) {
    const lifted = [from[0], from[1] - mover.lift];
    lineTo(lifted, from[6], from[7]);
    from = [...lifted, ...from.slice(8)];
  }
  let band = Math.max(mover?.band ?? 0, bandAt(seams, from[1], "y"));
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
      const lane = seam.lanes.indexOf(x);
      const to = seam.onto ? moved(seam.onto[lane], seam.end) : moved(x, seam.y);
      turnThrough(points, [...(bands[band].via?.(lane, fromX, to[0]) ?? []), ...to]);
    }
    // The curve that would follow has been left out.
    if (seams[band - 1].onto && y === seams[band - 1].y) at += 6;
    lineTo(points, ...moved(from[at + 4], from[at + 5]));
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
  movers: Mover[] = [],
): Drawing {
  const { boxX, boxY, labelX, labelY, pinX } = drawing;
  const moverOf = (key: "box" | "net", at: number) => movers.find((mover) => mover[key] === at);
  /** Where a rectangle's least x and y go. */
  const corner = (x: number, y: number, width: number, height: number, mover?: Mover): [number, number] => {
    const { sign, dx, dy } = bands[mover?.band ?? bandAt(seams, y, "next")];
    return sign > 0 ? [dx + x, dy + y - (mover?.lift ?? 0)] : [dx - x - width, dy - y - height];
  };
  const boxes = Array.from(boxX, (x, box) => corner(x, boxY[box], 0, sizes.height[box], moverOf("box", box)));
  const labels = Array.from(labelX, (x, net) =>
    corner(x, labelY[net], sizes.labelWidth[net], sizes.labelHeight[net], moverOf("net", net)),
  );
  return {
    ...drawing,
    ...size,
    boxX: Int32Array.from(boxes, ([x]) => x),
    boxY: Int32Array.from(boxes, ([, y]) => y),
    labelX: Float64Array.from(labels, ([x]) => x),
    labelY: Float64Array.from(labels, ([, y]) => y),
    // From here on only ports are asked for.
    pinX: pinX.map((x, pin) => x + bands[pinBox[pin] === BOTTOM ? seams.length : 0].dx),
    strokes: drawing.strokes.map((lines, net) =>
      lines.map((line) => carry(line, seams, bands, moverOf("net", net))),
    ),
  };
}
