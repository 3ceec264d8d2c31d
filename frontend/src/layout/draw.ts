/** Gives an arranged piece its coordinates. */

import type { Arrangement } from "./arrange";
import { attach, orderOutputs } from "./attach";
import type { Solution } from "./cache";
import { type Line, trace } from "./curves";
import { type Across, type Along, linkEnds, stack } from "./gaps";
import { reserve } from "./labels";
import { TURN } from "./layers";
import { place } from "./place";
import type { Sizes } from "./problem";

/** A piece in its own coordinates: from `left` to `right`, and from 0 to `height`. */
export interface Drawing extends Solution {
  left: number;
  right: number;
  height: number;
  /** By box: the middle of its upper side. */
  boxX: Int32Array;
  boxY: Int32Array;
  pinX: Float64Array;
  /** By net. */
  strokes: Line[][];
  labelX: Float64Array;
  labelY: Float64Array;
  /** As they were before any folding. */
  across: Across;
  along: Along;
}

export function draw(arrangement: Arrangement, sizes: Sizes): Drawing {
  const { layers, problem } = arrangement;
  const outputs = orderOutputs(arrangement, sizes);
  const room = reserve(arrangement, sizes, outputs);
  const x = place(arrangement, room, sizes);
  const across = linkEnds(arrangement, x, attach(arrangement, sizes, outputs, x));
  const along = stack(arrangement, sizes, outputs, room, across);

  let left = Infinity;
  let right = -Infinity;
  for (let item = 0; item < x.length; item++) {
    if (layers.kind[item] === TURN) continue;
    const halfWidth = layers.box[item] < 0 ? 0 : sizes.halfWidth[layers.box[item]];
    left = Math.min(left, x[item] - halfWidth);
    right = Math.max(right, x[item] + halfWidth);
  }
  for (let net = 0; net < problem.labelled.length; net++) {
    if (!problem.labelled[net]) continue;
    left = Math.min(left, Math.floor(along.labelX[net]));
    right = Math.max(right, Math.ceil(along.labelX[net] + sizes.labelWidth[net]));
  }
  return {
    left,
    right,
    height: along.top[layers.rankCount - 1],
    boxX: x.slice(0, problem.span.length),
    boxY: layers.ranking.first.map((rank) => along.top[rank]),
    pinX: across.pinX,
    strokes: trace(arrangement, sizes, across, along),
    labelX: along.labelX,
    labelY: along.labelY,
    across,
    along,
    weight: 8 * problem.pinBox.length + 3 * layers.upper.length,
  };
}
