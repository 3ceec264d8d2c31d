/** Room for labels, and the side of its net that each one takes. */

import type { Arrangement } from "./arrange";
import { outputReach } from "./attach";
import { type Buckets, sizeOf } from "./buckets";
import type { Extents } from "./place";
import type { Sizes } from "./problem";

/** Between a label and its net. */
export const LABEL_OFFSET = 5;

export interface Reservation extends Extents {
  /** By net: the item beside which its label has room, or -1, and on which side. */
  item: Int32Array;
  side: Int8Array;
}

/** Widens items by their labels, on one side only, so that a label never moves a box off its line. */
export function reserve({ problem, layers }: Arrangement, sizes: Sizes, outputs: Buckets): Reservation {
  const { netStart, labelled } = problem;
  const left = new Int32Array(layers.box.length);
  for (let item = 0; item < left.length; item++) {
    if (layers.box[item] >= 0) left[item] = sizes.halfWidth[layers.box[item]];
  }
  const right = left.slice();
  const item = new Int32Array(labelled.length).fill(-1);
  const side = new Int8Array(labelled.length).fill(sizes.labelSide);
  for (let net = 0; net < labelled.length; net++) {
    if (!labelled[net]) continue;
    let reach = LABEL_OFFSET + sizes.labelWidth[net];
    item[net] = layers.labelLane[net];
    if (item[net] < 0) {
      const box = layers.pinItem[netStart[net]];
      item[net] = box;
      reach += Math.ceil(outputReach(sizeOf(outputs, box), sizes.halfWidth[box]));
      if (sizeOf(outputs, box) === 2) side[net] = outputs.list[outputs.start[box]] === netStart[net] ? -1 : 1;
    }
    const extent = side[net] > 0 ? right : left;
    extent[item[net]] = Math.max(extent[item[net]], reach);
  }
  return { left, right, item, side };
}

/** The least x of a label on one side of a net that runs at `netX`. */
export function labelLeft(netX: number, side: number, width: number): number {
  return side > 0 ? netX + LABEL_OFFSET : netX - LABEL_OFFSET - width;
}

/** Whether the side of an item on which no room was reserved is nevertheless free from `from` to `to`. */
export function isVacant(
  { layers, order, position }: Arrangement,
  { left, right }: Extents,
  x: Int32Array,
  item: number,
  [from, to]: [number, number],
): boolean {
  const rank = layers.rank[item];
  const at = order.start[rank] + position[item];
  const before = position[item] > 0 ? order.list[at - 1] : -1;
  const after = at + 1 < order.start[rank + 1] ? order.list[at + 1] : -1;
  return (
    (before < 0 || x[before] + right[before] + LABEL_OFFSET <= from) &&
    (after < 0 || to <= x[after] - left[after] - LABEL_OFFSET)
  );
}
