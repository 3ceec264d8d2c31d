/** Chooses the links that run dead straight: at most one into and one out of each item, none crossing. */

import type { Arrangement } from "./arrange";
import { bucket, sizeOf } from "./buckets";
import { BODY, BOX, DOWN, LANE, type Layers, UP } from "./layers";

/** Links that may be straight, by falling claim: tall boxes, the main path, trunks, then the longer branch. */
export function straightLinks(arrangement: Arrangement): [Int32Array, Int32Array] {
  const { layers } = arrangement;
  const claim = claims(arrangement);
  const offCentre = fanPlaces(arrangement);
  const [left, right] = [0.25, -0.25].map((lean) => {
    const tie = (link: number) =>
      Math.abs(offCentre[2 * link] + lean) + Math.abs(offCentre[2 * link + 1] + lean);
    return choose(arrangement, claim, (a, b) => claim[b] - claim[a] || tie(a) - tie(b) || a - b);
  });
  return layers.upper.length > 0 ? [left, right] : [left, left];
}

/** By link: higher for one that should be straight sooner; negative for one that never need be. */
function claims({ layers, order, problem }: Arrangement): Int32Array {
  const { kind, upper, lower, linkKind, above, below, box } = layers;
  const { wrapped } = layers.ranking;
  const { list } = order;
  // The longest path, in boxes, down to each item and on from it.
  const before = new Int32Array(list.length);
  const after = new Int32Array(list.length);
  const follow = (item: number, length: Int32Array, links: Layers["above"], far: number[]) => {
    for (let at = links.start[item]; at < links.start[item + 1]; at++) {
      const link = links.list[at];
      if (linkKind[link] === DOWN || linkKind[link] === BODY)
        length[item] = Math.max(length[item], length[far[link]]);
    }
    if (kind[item] === BOX) length[item] += problem.span[item];
  };
  let longest = 0;
  for (let at = 0; at < list.length; at++) {
    follow(list[at], before, above, upper);
    follow(list[list.length - 1 - at], after, below, lower);
    longest = Math.max(longest, before[list[at]]);
  }

  const claim = new Int32Array(upper.length);
  for (let link = 0; link < upper.length; link++) {
    const [from, to] = [upper[link], lower[link]];
    const path = before[from] + after[to];
    if (linkKind[link] === BODY) claim[link] = 4 * (longest + 1);
    else if (linkKind[link] !== DOWN && linkKind[link] !== UP) claim[link] = -1;
    else if ((box[from] >= 0 && wrapped[box[from]]) || (box[to] >= 0 && wrapped[box[to]])) claim[link] = -1;
    else if (kind[from] === LANE && kind[to] === LANE)
      claim[link] = (path === longest ? 3 : 1) * (longest + 1) + path;
    else claim[link] = (path === longest ? 2 * (longest + 1) : 0) + path;
  }
  return claim;
}

/** Two numbers by link: how far from the middle it is of the fan that it leaves, and of the one that it joins. */
function fanPlaces({ layers, order }: Arrangement): Float32Array {
  const { upper, lower, above, below } = layers;
  const offCentre = new Float32Array(2 * upper.length);
  const neighbours = new Int32Array(order.list.length);
  const latest = new Int32Array(order.list.length);
  for (const [end, near, far, links] of [
    [0, upper, lower, above],
    [1, lower, upper, below],
  ] as const) {
    neighbours.fill(0);
    latest.fill(-1);
    for (let i = 0; i < order.list.length; i++) {
      const item = order.list[i];
      for (let at = links.start[item]; at < links.start[item + 1]; at++) {
        const link = links.list[at];
        if (latest[near[link]] !== far[link]) neighbours[near[link]]++;
        latest[near[link]] = far[link];
        offCentre[2 * link + end] = neighbours[near[link]];
      }
    }
    for (let link = 0; link < upper.length; link++)
      offCentre[2 * link + end] -= (neighbours[near[link]] + 1) / 2;
  }
  return offCentre;
}

/** By item: the straight link that arrives from above, or -1. */
function choose(
  { layers, order, position }: Arrangement,
  claim: Int32Array,
  byClaim: (a: number, b: number) => number,
): Int32Array {
  const { upper, lower, rank, rankCount } = layers;
  const straight = new Int32Array(position.length).fill(-1);
  const gaps = bucket(
    upper.map((item, link) => (claim[link] < 0 ? -1 : rank[item])),
    rankCount,
  );
  const leaves = new Uint8Array(position.length);
  // Prefix maxima of where the chosen links end, seen from the left and from the right.
  const fromLeft = new Int32Array(position.length + 1);
  const fromRight = new Int32Array(position.length + 1);
  for (let gap = 0; gap + 1 < rankCount; gap++) {
    const [from, to] = [gaps.start[gap], gaps.start[gap + 1]];
    if (to - from > 1) gaps.list.set(Array.from(gaps.list.subarray(from, to)).sort(byClaim), from);
    const width = sizeOf(order, gap);
    const nextWidth = sizeOf(order, gap + 1);
    for (let i = 0; i <= width; i++) fromLeft[i] = fromRight[i] = 0;
    for (let at = from; at < to; at++) {
      const link = gaps.list[at];
      const a = position[upper[link]];
      const b = position[lower[link]];
      if (
        leaves[upper[link]] ||
        highest(fromLeft, a) > b ||
        highest(fromRight, width - 1 - a) >= nextWidth - b
      )
        continue;
      raise(fromLeft, width, a + 1, b + 1);
      raise(fromRight, width, width - a, nextWidth - b);
      leaves[upper[link]] = 1;
      straight[lower[link]] = link;
    }
  }
  return straight;
}

function highest(tree: Int32Array, count: number): number {
  let value = 0;
  for (let i = count; i > 0; i -= i & -i) if (tree[i] > value) value = tree[i];
  return value;
}

function raise(tree: Int32Array, size: number, index: number, value: number): void {
  for (let i = index; i <= size; i += i & -i) if (tree[i] < value) tree[i] = value;
}
