/** The layered graph: items in ranks, and links that join items of neighbouring ranks. */

import { type Buckets, bucket } from "./buckets";
import { BOTTOM, type Problem, TOP } from "./problem";
import type { Ranking } from "./rank";

/** A box in its first rank. These are the first items, numbered as the boxes are. */
export const BOX = 0;
/** A tall box in its later ranks. Also the kind of the links that hold it together. */
export const BODY = 1;
/** A net passing through a rank. */
export const LANE = 2;
export const PORT = 3;
/** Joins the two links of a U-turn, so that they are ordered like any others. It takes no room. */
export const TURN = 4;

/** Links along and against the flow. */
export const DOWN = 5;
export const UP = 6;
/** The first links of the U-turns below a source and above a target. A RETURN link follows each. */
export const UNDER = 7;
export const OVER = 8;
export const RETURN = 9;

export class Layers {
  readonly rankCount: number;
  /** By item. `box` is -1 for those that are no part of one. */
  readonly kind: number[] = [];
  readonly rank: number[] = [];
  readonly box: number[] = [];
  /** By link. A pin is -1 where the link only continues. */
  readonly linkKind: number[] = [];
  readonly upper: number[] = [];
  readonly lower: number[] = [];
  readonly upperPin: number[] = [];
  readonly lowerPin: number[] = [];
  /** By link: the one that brings it the data, always earlier; -1 at the source. */
  readonly previous: number[] = [];
  /** Net `n` owns the links from `netLinks[n]` to `netLinks[n + 1]`. */
  readonly netLinks: number[] = [];
  readonly pinItem: Int32Array;
  /** By net: the lane that carries its label, or -1. */
  readonly labelLane: Int32Array;
  /** By item: its links to the rank above, and to the rank below. */
  readonly above: Buckets;
  readonly below: Buckets;

  constructor(
    problem: Problem,
    readonly ranking: Ranking,
  ) {
    const { netStart, labelled, pinBox } = problem;
    const { first, last, rankCount } = ranking;
    this.rankCount = rankCount;
    for (let box = 0; box < first.length; box++) this.addItem(BOX, first[box], box);
    const foot = new Int32Array(first.length);
    for (let box = 0; box < first.length; box++) {
      foot[box] = box;
      for (let rank = first[box] + 1; rank <= last[box]; rank++) {
        const item = this.addItem(BODY, rank, box);
        this.addLink(BODY, foot[box], item, -1, -1, -1);
        foot[box] = item;
      }
    }
    this.pinItem = new Int32Array(pinBox.length);
    this.labelLane = new Int32Array(labelled.length).fill(-1);
    for (let net = 0; net < labelled.length; net++) {
      const source = netStart[net];
      for (let pin = source; pin < netStart[net + 1]; pin++) {
        const box = pinBox[pin];
        if (box === TOP || box === BOTTOM)
          this.pinItem[pin] = this.addItem(PORT, box === TOP ? 0 : rankCount - 1);
        else this.pinItem[pin] = pin === source ? foot[box] : box;
      }
      this.netLinks.push(this.upper.length);
      const firstLane = this.kind.length;
      const goesOn = this.addTrunk(source, netStart[net + 1]);
      this.addLoop(source, netStart[net + 1]);
      if (ranking.crowded[net] || (labelled[net] && !goesOn)) this.labelLane[net] = firstLane;
    }
    this.netLinks.push(this.upper.length);
    this.above = bucket(this.lower, this.kind.length);
    this.below = bucket(this.upper, this.kind.length);
  }

  private addItem(kind: number, rank: number, box = -1): number {
    this.kind.push(kind);
    this.box.push(box);
    return this.rank.push(rank) - 1;
  }

  private addLink(
    kind: number,
    upper: number,
    lower: number,
    upperPin: number,
    lowerPin: number,
    previous: number,
  ) {
    this.linkKind.push(kind);
    this.upper.push(upper);
    this.lower.push(lower);
    this.upperPin.push(upperPin);
    this.lowerPin.push(lowerPin);
    return this.previous.push(previous) - 1;
  }

  /** One line of lanes down to the farthest target, with a branch to each. False if no target lies ahead. */
  private addTrunk(source: number, end: number): boolean {
    const { rank, pinItem } = this;
    const { backward } = this.ranking;
    const from = rank[pinItem[source]];
    let farthest = from;
    for (let pin = source + 1; pin < end; pin++) farthest = Math.max(farthest, rank[pinItem[pin]]);
    const firstLink = this.upper.length;
    const extend = (item: number, pin: number) => {
      const steps = rank[item] - from - 1;
      const previous = firstLink + steps - 1;
      if (steps === 0) this.addLink(DOWN, pinItem[source], item, source, pin, -1);
      else this.addLink(DOWN, this.lower[previous], item, -1, pin, previous);
    };
    for (let at = from + 1; at < farthest; at++) extend(this.addItem(LANE, at), -1);
    for (let pin = source + 1; pin < end; pin++) if (!backward[pin]) extend(pinItem[pin], pin);
    return farthest > from;
  }

  /** A turn under the source, one line of lanes back up, and a turn over each target that closes a cycle. */
  private addLoop(source: number, end: number): void {
    const { rank, pinItem } = this;
    const { backward } = this.ranking;
    const from = rank[pinItem[source]];
    let farthest = Infinity;
    for (let pin = source + 1; pin < end; pin++) {
      if (backward[pin]) farthest = Math.min(farthest, rank[pinItem[pin]]);
    }
    if (farthest === Infinity) return;
    const lanes = [this.addItem(LANE, from)];
    const under = this.addItem(TURN, from + 1);
    const arrivals = [this.addLink(UNDER, pinItem[source], under, source, -1, -1)];
    this.addLink(RETURN, lanes[0], under, -1, -1, -1);
    for (let step = 1; step <= from - farthest; step++) {
      lanes.push(this.addItem(LANE, from - step));
      arrivals.push(this.addLink(UP, lanes[step], lanes[step - 1], -1, -1, arrivals[step - 1]));
    }
    for (let pin = source + 1; pin < end; pin++) {
      if (!backward[pin]) continue;
      const step = from - rank[pinItem[pin]];
      const over = this.addItem(TURN, from - step - 1);
      this.addLink(OVER, over, lanes[step], -1, -1, arrivals[step]);
      this.addLink(RETURN, over, pinItem[pin], -1, pin, -1);
    }
  }
}
