/** Where nets meet closed boxes. */

import { type Arrangement, heading } from "./arrange";
import { type Buckets, bucket, members, sizeOf } from "./buckets";
import type { Sizes } from "./problem";

/** As far apart as lanes and ports are, so that those run straight in. */
const PIN_SPACING = 12;
/** Pins keep this far from a box's corners. */
const CORNER = 7;
/** The share of a box's half-width that pins use before they are forced to use more. */
const SPREAD = 0.6;

/** By closed box: the pins of the nets that it is the source of, from left to right. */
export function orderOutputs({ problem, layers, position }: Arrangement, sizes: Sizes): Buckets {
  const { span, netStart, pinBox, pinSlot } = problem;
  const boxOf = new Int32Array(pinBox.length).fill(-1);
  for (let net = 0; net + 1 < netStart.length; net++) {
    if (pinSlot[netStart[net]] < 0) boxOf[netStart[net]] = pinBox[netStart[net]];
  }
  const outputs = bucket(boxOf, span.length);
  const within = (pin: number) =>
    pinSlot[pin] < 0 ? 0 : sizes.pinOffset[pin] / (2 * sizes.halfWidth[pinBox[pin]] + 1);
  const toward = new Float64Array(pinBox.length);
  for (let box = 0; box < span.length; box++) {
    if (sizeOf(outputs, box) < 2) continue;
    const pins = members(outputs, box);
    for (const pin of pins) toward[pin] = heading(layers, position, pin, within);
    pins.sort((a, b) => toward[a] - toward[b] || a - b);
  }
  return outputs;
}

/** How far from its centre a box's outputs may lie. Two stay close, since their labels lie outside them. */
export function outputReach(count: number, halfWidth: number): number {
  return count === 1 ? 0 : Math.min(count === 2 ? PIN_SPACING : Infinity, reachOf(count, halfWidth));
}

function reachOf(count: number, halfWidth: number): number {
  const widest = Math.max(halfWidth / 2, halfWidth - CORNER);
  return Math.min(widest, Math.max(SPREAD * halfWidth, (count - 1) * PIN_SPACING));
}

/** By pin: its x. A lone pin is centred, and so is the one on a straight link. */
export function attach(
  { problem, layers }: Arrangement,
  sizes: Sizes,
  outputs: Buckets,
  x: Int32Array,
): Float64Array {
  const { span, pinBox, pinSlot } = problem;
  const { upper, lower, upperPin, lowerPin, pinItem, above } = layers;
  const pinX = new Float64Array(pinBox.length);
  for (let pin = 0; pin < pinX.length; pin++) pinX[pin] = x[pinItem[pin]] + sizes.pinOffset[pin];

  // Each pin would like to be in line with the nearest thing that it is linked to.
  const wanted = new Float64Array(pinBox.length).fill(Infinity);
  for (let link = 0; link < upper.length; link++) {
    const pin = upperPin[link];
    if (pin < 0) continue;
    const offset = (lowerPin[link] < 0 ? x[lower[link]] : pinX[lowerPin[link]]) - pinX[pin];
    if (Math.abs(offset) < Math.abs(wanted[pin])) wanted[pin] = offset;
  }
  for (let box = 0; box < span.length; box++) {
    const count = sizeOf(outputs, box);
    if (count > 1) spread(members(outputs, box), wanted, outputReach(count, sizes.halfWidth[box]), pinX);
  }
  for (let box = 0; box < span.length; box++) {
    if (sizeOf(above, box) < 2 || pinSlot[lowerPin[above.list[above.start[box]]]] >= 0) continue;
    const pins: number[] = [];
    for (let at = above.start[box]; at < above.start[box + 1]; at++) {
      const link = above.list[at];
      wanted[lowerPin[link]] = (upperPin[link] < 0 ? x[upper[link]] : pinX[upperPin[link]]) - x[box];
      pins.push(lowerPin[link]);
    }
    pins.sort((a, b) => wanted[a] - wanted[b] || a - b);
    spread(pins, wanted, reachOf(pins.length, sizes.halfWidth[box]), pinX);
  }
  return pinX;
}

/** Moves pins out from the centre, in order and apart, each as near as it can get to where it wants to be. */
function spread(pins: ArrayLike<number>, wanted: Float64Array, reach: number, pinX: Float64Array): void {
  const last = pins.length - 1;
  let middle = -0.5;
  for (let i = 0; i <= last; i++) middle += wanted[pins[i]] < 0 ? 1 : wanted[pins[i]] === 0 ? 0.5 : 0;
  middle = Math.min(last, Math.max(0, middle));
  const spacing = Math.min(PIN_SPACING, reach / Math.max(middle, last - middle));
  for (const side of [-1, 1]) {
    const first = side > 0 ? Math.floor(middle) + 1 : Math.ceil(middle) - 1;
    let nearest = Math.abs(first - middle) * spacing;
    for (let i = first; i >= 0 && i <= last; i += side) {
      const farthest = reach - (side > 0 ? last - i : i) * spacing;
      const distance = Math.max(nearest, Math.min(farthest, side * wanted[pins[i]]));
      pinX[pins[i]] += side * distance;
      nearest = distance + spacing;
    }
  }
}
