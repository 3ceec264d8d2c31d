/** Positions along the flow. Each gap between ranks is as tall as its labels and curves need, and no taller. */

import type { Arrangement } from "./arrange";
import { type Buckets, bucket, sizeOf } from "./buckets";
import { isVacant, labelLeft, type Reservation } from "./labels";
import { OVER, RETURN, UNDER, UP } from "./layers";
import type { Sizes } from "./problem";

const RANK_GAP = 20;
/** Before the first and after the last rank of boxes. */
export const BORDER_GAP = 9;
/** The straight pieces with which a net leaves a box and, under its arrowhead, enters one. */
const LEAVE = 1;
const ENTER = 7;
/** The room before and after a label, along its net. */
const LABEL_LEAD = 4;
const LABEL_TRAIL = 10;
const TALLEST_CURVE = 160;

/** Across the flow, all settled. */
export interface Across {
  x: Int32Array;
  pinX: Float64Array;
  /** By link: where its curve begins and ends, in the direction of the data. */
  fromX: Float64Array;
  toX: Float64Array;
}

export interface Along {
  /** By rank: where its boxes begin, and the band under it in which links curve. */
  top: Int32Array;
  curveTop: Int32Array;
  curveBottom: Int32Array;
  /** By labelled net: the label's corner. */
  labelX: Float64Array;
  labelY: Float64Array;
}

/** The room along the flow in which a curve can calmly travel `distance` sideways. */
export function curveHeight(distance: number): number {
  return Math.min(TALLEST_CURVE, Math.ceil(1.8 * Math.sqrt(distance) + distance / 80));
}

export function linkEnds({ layers }: Arrangement, x: Int32Array, pinX: Float64Array): Across {
  const { upper, lower, upperPin, lowerPin, linkKind } = layers;
  const upperX = (link: number) => (upperPin[link] < 0 ? x[upper[link]] : pinX[upperPin[link]]);
  const lowerX = (link: number) => (lowerPin[link] < 0 ? x[lower[link]] : pinX[lowerPin[link]]);
  const fromX = new Float64Array(upper.length);
  const toX = new Float64Array(upper.length);
  for (let link = 0; link < upper.length; link++) {
    const kind = linkKind[link];
    if (kind === RETURN) continue;
    const rises = kind === OVER || kind === UP;
    fromX[link] = rises ? lowerX(link) : upperX(link);
    if (kind === UNDER || kind === OVER) toX[link] = rises ? lowerX(link + 1) : upperX(link + 1);
    else toX[link] = rises ? upperX(link) : lowerX(link);
  }
  return { x, pinX, fromX, toX };
}

export function stack(
  arrangement: Arrangement,
  sizes: Sizes,
  outputs: Buckets,
  room: Reservation,
  { x, pinX, fromX, toX }: Across,
): Along {
  const { layers, problem } = arrangement;
  const { rankCount, rank, labelLane } = layers;
  const { first, last } = layers.ranking;
  const ending = bucket(last, rankCount);
  const labels = bucket(
    room.item.map((item) => (item < 0 ? -1 : rank[item])),
    rankCount,
  );
  const curves = bucket(
    layers.upper.map((item, link) => (fromX[link] === toX[link] ? -1 : rank[item])),
    rankCount,
  );
  const isUncrossed = (gap: number, from: number, to: number) => {
    for (let at = curves.start[gap]; at < curves.start[gap + 1]; at++) {
      const link = curves.list[at];
      if (Math.min(fromX[link], toX[link]) < to + 2 && Math.max(fromX[link], toX[link]) > from - 2)
        return false;
    }
    return true;
  };

  const top = new Int32Array(rankCount);
  const curveTop = new Int32Array(rankCount);
  const curveBottom = new Int32Array(rankCount);
  const labelX = new Float64Array(labelLane.length);
  const labelY = new Float64Array(labelLane.length);
  for (let gap = 0; gap + 1 < rankCount; gap++) {
    let bottom = top[gap];
    for (let at = ending.start[gap]; at < ending.start[gap + 1]; at++) {
      const box = ending.list[at];
      bottom = Math.max(bottom, top[first[box]] + sizes.height[box]);
    }
    const atBorder = gap === 0 || gap === rankCount - 2;
    let next = bottom + (atBorder ? BORDER_GAP : RANK_GAP);
    curveTop[gap] = bottom + LEAVE;

    for (let at = labels.start[gap]; at < labels.start[gap + 1]; at++) {
      const net = labels.list[at];
      const item = room.item[net];
      const width = sizes.labelWidth[net];
      const onLane = labelLane[net] >= 0;
      const netX = onLane ? x[item] : pinX[problem.netStart[net]];
      labelX[net] = labelLeft(netX, room.side[net], width);
      labelY[net] = onLane ? top[gap] : top[gap] + sizes.height[item] + LABEL_LEAD;
      const end = labelY[net] + sizes.labelHeight[net];
      next = Math.max(next, end + (atBorder ? 0 : LABEL_TRAIL));
      if (end <= curveTop[gap] || isUncrossed(gap, labelX[net], labelX[net] + width)) continue;
      // A curve is in the way: try the other side, or else hold the curves back until the label has ended.
      const flipped = labelLeft(netX, -room.side[net], width);
      const mayFlip = !onLane && sizeOf(outputs, item) === 1;
      if (
        mayFlip &&
        isVacant(arrangement, room, x, item, [flipped, flipped + width]) &&
        isUncrossed(gap, flipped, flipped + width)
      ) {
        labelX[net] = flipped;
      } else {
        curveTop[gap] = end;
      }
    }

    let farthest = 0;
    for (let at = curves.start[gap]; at < curves.start[gap + 1]; at++) {
      farthest = Math.max(farthest, Math.abs(toX[curves.list[at]] - fromX[curves.list[at]]));
    }
    const enter = gap === rankCount - 2 ? LEAVE : ENTER;
    top[gap + 1] = Math.max(next, curveTop[gap] + curveHeight(farthest) + enter);
    curveBottom[gap] = top[gap + 1] - enter;
  }
  return { top, curveTop, curveBottom, labelX, labelY };
}
