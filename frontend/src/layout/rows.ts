/** An order of the items in each rank, with the moves that improve it and the count that judges it. */

import { type Buckets, bucket, sizeOf } from "./buckets";
import { BODY, type Layers, PORT } from "./layers";

/** What it costs to cross a tall box rather than a net. */
export const BODY_WEIGHT = 1000;
/** Mean positions are rounded to this fraction, and packed with the old position into one number. */
const RESOLUTION = 256;
const POSITIONS = 2 ** 21;

/** The links of every item toward one neighbouring rank, laid flat for the inner loops. */
interface Side {
  start: Int32Array;
  neighbour: Int32Array;
  weight: Int32Array;
  /** Which of the item's slots the link leaves from, ascending, and which of the neighbour's it reaches. */
  nearSlot: Int32Array;
  farSlot: Int32Array;
}

export class Rows {
  /** The items of each rank, from left to right. */
  readonly order: Buckets;
  /** By item: its first slot, counted from the left of its rank. */
  private readonly position: Int32Array;
  /** By item: 1, or the number of places at which nets meet an open box. */
  private readonly slots: Int32Array;
  private readonly above: Side;
  private readonly below: Side;
  /** By item: its two neighbours if it has just one on either side, otherwise -1. */
  private readonly laneAbove: Int32Array;
  private readonly laneBelow: Int32Array;
  private readonly sortKeys: Float64Array;
  private readonly sorted: Int32Array;
  private readonly sums: Int32Array;
  private readonly unsettled: Uint8Array;

  /**
   * `portKey`, by item, fixes the order of ports whose keys differ; -1 leaves one free.
   * `pinSlot`, by pin, makes the order of an open box's own ports count.
   */
  constructor(
    private readonly layers: Layers,
    private readonly portKey?: Int32Array,
    pinSlot?: ArrayLike<number>,
  ) {
    const itemCount = layers.kind.length;
    this.order = bucket(layers.rank, layers.rankCount);
    this.position = new Int32Array(itemCount);
    this.slots = new Int32Array(itemCount).fill(1);
    let slotCount = itemCount;
    for (let pin = 0; pinSlot && pin < pinSlot.length; pin++) {
      const item = layers.pinItem[pin];
      this.slots[item] = Math.max(this.slots[item], pinSlot[pin] + 1);
      slotCount++;
    }
    this.above = flatten(layers, false, pinSlot);
    this.below = flatten(layers, true, pinSlot);
    this.laneAbove = new Int32Array(itemCount).fill(-1);
    this.laneBelow = new Int32Array(itemCount).fill(-1);
    for (let item = 0; item < itemCount; item++) {
      if (sizeOf(layers.above, item) !== 1 || sizeOf(layers.below, item) !== 1) continue;
      this.laneAbove[item] = this.above.neighbour[this.above.start[item]];
      this.laneBelow[item] = this.below.neighbour[this.below.start[item]];
    }
    this.sortKeys = new Float64Array(itemCount);
    this.sorted = new Int32Array(itemCount);
    this.sums = new Int32Array(slotCount + 1);
    this.unsettled = new Uint8Array(layers.rankCount + 1);
  }

  load(list: Int32Array): void {
    this.order.list.set(list);
    for (let rank = 0; rank < this.layers.rankCount; rank++) this.settle(rank);
  }

  /** Sorts each rank by the mean position of its neighbours in the rank before. */
  sweep(downward: boolean): void {
    const { rankCount } = this.layers;
    for (let step = 1; step < rankCount; step++) {
      this.sortRank(downward ? step : rankCount - 1 - step, downward ? this.above : this.below);
    }
  }

  /** Swaps neighbours while that helps. Swapping on ties too, once, lets a crossing travel until it cancels. */
  transpose(passes: number, downward: boolean, onTies: boolean): void {
    const { unsettled } = this;
    const { rankCount } = this.layers;
    unsettled.fill(1);
    for (let pass = 0; pass < passes; pass++) {
      for (let step = 0; step < rankCount; step++) {
        const rank = downward ? step : rankCount - 1 - step;
        if (!unsettled[rank]) continue;
        unsettled[rank] = 0;
        if (this.transposeRank(rank, onTies && pass === 0))
          unsettled.fill(1, Math.max(0, rank - 1), rank + 2);
      }
    }
  }

  /** Weighted crossings, by the accumulator tree of Barth, Jünger and Mutzel. */
  crossings(): number {
    const { position, sums, slots } = this;
    const { start: rankStart, list } = this.order;
    const { start, neighbour, weight, nearSlot, farSlot } = this.below;
    let total = 0;
    for (let rank = 0; rank + 1 < this.layers.rankCount; rank++) {
      if (rankStart[rank + 1] === rankStart[rank + 2]) continue;
      const rightmost = list[rankStart[rank + 2] - 1];
      const size = position[rightmost] + slots[rightmost];
      for (let i = 0; i <= size; i++) sums[i] = 0;
      for (let at = rankStart[rank]; at < rankStart[rank + 1]; at++) {
        const end = start[list[at] + 1];
        for (let link = start[list[at]], counted = link; link < end; link++) {
          // Slots are numbered from the right, so that a prefix holds the links that this one crosses.
          for (let i = size - position[neighbour[link]] - farSlot[link] - 1; i > 0; i -= i & -i) {
            total += sums[i] * weight[link];
          }
          if (link + 1 < end && nearSlot[link + 1] === nearSlot[link]) continue;
          for (; counted <= link; counted++) {
            for (let i = size - position[neighbour[counted]] - farSlot[counted]; i <= size; i += i & -i) {
              sums[i] += weight[counted];
            }
          }
        }
      }
    }
    return total;
  }

  private sortRank(rank: number, { start, neighbour, weight, farSlot }: Side): void {
    const { position, sortKeys, sorted } = this;
    const { list } = this.order;
    const from = this.order.start[rank];
    const to = this.order.start[rank + 1];
    if (to - from < 2) return;
    let count = 0;
    for (let at = from; at < to; at++) {
      let sum = 0;
      let total = 0;
      for (let link = start[list[at]]; link < start[list[at] + 1]; link++) {
        sum += (position[neighbour[link]] + farSlot[link]) * weight[link];
        total += weight[link];
      }
      if (total > 0) sortKeys[count++] = Math.round((sum / total) * RESOLUTION) * POSITIONS + at - from;
      sorted[at - from] = list[at];
    }
    sortPrefix(sortKeys, count);
    // Items with no neighbour on that side keep their places.
    for (let at = from, next = 0; at < to; at++) {
      if (start[list[at]] === start[list[at] + 1]) continue;
      const key = sortKeys[next++];
      list[at] = sorted[key - Math.floor(key / POSITIONS) * POSITIONS];
    }
    this.settle(rank);
  }

  /** Puts a rank's ports back in the order that is required of them, and renumbers it. */
  private settle(rank: number): void {
    const { portKey, position, slots } = this;
    const { start, list } = this.order;
    if (portKey && (rank === 0 || rank === this.layers.rankCount - 1)) {
      const row = list.subarray(start[rank], start[rank + 1]);
      const ports = [...row].filter((item) => portKey[item] >= 0).sort((a, b) => portKey[a] - portKey[b]);
      for (let at = 0, next = 0; at < row.length; at++) if (portKey[row[at]] >= 0) row[at] = ports[next++];
    }
    for (let at = start[rank], slot = 0; at < start[rank + 1]; at++) {
      position[list[at]] = slot;
      slot += slots[list[at]];
    }
  }

  private transposeRank(rank: number, onTies: boolean): boolean {
    const { position, portKey, slots } = this;
    const { start, list } = this.order;
    const { laneAbove, laneBelow } = this;
    let improved = false;
    for (let at = start[rank], last = start[rank + 1] - 1; at < last; at++) {
      const left = list[at];
      const right = list[at + 1];
      // Most of a tangle is lanes that run side by side, and calls are slow in QuickJS.
      if (
        laneAbove[left] >= 0 &&
        laneAbove[right] >= 0 &&
        position[laneAbove[left]] < position[laneAbove[right]] &&
        position[laneBelow[left]] < position[laneBelow[right]]
      )
        continue;
      const above = this.savedBySwap(left, right, this.above);
      const saved = above + this.savedBySwap(left, right, this.below);
      if (saved < 0 || (saved === 0 && !(onTies && above !== 0))) continue;
      if (portKey && this.layers.kind[left] === PORT && portKey[left] >= 0 && portKey[left] < portKey[right])
        continue;
      list[at] = right;
      list[at + 1] = left;
      position[right] = position[left];
      position[left] += slots[right];
      improved = true;
    }
    return improved;
  }

  private savedBySwap(left: number, right: number, { start, neighbour, weight, farSlot }: Side): number {
    const { position } = this;
    let saved = 0;
    for (let a = start[left]; a < start[left + 1]; a++) {
      const reach = position[neighbour[a]] + farSlot[a];
      for (let b = start[right]; b < start[right + 1]; b++) {
        const other = position[neighbour[b]] + farSlot[b];
        if (reach > other) saved += weight[a] * weight[b];
        else if (reach < other) saved -= weight[a] * weight[b];
      }
    }
    return saved;
  }
}

function flatten(layers: Layers, downward: boolean, pinSlot?: ArrayLike<number>): Side {
  const { start, list } = downward ? layers.below : layers.above;
  const far = downward ? layers.lower : layers.upper;
  const nearPin = downward ? layers.upperPin : layers.lowerPin;
  const farPin = downward ? layers.lowerPin : layers.upperPin;
  const neighbour = new Int32Array(list.length);
  const weight = new Int32Array(list.length);
  const nearSlot = new Int32Array(list.length);
  const farSlot = new Int32Array(list.length);
  let links = list;
  if (pinSlot) {
    const slotOf = (pin: number) => (pin < 0 ? 0 : Math.max(0, pinSlot[pin]));
    const near = downward ? layers.upper : layers.lower;
    links = list.toSorted((a, b) => near[a] - near[b] || slotOf(nearPin[a]) - slotOf(nearPin[b]));
    links.forEach((link, at) => {
      nearSlot[at] = slotOf(nearPin[link]);
      farSlot[at] = slotOf(farPin[link]);
    });
  }
  for (let at = 0; at < links.length; at++) {
    neighbour[at] = far[links[at]];
    weight[at] = layers.linkKind[links[at]] === BODY ? BODY_WEIGHT : 1;
  }
  return { start, neighbour, weight, nearSlot, farSlot };
}

/** Ranks are nearly sorted already, which suits insertion; the built-in sort takes over if one is not. */
function sortPrefix(keys: Float64Array, count: number): void {
  for (let i = 1, moves = 0; i < count; i++) {
    const key = keys[i];
    let at = i;
    for (; at > 0 && keys[at - 1] > key; at--) keys[at] = keys[at - 1];
    keys[at] = key;
    moves += i - at;
    if (moves > 16 * count) {
      keys.subarray(0, count).sort();
      return;
    }
  }
}
