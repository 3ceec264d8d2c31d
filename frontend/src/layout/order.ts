/** Searches for an order with few crossings. Only a strictly better order replaces an earlier one. */

import { type Buckets, bucket, identity, sizeOf } from "./buckets";
import { BODY, type Layers } from "./layers";
import { BODY_WEIGHT, Rows } from "./rows";

/** Links visited by all the sweeps of one search. */
const SWEEP_BUDGET = 40_000;
const FEWEST_SWEEPS = 2;
const MOST_SWEEPS = 48;
/**
 * Sweeps times crossings. One crossing fewer shows in a nearly clean picture and not in a tangle, so the
 * more are left, the sooner a search ends.
 */
const TANGLE_BUDGET = 1500;
/** Ports that are held in an order force most crossings, so fresh starts gain less. */
const HELD_TANGLE_BUDGET = 400;
/** Sweeps without progress after which the search starts afresh. */
const PATIENCE = 3;
const TRANSPOSE_PASSES = 3;

export interface Ordering {
  order: Buckets;
  crossings: number;
}

/** `portKey` is as for Rows. `earlier` is an order found with the ports free, tried as it is and mirrored. */
export function orderItems(layers: Layers, portKey?: Int32Array, earlier?: Buckets): Ordering {
  const roots = identity(layers.kind.length);
  if (portKey) roots.sort((a, b) => portKey[a] - portKey[b] || a - b);
  let seed = 1;
  const random = (limit: number) => {
    seed = (seed * 48271) % 0x7fffffff;
    return seed % limit;
  };
  const budget = portKey ? HELD_TANGLE_BUDGET : TANGLE_BUDGET;
  return search(layers, new Rows(layers, portKey), budget, (attempt) => {
    if (earlier && attempt === 1) return earlier.list;
    if (earlier && attempt === 2) return mirrored(earlier);
    return depthFirst(layers, roots, attempt % 2 === 0, attempt < 2 ? undefined : random);
  });
}

/** Reorders around open boxes so that nets meet their ports in the order `pinSlot`, if that costs no crossing. */
export function suitPorts(
  layers: Layers,
  plain: Ordering,
  pinSlot: number[],
  portKey?: Int32Array,
): Ordering {
  const rows = new Rows(layers, portKey, pinSlot);
  const suited = search(
    layers,
    rows,
    TANGLE_BUDGET,
    (attempt) => (attempt < 2 ? plain.order.list : undefined),
    plain.crossings,
  );
  const judge = new Rows(layers, portKey);
  judge.load(suited.order.list);
  const crossings = judge.crossings();
  return crossings <= plain.crossings ? { order: suited.order, crossings } : plain;
}

function search(
  layers: Layers,
  rows: Rows,
  budget: number,
  startOf: (attempt: number) => Int32Array | undefined,
  goal = 0,
): Ordering {
  const best = { order: { start: rows.order.start, list: rows.order.list.slice() }, crossings: Infinity };
  const judge = () => {
    const crossings = rows.crossings();
    if (crossings < best.crossings) {
      best.crossings = crossings;
      best.order.list.set(rows.order.list);
    }
    return crossings;
  };
  const affordable = Math.min(MOST_SWEEPS, SWEEP_BUDGET / layers.upper.length);
  const hasBodies = layers.linkKind.includes(BODY);
  let sweeps = 0;
  const goesOn = () => {
    // A net through a tall box is always worth removing.
    const tangle = hasBodies && best.crossings >= BODY_WEIGHT ? 0 : best.crossings;
    const worthwhile = sweeps < affordable && sweeps * tangle < budget;
    return best.crossings > goal && (sweeps < FEWEST_SWEEPS || worthwhile);
  };
  for (let attempt = 0; goesOn(); attempt++) {
    const start = startOf(attempt);
    if (!start) break;
    rows.load(start);
    let fewest = judge();
    for (let sweep = 0, stale = 0; stale < PATIENCE && goesOn(); sweep++, sweeps++) {
      const downward = (sweep + attempt) % 2 === 1;
      rows.sweep(downward);
      rows.transpose(TRANSPOSE_PASSES, !downward, sweep % 4 >= 2);
      const crossings = judge();
      stale = crossings < fewest ? 0 : stale + 1;
      fewest = Math.min(fewest, crossings);
    }
  }
  if (best.crossings > goal) {
    rows.load(best.order.list);
    rows.transpose(TRANSPOSE_PASSES, true, false);
    judge();
  }
  return best;
}

/**
 * Orders items as a walk meets them, which draws trees and nested branches without a crossing.
 * A net's trunk is its first link, so skips pass on the left, away from the labels.
 */
function depthFirst(
  layers: Layers,
  roots: Int32Array,
  downward: boolean,
  random?: (limit: number) => number,
): Int32Array {
  const [behind, ahead] = downward ? [layers.above, layers.below] : [layers.below, layers.above];
  const far = downward ? layers.lower : layers.upper;
  const seen = new Uint8Array(roots.length);
  const visits: number[] = [];
  const stack: number[] = [];
  const push = (item: number, siblingsFrom: number) => {
    const at = random ? siblingsFrom + random(stack.length - siblingsFrom + 1) : stack.length;
    stack.push(stack[at] ?? item);
    stack[at] = item;
  };
  for (let i = roots.length - 1; i >= 0; i--) if (sizeOf(behind, roots[i]) === 0) push(roots[i], 0);
  while (stack.length > 0) {
    const item = stack.pop() as number;
    if (seen[item]) continue;
    seen[item] = 1;
    visits.push(item);
    const siblingsFrom = stack.length;
    for (let at = ahead.start[item + 1] - 1; at >= ahead.start[item]; at--)
      push(far[ahead.list[at]], siblingsFrom);
  }
  return bucket(layers.rank, layers.rankCount, visits).list;
}

function mirrored({ start, list }: Buckets): Int32Array {
  const mirror = list.slice();
  for (let rank = 0; rank + 1 < start.length; rank++) mirror.subarray(start[rank], start[rank + 1]).reverse();
  return mirror;
}
