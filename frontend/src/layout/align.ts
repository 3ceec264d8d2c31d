/** Chooses the links that run dead straight: at most one into and one out of each item, none crossing. */

import type { Arrangement } from "./arrange";
import { type Buckets, bucket, sizeOf } from "./buckets";
import { BODY, BOX, DOWN, LANE, UP } from "./layers";

/**
 * By item: the straight link that arrives from above, or -1. Of two equal branches the first answer takes
 * the left one and the second the right. There is only one answer if they would be the same.
 */
export function straightLinks(arrangement: Arrangement, weight: number[], tight: boolean): Int32Array[] {
  const claim = claims(arrangement, weight, tight);
  const offCentre = fanPlaces(arrangement, claim);
  const leanings = offCentre.every(Number.isInteger) ? [0.25] : [0.25, -0.25];
  return leanings.map((lean) => {
    const tie = (link: number) =>
      Math.abs(offCentre[2 * link] + lean) + Math.abs(offCentre[2 * link + 1] + lean);
    return choose(arrangement, claim, (a, b) => claim[b] - claim[a] || tie(a) - tie(b) || a - b);
  });
}

/** By link: highest for tall boxes, then the main path, trunks and heavier branches; -1 if it may bend. */
function claims({ layers, order }: Arrangement, weight: number[], tight: boolean): Int32Array {
  const { kind, upper, lower, linkKind, above, below, box } = layers;
  const isWrapped = (item: number) => box[item] >= 0 && layers.ranking.columnHead[box[item]] >= 0;
  const { list } = order;
  // The heaviest path down to each item and on from it.
  const before = new Int32Array(list.length);
  const after = new Int32Array(list.length);
  const follow = (item: number, length: Int32Array, links: Buckets, far: number[]) => {
    for (let at = links.start[item]; at < links.start[item + 1]; at++) {
      const link = links.list[at];
      if (linkKind[link] === DOWN || linkKind[link] === BODY)
        length[item] = Math.max(length[item], length[far[link]]);
    }
    if (kind[item] === BOX) length[item] += weight[item];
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
    else if (isWrapped(from) || isWrapped(to)) claim[link] = -1;
    else if (tight) claim[link] = -1;
    else if (kind[from] === LANE && kind[to] === LANE)
      claim[link] = (path === longest ? 3 : 1) * (longest + 1) + path;
    else claim[link] = (path === longest ? 2 * (longest + 1) : 0) + path;
  }
  return claim;
}

/** Two numbers by link: how far it is from the middle of the best links out of its top, and into its foot. */
function fanPlaces({ layers, order }: Arrangement, claim: Int32Array): Float32Array {
  const { upper, lower, above, below } = layers;
  const offCentre = new Float32Array(2 * upper.length);
  const measure = (end: number, near: number[], far: number[], links: Buckets) => {
    const best = new Int32Array(order.list.length);
    const rivals = new Int32Array(order.list.length);
    const latest = new Int32Array(order.list.length).fill(-1);
    for (let link = 0; link < upper.length; link++)
      best[near[link]] = Math.max(best[near[link]], claim[link]);
    for (let i = 0; i < order.list.length; i++) {
      for (let at = links.start[order.list[i]]; at < links.start[order.list[i] + 1]; at++) {
        const link = links.list[at];
        if (claim[link] < best[near[link]]) continue;
        if (latest[near[link]] !== far[link]) rivals[near[link]]++;
        latest[near[link]] = far[link];
        offCentre[2 * link + end] = rivals[near[link]];
      }
    }
    for (let link = 0; link < upper.length; link++) {
      if (claim[link] === best[near[link]]) offCentre[2 * link + end] -= (rivals[near[link]] + 1) / 2;
    }
  };
  measure(0, upper, lower, above);
  measure(1, lower, upper, below);
  return offCentre;
}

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
