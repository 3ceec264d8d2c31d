/** Decides what lies above and beside what in one piece, before any size is known. */

import { type Buckets, members } from "./buckets";
import type { Solution } from "./cache";
import { BODY, Layers, PORT } from "./layers";
import { type Ordering, orderItems, suitPorts } from "./order";
import type { Problem } from "./problem";
import { rank } from "./rank";
import { BODY_WEIGHT } from "./rows";

export interface Arrangement extends Solution {
  id: number;
  problem: Problem;
  layers: Layers;
  order: Buckets;
  /** By item: its place in its rank. */
  position: Int32Array;
}

/**
 * `wish`, by pin, is the order in which the scope's parent wants its ports: ties and -1 leave a choice.
 * `free` is the arrangement of the same problem without a wish.
 */
export function arrange(id: number, problem: Problem, wish?: Int32Array, free?: Arrangement): Arrangement {
  let { span } = problem;
  let layers = free?.layers ?? new Layers(problem, rank(problem, span));
  for (let attempt = 0; ; attempt++) {
    const portKey = wish && keysByItem(layers, wish);
    let ordering = orderItems(layers, portKey, attempt === 0 ? free?.order : undefined);
    if (problem.pinSlot.some((slot) => slot > 0)) {
      ordering = suitPorts(layers, ordering, orientSlots(problem, layers, ordering), portKey);
    }
    const order = problem.inward ? turnInward(ordering.order, layers, problem.inward, !wish) : ordering.order;
    const position = positionsIn(order);
    const crossed = ordering.crossings < BODY_WEIGHT ? undefined : crossedBodies(layers, order, position);
    if (!crossed?.size) return { id, problem, layers, order, position, weight: 8 * layers.upper.length };
    // Nothing can cross a box that lies in a single rank.
    span = span.map((ranks, box) => (attempt > 0 || crossed.has(box) ? 1 : ranks));
    layers = new Layers(problem, rank(problem, span));
  }
}

/** Makes each of `boxes` the last in its rank, from the mirror image if that is nearer and allowed. */
function turnInward(from: Buckets, layers: Layers, boxes: number[], mayMirror: boolean): Buckets {
  const order = { start: from.start, list: from.list.slice() };
  const rowOf = (box: number) => members(order, layers.rank[box]);
  const lean = boxes.reduce((sum, box) => sum + 2 * rowOf(box).indexOf(box) + 1 - rowOf(box).length, 0);
  if (mayMirror && lean < 0)
    for (let rank = 0; rank < layers.rankCount; rank++) members(order, rank).reverse();
  for (const box of boxes) {
    const row = rowOf(box);
    row.copyWithin(row.indexOf(box), row.indexOf(box) + 1);
    row[row.length - 1] = box;
  }
  return order;
}

/** Whether the ports already stand as wished. */
export function grants({ layers, order }: Arrangement, wish: Int32Array): boolean {
  const portKey = keysByItem(layers, wish);
  return [0, layers.rankCount - 1].every((rank) => {
    const keys = Array.from(members(order, rank), (item) => portKey[item]).filter((key) => key >= 0);
    return keys.every((key, at) => at === 0 || keys[at - 1] <= key);
  });
}

/** A port's place on its border, from the left. */
export function portPlace({ layers, position }: Arrangement, pin: number): number {
  return position[layers.pinItem[pin]];
}

/**
 * Where a pin's links lead, as a mean place in the neighbouring rank.
 * `within` says, from 0 to under 1, where on its own box a pin at the far end is.
 */
export function heading(
  layers: Layers,
  position: Int32Array,
  pin: number,
  within: (pin: number) => number,
): number {
  const { above, below, upper, lower, upperPin, lowerPin } = layers;
  const item = layers.pinItem[pin];
  const placeOf = (far: number, farPin: number) => position[far] + (farPin < 0 ? 0 : within(farPin));
  let sum = 0;
  let count = 0;
  for (let at = below.start[item]; at < below.start[item + 1]; at++) {
    const link = below.list[at];
    if (upperPin[link] !== pin) continue;
    sum += placeOf(lower[link], lowerPin[link]);
    count++;
  }
  if (count > 0) return sum / count;
  let at = above.start[item];
  while (lowerPin[above.list[at]] !== pin) at++;
  return placeOf(upper[above.list[at]], upperPin[above.list[at]]);
}

function keysByItem(layers: Layers, wish: Int32Array): Int32Array {
  const portKey = new Int32Array(layers.kind.length).fill(-1);
  layers.pinItem.forEach((item, pin) => {
    if (layers.kind[item] === PORT) portKey[item] = wish[pin];
  });
  return portKey;
}

function positionsIn({ start, list }: Buckets): Int32Array {
  const position = new Int32Array(list.length);
  for (let rank = 0; rank + 1 < start.length; rank++) {
    for (let at = start[rank]; at < start[rank + 1]; at++) position[list[at]] = at - start[rank];
  }
  return position;
}

/** An open box is as good mirrored, so each is taken the way round that suits its neighbours better. */
function orientSlots(
  { span, netStart, pinBox, pinSlot }: Problem,
  layers: Layers,
  { order }: Ordering,
): number[] {
  const position = positionsIn(order);
  const side = pinBox.map((box) => 2 * box);
  for (let net = 0; net + 1 < netStart.length; net++) side[netStart[net]]++;
  const lastSlot = new Int32Array(2 * span.length);
  const agreement = new Float64Array(span.length);
  const headings = new Float64Array(2 * span.length);
  const slotSum = new Float64Array(2 * span.length);
  const pins = new Float64Array(2 * span.length);
  pinSlot.forEach((slot, pin) => {
    if (slot < 0) return;
    const toward = heading(layers, position, pin, () => 0);
    lastSlot[side[pin]] = Math.max(lastSlot[side[pin]], slot);
    agreement[pinBox[pin]] += slot * toward;
    headings[side[pin]] += toward;
    slotSum[side[pin]] += slot;
    pins[side[pin]]++;
  });
  pins.forEach((count, at) => {
    if (count > 0) agreement[at >> 1] -= (headings[at] * slotSum[at]) / count;
  });
  return pinSlot.map((slot, pin) =>
    slot >= 0 && agreement[pinBox[pin]] < 0 ? lastSlot[side[pin]] - slot : slot,
  );
}

function crossedBodies(layers: Layers, order: Buckets, position: Int32Array): Set<number> {
  const crossed = new Set<number>();
  for (const direction of [1, -1]) {
    for (let rank = 0; rank < layers.rankCount; rank++) {
      const row = members(order, rank);
      let farthest = -Infinity;
      for (const item of direction > 0 ? row : row.toReversed()) {
        for (let at = layers.below.start[item]; at < layers.below.start[item + 1]; at++) {
          const link = layers.below.list[at];
          const reach = direction * position[layers.lower[link]];
          if (layers.linkKind[link] === BODY && reach < farthest) crossed.add(layers.box[item]);
          farthest = Math.max(farthest, reach);
        }
      }
    }
  }
  return crossed;
}
