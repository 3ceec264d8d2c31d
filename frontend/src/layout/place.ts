/** Positions across the flow. Items joined by straight links move as one column. */

import { straightLinks } from "./align";
import type { Arrangement } from "./arrange";
import { BODY, BOX, TURN } from "./layers";
import type { Sizes } from "./problem";
import { Constraints } from "./simplex";

/** Clear space on either side of an item. */
const BOX_MARGIN = 11;
const LANE_MARGIN = 6;
/** How hard a link pulls its ends into line. */
const LINK_PULL = 4;
const TURN_PULL = 1;
/** Enough to hold wrapped rows in a grid against the pull of their links. */
const GRID_PULL = 40;
/** In a tight drawing no link is bound to be straight. Those of a chain still are, unless that costs width. */
const CHAIN_PULL = 16;
const WIDTH_PULL = 120;

/** By item: how far it and its labels reach from its centre. */
export interface Extents {
  left: Int32Array;
  right: Int32Array;
}

export function marginOf(kind: number): number {
  return kind === BOX || kind === BODY ? BOX_MARGIN : kind === TURN ? 0 : LANE_MARGIN;
}

/** The mean of a placement that leans left and one that leans right, so that equal branches are symmetric. */
export function place(arrangement: Arrangement, extents: Extents, sizes: Sizes): Int32Array {
  const [leaningLeft, leaningRight = leaningLeft] = straightLinks(arrangement, sizes.weight, sizes.tight);
  const x = placeColumns(arrangement, extents, sizes, leaningLeft, 1);
  const mirror = placeColumns(arrangement, extents, sizes, leaningRight, -1);
  for (let item = 0; item < x.length; item++) x[item] = (x[item] + mirror[item]) >> 1;
  return x;
}

function placeColumns(
  { layers, order }: Arrangement,
  { left, right }: Extents,
  { halfWidth, height, pinOffset, tight, inset }: Sizes,
  straight: Int32Array,
  direction: number,
): Int32Array {
  const { kind, rank, box, upper, lower, upperPin, lowerPin } = layers;
  const { list } = order;
  /** How far right of a link's upper item its lower item should be. */
  const stepOf = (link: number) => {
    const [from, to] = [box[upper[link]], box[lower[link]]];
    // Equal layers stack squarely even if their ports are out of line: the steps would add up to a staircase.
    if (from >= 0 && to >= 0 && halfWidth[from] === halfWidth[to] && height[from] === height[to]) return 0;
    return (from < 0 ? 0 : pinOffset[upperPin[link]]) - (to < 0 ? 0 : pinOffset[lowerPin[link]]);
  };

  const isChain = (from: number, to: number) => box[from] >= 0 && box[to] >= 0;

  const column = new Int32Array(list.length);
  const x = new Int32Array(list.length);
  const system = new Constraints(0);
  // Two columns often lie side by side for many ranks; one constraint then does for all of them.
  const latestNeighbour: number[] = [];
  const latestConstraint: number[] = [];
  for (let at = 0; at < list.length; at++) {
    const item = list[at];
    const link = straight[item];
    if (link < 0) {
      column[item] = system.nodeCount++;
      latestNeighbour.push(-1);
      latestConstraint.push(-1);
    } else {
      column[item] = column[upper[link]];
      x[item] = x[upper[link]] + stepOf(link);
    }
    if (at === 0 || rank[list[at - 1]] !== rank[item]) continue;
    const before = list[at - 1];
    const [a, b] = [column[before], column[item]];
    const room =
      x[before] + right[before] + marginOf(kind[before]) + marginOf(kind[item]) + left[item] - x[item];
    if (latestNeighbour[b] === a) {
      system.length[latestConstraint[b]] = Math.max(system.length[latestConstraint[b]], room);
      continue;
    }
    latestNeighbour[b] = a;
    latestConstraint[b] = system.length.length;
    if (direction > 0) system.add(a, b, room, 0);
    else system.add(b, a, room, 0);
  }
  for (let link = 0; link < upper.length; link++) {
    const [from, to] = [upper[link], lower[link]];
    if (column[from] === column[to]) continue;
    const pull =
      kind[from] === TURN || kind[to] === TURN
        ? TURN_PULL
        : tight && isChain(from, to)
          ? CHAIN_PULL
          : LINK_PULL;
    system.attract(column[from], column[to], direction * (x[from] + stepOf(link) - x[to]), pull);
  }
  layers.ranking.columnHead.forEach((head, item) => {
    if (head >= 0 && head !== item) system.attract(column[head], column[item], 0, GRID_PULL);
  });
  if (tight) {
    const [start, end] = [system.nodeCount++, system.nodeCount++];
    const after = (a: number, b: number, room: number, weight = 0) =>
      direction > 0 ? system.add(a, b, room, weight) : system.add(b, a, room, weight);
    after(start, end, 0, WIDTH_PULL);
    for (let at = 0; at < layers.rankCount; at++) {
      if (order.start[at] === order.start[at + 1]) continue;
      const [first, last] = [list[order.start[at]], list[order.start[at + 1] - 1]];
      after(start, column[first], left[first] - x[first] + (at === 0 ? inset : 0));
      after(column[last], end, x[last] + right[last]);
    }
  }
  const columnX = system.solve();
  for (let item = 0; item < list.length; item++) x[item] += direction * columnX[column[item]];
  return x;
}
