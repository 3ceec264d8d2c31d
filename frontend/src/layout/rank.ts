/** Breaks cycles and gives each box its ranks. The first and last rank hold only ports. */

import { bucket, sizeOf } from "./buckets";
import { BOTTOM, type Problem, TOP } from "./problem";
import { Constraints } from "./simplex";

/** A net's weight is shared among its targets, since they share its trunk. */
const NET_WEIGHT = 60;
/** More interchangeable boxes than this are set in several rows. */
const LONGEST_ROW = 12;
/** The same for boxes that are both fed and read, where rows cost crossings. */
const LONGEST_WIRED_ROW = 32;

export interface Ranking {
  rankCount: number;
  /** By box. A tall one runs through several ranks, so that others can pass it at their own pace. */
  first: Int32Array;
  last: Int32Array;
  /** By box: 1 if it is one of many alike that were set in rows. */
  wrapped: Uint8Array;
  /** By pin: 1 for a target that closes a cycle. */
  backward: Uint8Array;
  /** By net: 1 if there is no room for its label at its source, so that it takes the next rank. */
  crowded: Uint8Array;
  /** How many ranks the piece is tall when those inside open boxes count. */
  span: number;
}

export function rank(problem: Problem, span: number[]): Ranking {
  const { netStart, pinBox } = problem;
  const boxCount = span.length;
  const [top, bottom] = [boxCount, boxCount + 1];
  const node = (pin: number) => (pinBox[pin] === TOP ? top : pinBox[pin] === BOTTOM ? bottom : pinBox[pin]);
  const feeder = new Int32Array(pinBox.length).fill(-1);
  for (let net = 0; net + 1 < netStart.length; net++) {
    feeder.fill(node(netStart[net]), netStart[net] + 1, netStart[net + 1]);
  }
  const backward = findBackEdges(problem, feeder);
  const crowded = findCrowdedLabels(problem, backward);

  const system = new Constraints(boxCount + 2);
  const spanOf = (at: number) => (at === top ? 1 : span[at]);
  const isFed = new Uint8Array(boxCount + 2);
  const isRead = new Uint8Array(boxCount + 2);
  for (let net = 0; net < crowded.length; net++) {
    const weight = Math.ceil(NET_WEIGHT / (netStart[net + 1] - netStart[net] - 1));
    for (let pin = netStart[net] + 1; pin < netStart[net + 1]; pin++) {
      if (backward[pin]) continue;
      system.add(feeder[pin], node(pin), spanOf(feeder[pin]) + crowded[net], weight);
      isRead[feeder[pin]] = isFed[node(pin)] = 1;
    }
  }
  for (let box = 0; box < boxCount; box++) {
    if (!isFed[box]) system.add(top, box, 1, 0);
    if (!isRead[box]) system.add(box, bottom, span[box], 0);
  }
  system.add(top, bottom, 1, 1);
  const wrapped = wrapLongRows(problem, span, backward, system);
  const level = system.solve();

  // Levels at which nothing begins are dropped.
  const levelOf = (at: number) => level[at] - level[top];
  const rankAt = new Int32Array(levelOf(bottom) + 1);
  for (let at = 0; at < boxCount + 2; at++) rankAt[levelOf(at)] = 1;
  for (let net = 0; net < crowded.length; net++) {
    if (crowded[net]) rankAt[levelOf(node(netStart[net])) + spanOf(node(netStart[net]))] = 1;
  }
  rankAt[0] = 0;
  for (let i = 1; i < rankAt.length; i++) rankAt[i] += rankAt[i - 1];
  const first = new Int32Array(boxCount);
  const last = new Int32Array(boxCount);
  for (let box = 0; box < boxCount; box++) {
    first[box] = rankAt[levelOf(box)];
    last[box] = rankAt[levelOf(box) + span[box] - 1];
  }
  const rankCount = rankAt[levelOf(bottom)] + 1;
  return { rankCount, first, last, wrapped, backward, crowded, span: levelOf(bottom) };
}

/** Depth-first from where the data comes in, so that a loop is cut at the edge that returns to its entry. */
function findBackEdges({ span, pinBox }: Problem, feeder: Int32Array): Uint8Array {
  const top = span.length;
  const { start, list } = bucket(feeder, top + 1);
  const fed = bucket(
    pinBox.map((box, pin) => (feeder[pin] < 0 ? -1 : box)),
    top,
  );
  const backward = new Uint8Array(pinBox.length);
  const [OPEN, DONE] = [1, 2];
  const state = new Uint8Array(top + 1);
  const cursor = start.slice();
  const path: number[] = [];
  const explore = (root: number) => {
    if (state[root]) return;
    state[root] = OPEN;
    path.push(root);
    while (path.length > 0) {
      const at = path[path.length - 1];
      if (cursor[at] === start[at + 1]) {
        state[at] = DONE;
        path.pop();
        continue;
      }
      const pin = list[cursor[at]++];
      const next = pinBox[pin];
      if (next === BOTTOM || state[next] === DONE) continue;
      if (state[next] === OPEN) backward[pin] = 1;
      else path.push(next);
      state[next] = OPEN;
    }
  };
  explore(top);
  for (let box = 0; box < top; box++) if (sizeOf(fed, box) === 0) explore(box);
  for (let box = 0; box < top; box++) explore(box);
  return backward;
}

/** A closed box has room for two labels, one on either side of its nets. */
function findCrowdedLabels(problem: Problem, backward: Uint8Array): Uint8Array {
  const { span, netStart, labelled, pinBox, pinSlot } = problem;
  const outputs = new Int32Array(span.length);
  for (let net = 0; net < labelled.length; net++) {
    if (pinBox[netStart[net]] >= 0) outputs[pinBox[netStart[net]]]++;
  }
  const crowded = new Uint8Array(labelled.length);
  for (let net = 0; net < labelled.length; net++) {
    const source = netStart[net];
    if (!labelled[net] || (pinBox[source] >= 0 && pinSlot[source] < 0 && outputs[pinBox[source]] <= 2))
      continue;
    if (backward.subarray(source + 1, netStart[net + 1]).includes(0)) crowded[net] = 1;
  }
  return crowded;
}

/** Finds boxes with the same inputs and the same readers, and holds each of their rows below the one before. */
function wrapLongRows(
  problem: Problem,
  span: number[],
  backward: Uint8Array,
  system: Constraints,
): Uint8Array {
  const { netStart, pinBox } = problem;
  const wrapped = new Uint8Array(span.length);
  if (span.length <= LONGEST_ROW) return wrapped;
  const inputs: string[] = new Array(span.length).fill("");
  const readers: string[] = new Array(span.length).fill("");
  for (let net = 0; net + 1 < netStart.length; net++) {
    const source = pinBox[netStart[net]];
    for (let pin = netStart[net] + 1; pin < netStart[net + 1]; pin++) {
      if (backward[pin]) continue;
      if (pinBox[pin] >= 0) inputs[pinBox[pin]] += `${net},`;
      if (source >= 0) readers[source] += `${pinBox[pin]},`;
    }
  }
  const alike = new Map<string, number[]>();
  for (let box = 0; box < span.length; box++) {
    const key = `${inputs[box]};${readers[box]}`;
    if (!alike.get(key)?.push(box)) alike.set(key, [box]);
  }
  for (const boxes of alike.values()) {
    if (boxes.length <= (inputs[boxes[0]] && readers[boxes[0]] ? LONGEST_WIRED_ROW : LONGEST_ROW)) continue;
    const rowLength = Math.ceil(Math.sqrt(boxes.length));
    let rowStart = -1;
    for (let i = 0; i < boxes.length; i += rowLength) {
      const rowEnd = system.nodeCount++;
      for (const box of boxes.slice(i, i + rowLength)) {
        wrapped[box] = 1;
        if (rowStart >= 0) system.add(rowStart, box, 0, 1);
        system.add(box, rowEnd, span[box], 1);
      }
      rowStart = rowEnd;
    }
  }
  return wrapped;
}
