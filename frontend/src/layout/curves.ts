/** Turns each net's links into a tree of strokes. Curves stay in the gaps between ranks, where no box is. */

import type { Arrangement } from "./arrange";
import { type Across, type Along, curveHeight } from "./gaps";
import { DOWN, OVER, RETURN, UNDER, UP } from "./layers";
import type { Sizes } from "./problem";

/** How far a curve's control points lie along the gap. Past a half, it leaves and arrives more squarely. */
const TENSION = 0.6;

export interface Line {
  points: number[];
  /** The line that it continues, within its net; -1 at the source. */
  parent: number;
  /** The end of its net at which it stops, counted from the source, or -1. */
  end: number;
  backward: boolean;
}

class Stroke implements Line {
  readonly points: number[];
  end = -1;
  private straight = false;

  constructor(
    readonly parent: number,
    readonly backward: boolean,
    x: number,
    y: number,
  ) {
    this.points = [x, y];
  }

  /** Goes straight on, lengthening the last piece if that was straight too. */
  runTo(y: number): void {
    const { points } = this;
    const at = points.length - (this.straight ? 6 : 0);
    const x = points[at - 2];
    const third = (y - points[at - 1]) / 3;
    points[at] = x;
    points[at + 1] = points[at - 1] + third;
    points[at + 2] = x;
    points[at + 3] = y - third;
    points[at + 4] = x;
    points[at + 5] = y;
    this.straight = true;
  }

  bendTo(x: number, y: number): void {
    const { points } = this;
    const fromX = points[points.length - 2];
    const fromY = points[points.length - 1];
    if (x === fromX) {
      this.runTo(y);
      return;
    }
    const pull = TENSION * (y - fromY);
    points.push(fromX, fromY + pull, x, y - pull, x, y);
    this.straight = false;
  }

  /** A U-turn of two quarter ellipses, `depth` deep along the flow. */
  turnTo(x: number, depth: number): void {
    const { points } = this;
    const fromX = points[points.length - 2];
    const y = points[points.length - 1];
    const middle = (fromX + x) / 2;
    const pull = (x - fromX) * 0.4;
    points.push(fromX, y + depth * 0.8, middle - pull, y + depth, middle, y + depth);
    points.push(middle + pull, y + depth, x, y + depth * 0.8, x, y);
    this.straight = false;
  }
}

/** By net: its strokes, each after the one that it continues. */
export function trace(
  { problem, layers }: Arrangement,
  sizes: Sizes,
  across: Across,
  along: Along,
): Line[][] {
  const { netStart, pinBox } = problem;
  const { linkKind, previous, netLinks, upper, lowerPin, rank } = layers;
  const { pinX, fromX, toX } = across;
  const { top, curveTop, curveBottom } = along;
  const followers = new Int32Array(upper.length);
  const strokeOf = new Int32Array(upper.length);
  const nets: Stroke[][] = [];
  for (let net = 0; net + 1 < netStart.length; net++) {
    const strokes: Stroke[] = [];
    nets.push(strokes);
    let roots = 0;
    for (let link = netLinks[net]; link < netLinks[net + 1]; link++) {
      if (previous[link] >= 0) followers[previous[link]]++;
      else if (linkKind[link] !== RETURN) roots++;
    }
    if (roots === 0) continue;

    const source = netStart[net];
    const box = pinBox[source];
    const startY = box < 0 ? 0 : top[rank[box]] + sizes.height[box];
    strokes.push(new Stroke(-1, roots === 1 && linkKind[netLinks[net]] === UNDER, pinX[source], startY));
    strokes[0].runTo(curveTop[rank[layers.pinItem[source]]]);

    for (let link = netLinks[net]; link < netLinks[net + 1]; link++) {
      const kind = linkKind[link];
      if (kind === RETURN) continue;
      const gap = rank[upper[link]];
      const before = previous[link];
      strokeOf[link] = before < 0 ? 0 : strokeOf[before];
      if ((before < 0 ? roots : followers[before]) > 1) {
        const forkY = kind === UP || kind === OVER ? curveBottom[gap] : curveTop[gap];
        strokeOf[link] = strokes.push(new Stroke(strokeOf[link], kind !== DOWN, fromX[link], forkY)) - 1;
      }
      const stroke = strokes[strokeOf[link]];
      if (kind === DOWN || kind === UP) {
        stroke.bendTo(toX[link], kind === DOWN ? curveBottom[gap] : curveTop[gap]);
      } else {
        const depth = 0.6 * curveHeight(Math.abs(toX[link] - fromX[link]));
        stroke.turnTo(toX[link], kind === UNDER ? depth : -depth);
      }
      const pin = lowerPin[kind === OVER ? link + 1 : link];
      if (pin >= 0) stroke.end = pin - source;
      stroke.runTo(pin >= 0 ? top[gap + 1] : kind === DOWN ? curveTop[gap + 1] : curveBottom[gap - 1]);
    }
  }
  return nets;
}
