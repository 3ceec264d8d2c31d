/** Network simplex (Gansner et al., 1993), which chooses both the ranks and the positions within them. */

import { type Buckets, bucket, findRoot, identity } from "./buckets";

/** Nodes and edges visited while pivoting. Past it the answer is valid and good, but not the best. */
const PIVOT_BUDGET = 200_000;

/** An acyclic system of `value[head] - value[tail] >= length`, each costing `weight` per unit. */
export class Constraints {
  readonly tail: number[] = [];
  readonly head: number[] = [];
  readonly length: number[] = [];
  readonly weight: number[] = [];

  constructor(public nodeCount: number) {}

  add(tail: number, head: number, length: number, weight: number): void {
    this.tail.push(tail);
    this.head.push(head);
    this.length.push(length);
    this.weight.push(weight);
  }

  /** Costs `weight` for each unit by which `value[b] - value[a]` differs from `distance`. */
  attract(a: number, b: number, distance: number, weight: number): void {
    const below = this.nodeCount++;
    this.add(below, a, 0, weight);
    this.add(below, b, distance, weight);
  }

  /** Whole values that meet every constraint at a low total cost. */
  solve(): Int32Array {
    const simplex = new Simplex(this);
    simplex.startFeasible();
    simplex.growTightForest();
    let pivots = Math.floor(PIVOT_BUDGET / (this.nodeCount + this.tail.length + 1));
    while (pivots > 0 && simplex.pivot()) pivots--;
    return simplex.value;
  }
}

class Simplex {
  readonly value: Int32Array;
  private readonly outgoing: Buckets;
  private readonly incoming: Buckets;
  /** By node: what is saved when its value rises by one. */
  private readonly gain: Int32Array;
  /** The edges of a spanning forest, all without slack. */
  private readonly tree: number[] = [];
  private readonly scratch: Int32Array[] = [];

  constructor(private readonly system: Constraints) {
    const { nodeCount, tail, head, weight } = system;
    this.value = new Int32Array(nodeCount);
    this.outgoing = bucket(tail, nodeCount);
    this.incoming = bucket(head, nodeCount);
    this.gain = new Int32Array(nodeCount);
    for (let edge = 0; edge < tail.length; edge++) {
      this.gain[tail[edge]] += weight[edge];
      this.gain[head[edge]] -= weight[edge];
    }
  }

  private slack(edge: number): number {
    const { head, tail, length } = this.system;
    return this.value[head[edge]] - this.value[tail[edge]] - length[edge];
  }

  /** Longest paths, after which nodes that gain by it move up to their successors. */
  startFeasible(): void {
    const { nodeCount, head, length } = this.system;
    const { value, gain } = this;
    const { start, list } = this.outgoing;
    const waiting = new Int32Array(nodeCount);
    const sorted: number[] = [];
    for (let node = 0; node < nodeCount; node++) {
      waiting[node] = this.incoming.start[node + 1] - this.incoming.start[node];
      if (waiting[node] === 0) sorted.push(node);
    }
    for (let i = 0; i < sorted.length; i++) {
      const node = sorted[i];
      for (let at = start[node]; at < start[node + 1]; at++) {
        const next = head[list[at]];
        value[next] = Math.max(value[next], value[node] + length[list[at]]);
        if (--waiting[next] === 0) sorted.push(next);
      }
    }
    for (let i = nodeCount - 1; i >= 0; i--) {
      const node = sorted[i];
      if (gain[node] <= 0) continue;
      let room = this.slack(list[start[node]]);
      for (let at = start[node] + 1; at < start[node + 1]; at++) room = Math.min(room, this.slack(list[at]));
      value[node] += room;
    }
  }

  /** Moves each group of nodes the way that lowers the cost, until it touches another, and joins the two. */
  growTightForest(): void {
    const { nodeCount, tail, head } = this.system;
    const { value, gain, tree } = this;
    const forest = identity(nodeCount);
    const ring = identity(nodeCount);
    const joinedIn = new Int32Array(nodeCount);
    const nearest = (root: number, { start, list }: Buckets, far: number[]): number => {
      let best = -1;
      let least = Infinity;
      let node = root;
      do {
        for (let at = start[node]; at < start[node + 1]; at++) {
          const slack = this.slack(list[at]);
          if (slack < least && findRoot(forest, far[list[at]]) !== root) {
            best = list[at];
            least = slack;
          }
        }
        node = ring[node];
      } while (node !== root && least > 0);
      return best;
    };
    const groupGain = gain.slice();
    for (let round = 1, before = -1; before < tree.length && tree.length < nodeCount - 1; round++) {
      before = tree.length;
      for (let root = 0; root < nodeCount; root++) {
        if (forest[root] !== root || joinedIn[root] === round) continue;
        const ahead = groupGain[root] >= 0 ? nearest(root, this.outgoing, head) : -1;
        const behind = groupGain[root] <= 0 ? nearest(root, this.incoming, tail) : -1;
        if (ahead < 0 && behind < 0) continue;
        const rises = behind < 0 || (ahead >= 0 && this.slack(ahead) < this.slack(behind));
        const shift = rises ? this.slack(ahead) : -this.slack(behind);
        if (shift !== 0) {
          value[root] += shift;
          for (let node = ring[root]; node !== root; node = ring[node]) value[node] += shift;
        }
        const other = findRoot(forest, rises ? head[ahead] : tail[behind]);
        forest[root] = other;
        groupGain[other] += groupGain[root];
        joinedIn[other] = round;
        const next = ring[root];
        ring[root] = ring[other];
        ring[other] = next;
        tree.push(rises ? ahead : behind);
      }
    }
  }

  /** Stretches the tree edge that saves most. False if none saves anything. */
  pivot(): boolean {
    const { nodeCount, tail, head } = this.system;
    const { tree, value, scratch } = this;
    while (scratch.length < 5) scratch.push(new Int32Array(nodeCount));
    const [degree, stems, subtreeGain, peeled, moves] = scratch;
    degree.fill(0);
    stems.fill(0);
    subtreeGain.set(this.gain);
    for (let i = 0; i < tree.length; i++) {
      degree[tail[tree[i]]]++;
      degree[head[tree[i]]]++;
      stems[tail[tree[i]]] ^= i;
      stems[head[tree[i]]] ^= i;
    }
    // Peeling leaves visits children before parents. The XOR of a leaf's edges is its last edge.
    let peeledCount = 0;
    let saving = 0;
    let cutAt = -1;
    for (let first = 0; first < nodeCount; first++) {
      for (let node = first; degree[node] === 1; ) {
        const edge = tree[stems[node]];
        const parent = tail[edge] + head[edge] - node;
        const saved = node === head[edge] ? subtreeGain[node] : -subtreeGain[node];
        if (saved > saving) {
          saving = saved;
          cutAt = peeledCount;
        }
        peeled[peeledCount++] = node;
        degree[node] = 0;
        degree[parent]--;
        stems[parent] ^= stems[node];
        subtreeGain[parent] += subtreeGain[node];
        node = parent;
      }
    }
    if (cutAt < 0) return false;

    const top = peeled[cutAt];
    moves.fill(0);
    moves[top] = 1;
    for (let i = cutAt - 1; i >= 0; i--) {
      const edge = tree[stems[peeled[i]]];
      moves[peeled[i]] = moves[tail[edge] + head[edge] - peeled[i]];
    }
    const direction = top === head[tree[stems[top]]] ? 1 : -1;
    let least = Infinity;
    for (let edge = 0; edge < tail.length && least > 0; edge++) {
      if (moves[tail[edge]] - moves[head[edge]] === direction && this.slack(edge) < least) {
        least = this.slack(edge);
        tree[stems[top]] = edge;
      }
    }
    if (least > 0) for (let i = 0; i <= cutAt; i++) value[peeled[i]] += moves[peeled[i]] * direction * least;
    return true;
  }
}
