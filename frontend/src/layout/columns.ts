/** Folds a long piece into columns. Each flows down, and its nets go up beside it to the next. */

import type { Arrangement } from "./arrange";
import {
  type Band,
  type Mover,
  rearranged,
  type Seam,
  seamsOf,
  spansOf,
  TURN_CLEARANCE,
  TURN_SPACING,
} from "./bands";
import type { Drawing } from "./draw";
import type { Sizes } from "./problem";

/** More nets than this cannot be followed round a fold. */
const MOST_LANES = 6;
const GUTTER = 20;
/** Against the cost of a fold with one net, which is 1. */
const LANE_COST = 0.3;
const BETWEEN_FRAMES_COST = 0.5;
const UNEVEN_COST = 0.8;

export interface Fold extends Seam {
  /** The boxes in the first rank after it. */
  boxes: number[];
  /** It lies between two open scopes, where a reader expects a break. */
  betweenFrames: boolean;
}

export const foldCost = ({ lanes, betweenFrames }: Fold): number =>
  (betweenFrames ? BETWEEN_FRAMES_COST : 1) + LANE_COST * Math.max(0, lanes.length - 1);

const resumeOf = ({ y, end, onto }: Seam): number => (onto ? end : y);

const turnRoom = ({ lanes }: Seam): number => TURN_CLEARANCE + TURN_SPACING * Math.max(0, lanes.length - 1);

export function possibleFolds(arrangement: Arrangement, drawing: Drawing): Fold[] {
  const folds = seamsOf(arrangement, drawing).map(
    (seam): Fold | undefined => seam && { ...seam, boxes: [], betweenFrames: false },
  );
  const { first, last } = arrangement.layers.ranking;
  first.forEach((rank, box) => {
    folds[rank]?.boxes.push(box);
  });
  const { pinBox, pinSlot } = arrangement.problem;
  const frames = pinBox.filter((_, pin) => pinSlot[pin] >= 0);
  const starts = new Set(frames.map((box) => first[box]));
  for (const box of frames) {
    const fold = folds[last[box] + 1];
    if (fold) fold.betweenFrames = starts.has(last[box] + 1);
  }
  return folds.filter((fold): fold is Fold => !!fold?.boxes.length && fold.lanes.length <= MOST_LANES);
}

/** The cheapest folds that leave no column longer than `limit`, or than the longest stretch that has none. */
export function foldsWithin(possible: Fold[], height: number, limit: number): Fold[] {
  const starts = [0, ...possible.map((fold) => resumeOf(fold) - turnRoom(fold))];
  const ends = [...possible.map((fold) => fold.end + turnRoom(fold)), height];
  const longest = ends.reduce((most, end, at) => Math.max(most, end - starts[at]), limit);
  if (height <= longest) return [];
  // By column start: the cost of all before it, and where the column before it starts.
  const cost = [0];
  const previous = [0];
  ends.forEach((end, last) => {
    cost.push(Infinity);
    for (let first = last; first >= 0 && end - starts[first] <= longest; first--) {
      const uneven = UNEVEN_COST * ((end - starts[first]) / longest) ** 2;
      const total = cost[first] + uneven + (first ? foldCost(possible[first - 1]) : 0);
      if (total < cost[last + 1]) [cost[last + 1], previous[last + 1]] = [total, first];
    }
  });
  const chosen: Fold[] = [];
  for (let at = previous[ends.length]; at > 0; at = previous[at]) chosen.push(possible[at - 1]);
  return chosen.reverse();
}

/** Inputs that only the next column reads. They stand at its head, and their nets need not go round. */
function lateInputs(
  { problem, layers }: Arrangement,
  sizes: Sizes,
  drawing: Drawing,
  folds: Fold[],
): Mover[] {
  const { netStart, pinBox, pinSlot, labelled } = problem;
  const pins = new Int32Array(problem.span.length);
  for (const box of pinBox) if (box >= 0) pins[box]++;
  return labelled.flatMap((isLabelled, net) => {
    const box = pinBox[netStart[net]];
    if (box < 0 || pins[box] > 1 || pinSlot[netStart[net]] >= 0 || layers.labelLane[net] >= 0) return [];
    const at = folds.findIndex(({ next }) => next === drawing.along.top[layers.ranking.last[box] + 1]);
    if (at < 0 || !drawing.strokes[net].length) return [];
    const end = isLabelled
      ? drawing.labelY[net] + sizes.labelHeight[net]
      : drawing.boxY[box] + sizes.height[box] + 1;
    return { box, net, band: at + 1, lift: Math.ceil(end - folds[at].y) };
  });
}

/**
 * Where a column that ends at `fold` leaves most room beside it for one that starts no lower than `lowest`:
 * how far it reaches to the right from `top` on.
 */
function nook(
  { problem }: Arrangement,
  sizes: Sizes,
  drawing: Drawing,
  fold: Fold,
  lowest: number,
): { top: number; right: number } {
  const corners: [right: number, bottom: number][] = fold.lanes.map((x) => [x, fold.end]);
  drawing.boxY.forEach((y, box) => {
    if (y < fold.next) corners.push([drawing.boxX[box] + sizes.halfWidth[box], y + sizes.height[box]]);
  });
  drawing.labelY.forEach((y, net) => {
    if (problem.labelled[net] && y < fold.next)
      corners.push([drawing.labelX[net] + sizes.labelWidth[net], y + sizes.labelHeight[net]]);
  });
  for (const { points } of drawing.strokes.flat()) {
    for (let at = 0; at + 6 < points.length; at += 6) {
      const [x, y, toX, toY] = [points[at], points[at + 1], points[at + 6], points[at + 7]];
      if (Math.min(y, toY) < fold.y) corners.push([Math.max(x, toX), Math.max(y, toY)]);
    }
  }
  let [top, right] = [-Infinity, -Infinity];
  for (const [x, y] of corners) if (y + GUTTER > lowest) right = Math.max(right, x);
  for (const [x, y] of corners) if (x > right) top = Math.max(top, y + GUTTER);
  return { top: Math.ceil(top), right: Math.ceil(right) };
}

export function inColumns(arrangement: Arrangement, sizes: Sizes, drawing: Drawing, chosen: Fold[]): Drawing {
  const { problem } = arrangement;
  const late = lateInputs(arrangement, sizes, drawing, chosen);
  // Something must still lead from each column to the next.
  const movers = late.filter(
    ({ band }) => late.filter((other) => other.band === band).length < chosen[band - 1].lanes.length,
  );
  const heads = chosen.map((_, at) => movers.filter(({ band }) => band === at + 1));
  const folds = chosen.map((fold, at) => ({
    ...fold,
    onto: heads[at].length ? undefined : fold.onto,
    lanes: fold.lanes.filter((x) => !heads[at].some(({ net }) => drawing.pinX[problem.netStart[net]] === x)),
  }));
  const spans = spansOf(problem, sizes, drawing, folds, movers);
  const bands: Band[] = [{ sign: 1, dx: 0, dy: 0 }];
  let height = 0;
  folds.forEach((fold, at) => {
    const lastLane = Math.max(0, fold.lanes.length - 1);
    const under = bands[at].dy + fold.end + TURN_CLEARANCE / 2;
    const start =
      Math.min(resumeOf(fold), ...heads[at].map(({ box, lift }) => drawing.boxY[box] - lift)) -
      turnRoom(fold);
    let [reach, over] = [spans[at].right, TURN_CLEARANCE / 2];
    // A short last column stands under the wide head of the one before, if that hides half of its width.
    if (at === folds.length - 1 && fold.lanes.length) {
      const { top, right } = nook(arrangement, sizes, drawing, fold, fold.end - (drawing.height - start));
      const isWorthIt = reach - right >= (spans[at + 1].right - spans[at + 1].left) / 2;
      if (isWorthIt && bands[at].dy + top > over) [reach, over] = [right, bands[at].dy + top];
    }
    const beside = bands[at].dx + reach + GUTTER;
    bands.push({
      sign: 1,
      dx: beside + lastLane * TURN_SPACING + GUTTER - spans[at + 1].left,
      dy: over - start,
      via(lane, fromX, toX) {
        const [x, low] = [beside + lane * TURN_SPACING, under + lane * TURN_SPACING];
        const high = over + lane * TURN_SPACING;
        return [fromX, low, x, low, x, high, toX, high];
      },
    });
    height = Math.max(height, under + lastLane * TURN_SPACING + TURN_CLEARANCE / 2);
  });
  return rearranged(
    problem,
    sizes,
    drawing,
    folds,
    bands,
    {
      left: spans[0].left,
      right: Math.max(...bands.map(({ dx }, at) => dx + spans[at].right)),
      height: Math.max(height, bands[folds.length].dy + drawing.height),
    },
    movers,
  );
}
