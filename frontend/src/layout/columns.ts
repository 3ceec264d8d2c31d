/** Folds a long piece into columns. Each flows down, and its nets go up beside it to the next. */

import type { Arrangement } from "./arrange";
import { type Band, rearranged, type Seam, seamsOf, spansOf, TURN_CLEARANCE, TURN_SPACING } from "./bands";
import type { Drawing } from "./draw";
import type { Sizes } from "./problem";

/** More nets than this cannot be followed round a fold. */
const MOST_LANES = 6;
const GUTTER = 20;
/** Against the cost of a fold with one net, which is 1. */
const LANE_COST = 0.35;
const UNEVEN_COST = 0.8;

export interface Fold extends Seam {
  /** The boxes in the first rank after it. */
  boxes: number[];
}

export const foldCost = ({ lanes }: Seam): number => 1 + LANE_COST * Math.max(0, lanes.length - 1);

const turnRoom = ({ lanes }: Seam): number => TURN_CLEARANCE + TURN_SPACING * Math.max(0, lanes.length - 1);

export function possibleFolds(arrangement: Arrangement, drawing: Drawing): Fold[] {
  const folds = seamsOf(arrangement, drawing).map((seam): Fold | undefined => seam && { ...seam, boxes: [] });
  arrangement.layers.ranking.first.forEach((rank, box) => {
    folds[rank]?.boxes.push(box);
  });
  return folds.filter((fold): fold is Fold => !!fold?.boxes.length && fold.lanes.length <= MOST_LANES);
}

/** The cheapest folds that leave no column longer than `limit`, or than the longest stretch that has none. */
export function foldsWithin(possible: Fold[], height: number, limit: number): Fold[] {
  const starts = [0, ...possible.map((fold) => fold.y - turnRoom(fold))];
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

export function inColumns({ problem }: Arrangement, sizes: Sizes, drawing: Drawing, folds: Fold[]): Drawing {
  const spans = spansOf(problem, sizes, drawing, folds);
  const bands: Band[] = [{ sign: 1, dx: 0, dy: 0 }];
  let height = 0;
  folds.forEach((fold, at) => {
    const lastLane = Math.max(0, fold.lanes.length - 1);
    const under = bands[at].dy + fold.end + TURN_CLEARANCE / 2;
    const beside = bands[at].dx + spans[at].right + GUTTER;
    const over = TURN_CLEARANCE / 2;
    bands.push({
      sign: 1,
      dx: beside + lastLane * TURN_SPACING + GUTTER - spans[at + 1].left,
      dy: over + turnRoom(fold) - fold.y,
      via(lane, fromX, toX) {
        const [x, low] = [beside + lane * TURN_SPACING, under + lane * TURN_SPACING];
        const high = over + lane * TURN_SPACING;
        return [fromX, low, x, low, x, high, toX, high];
      },
    });
    height = Math.max(height, under + lastLane * TURN_SPACING + TURN_CLEARANCE / 2);
  });
  const { dx, dy } = bands[folds.length];
  return rearranged(problem, sizes, drawing, folds, bands, {
    left: spans[0].left,
    right: dx + spans[folds.length].right,
    height: Math.max(height, dy + drawing.height),
  });
}
