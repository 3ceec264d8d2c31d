/** Breaks cycles and gives each box its ranks. The first and last rank hold only ports. */

import { bucket, sizeOf } from "./buckets";
import { BOTTOM, type Problem, TOP } from "./problem";
import { Constraints } from "./simplex";

/** What it costs to lengthen a net by one rank. */
const NET_WEIGHT = 60;
/** A link in a chain costs a little more, so that slack goes to the chain's ends. */
const CHAIN_BONUS = 8;
/** The branches of a fork up to this wide start side by side. Those of a wider one start near their readers. */
const WIDEST_FORK = 4;
/** More interchangeable boxes than this are set in several rows. */
const LONGEST_ROW = 16;

export interface Ranking {
  rankCount: number;
  /** By box. A tall one runs through several ranks, so that others can pass it at their own pace. */
  first: Int32Array;
  last: Int32Array;
  /** By box: if it is one of many alike that were set in rows, the first box of its column; otherwise -1. */
  columnHead: Int32Array;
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
  const inputs = new Int32Array(boxCount + 2);
  const readers = new Int32Array(boxCount + 2);
  for (let pin = 0; pin < feeder.length; pin++) {
    if (feeder[pin] < 0 || backward[pin]) continue;
    inputs[node(pin)]++;
    readers[feeder[pin]]++;
  }
  for (let net = 0; net < crowded.length; net++) {
    const source = node(netStart[net]);
    const targets = netStart[net + 1] - netStart[net] - 1;
    // Each branch of a narrow fork is pulled up a little harder than its own result pulls it down.
    const pull = targets > 1 && targets <= WIDEST_FORK ? NET_WEIGHT + 1 : Math.ceil(NET_WEIGHT / targets);
    for (let pin = netStart[net] + 1; pin < netStart[net + 1]; pin++) {
      if (backward[pin]) continue;
      const bonus = readers[source] === 1 && inputs[node(pin)] === 1 ? CHAIN_BONUS : 0;
      system.add(source, node(pin), spanOf(source) + crowded[net], pull + bonus);
    }
  }
  for (let box = 0; box < boxCount; box++) {
    if (inputs[box] === 0) system.add(top, box, 1, 0);
    if (readers[box] === 0) system.add(box, bottom, span[box], 0);
  }
  system.add(top, bottom, 1, 1);
  const columnHead = wrapLongRows(problem, span, backward, system);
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
  return { rankCount, first, last, columnHead, backward, crowded, span: levelOf(bottom) };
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

/** Finds boxes with the same feeders and the same readers, and holds each of their rows below the one before. */
function wrapLongRows(
  problem: Problem,
  span: number[],
  backward: Uint8Array,
  system: Constraints,
): Int32Array {
  const { netStart, pinBox } = problem;
  const columnHead = new Int32Array(span.length).fill(-1);
  if (span.length <= LONGEST_ROW) return columnHead;
  const inputs: string[] = new Array(span.length).fill("");
  const readers: string[] = new Array(span.length).fill("");
  for (let net = 0; net + 1 < netStart.length; net++) {
    const source = pinBox[netStart[net]];
    for (let pin = netStart[net] + 1; pin < netStart[net + 1]; pin++) {
      if (backward[pin]) continue;
      if (pinBox[pin] >= 0) inputs[pinBox[pin]] += `${source},`;
      if (source >= 0) readers[source] += `${pinBox[pin]},`;
    }
  }
  const alike = new Map<string, number[]>();
  for (let box = 0; box < span.length; box++) {
    const key = `${inputs[box]};${readers[box]}`;
    if (!alike.get(key)?.push(box)) alike.set(key, [box]);
  }
  for (const boxes of alike.values()) {
    if (boxes.length <= LONGEST_ROW) continue;
    const rowLength = Math.ceil(Math.sqrt(boxes.length));
    let rowStart = -1;
    for (let i = 0; i < boxes.length; i += rowLength) {
      const rowEnd = system.nodeCount++;
      for (const [column, box] of boxes.slice(i, i + rowLength).entries()) {
        columnHead[box] = boxes[column];
        if (rowStart >= 0) system.add(rowStart, box, 0, 1);
        system.add(box, rowEnd, span[box], 1);
      }
      rowStart = rowEnd;
    }
  }
  return columnHead;
}
