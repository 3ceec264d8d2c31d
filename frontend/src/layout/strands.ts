/** Cuts nets at scope borders, and scopes into pieces that can be laid out alone. */

import { findRoot, identity } from "./buckets";
import { BOTTOM, TOP } from "./problem";
import type { LayoutBox, LayoutInput, LayoutNet } from "./types";

/** The part of a net that lies directly in one scope. */
export interface Strand {
  net: number;
  /** A box, or the number of boxes for the top level. */
  scope: number;
  /** Boxes, TOP or BOTTOM; the source first. A lone port is an end on the scope's own border. */
  ends: number[];
  /** By end: the strand on the other side of the border, if the end is on one. */
  beyond: (Strand | undefined)[];
  /** The scope itself is a target, reached at this strand's port. */
  endsAtPort: boolean;
  labelled: boolean;
  /** Its number, and that of its port's pin, in its piece's problem. */
  index: number;
  portPin: number;
}

/** Boxes that are connected. Everything that touches its scope's border is one piece. */
export interface Piece {
  boxes: number[];
  strands: Strand[];
  ported: boolean;
}

export interface Cut {
  /** By scope; the top level comes last. Empty for a closed box. */
  pieces: (Piece[] | undefined)[];
  /** The strands at which nets begin, in the order of the nets. */
  roots: Strand[];
}

export function cut({ boxes, nets }: LayoutInput): Cut {
  const cutter = new NetCutter(boxes);
  for (let net = 0; net < nets.length; net++) cutter.add(net, nets[net]);
  return { pieces: findPieces(cutter.parent, cutter.strands), roots: cutter.roots };
}

function attach(strand: Strand, end: number, beyond?: Strand): void {
  strand.ends.push(end);
  strand.beyond.push(beyond);
}

class NetCutter {
  readonly strands: Strand[] = [];
  readonly roots: Strand[] = [];
  readonly parent: Int32Array;
  private readonly depth: Int32Array;
  /** By scope: the latest strand to which targets can be added. */
  private readonly latest: (Strand | undefined)[];

  constructor(private readonly boxes: LayoutBox[]) {
    this.parent = new Int32Array(boxes.length);
    this.depth = new Int32Array(boxes.length + 1);
    this.latest = new Array(boxes.length + 1).fill(undefined);
    for (let box = 0; box < boxes.length; box++) {
      const { parent } = boxes[box];
      if (parent !== -1 && !(parent < box && boxes[parent]?.open)) {
        throw new RangeError(`The parent of box ${box} is not an earlier, open box.`);
      }
      this.parent[box] = parent < 0 ? boxes.length : parent;
      this.depth[box] = this.depth[this.parent[box]] + 1;
    }
  }

  add(net: number, { source, targets, labelWidth }: LayoutNet): void {
    const { boxes, parent, depth, latest } = this;
    if (!boxes[source] || targets.some((target) => !boxes[target])) {
      throw new RangeError(`Net ${net} ends at a box that does not exist.`);
    }
    const firstRoot = this.roots.length;
    const startsInside = boxes[source].open && !targets.includes(source);
    let outermost: Strand | undefined;
    for (const target of targets) {
      // Climb from the target, entering each scope from above, until the net is met.
      let box = target;
      let inner: Strand | undefined;
      for (let scope = boxes[target].open ? target : parent[target]; ; scope = parent[scope]) {
        if (scope !== source && depth[scope] < depth[source]) {
          outermost ??= this.begin(net, source);
          while (latest[scope]?.net !== net && depth[outermost.scope] >= depth[scope]) {
            outermost = this.leave(outermost);
          }
        }
        const met = latest[scope]?.net === net;
        const strand = met ? (latest[scope] as Strand) : this.create(net, scope, TOP);
        latest[scope] = strand;
        if (scope !== target) {
          attach(strand, box, inner);
          if (inner) inner.beyond[0] = strand;
        } else {
          strand.endsAtPort = true;
          if (strand === outermost) outermost = this.leave(strand);
        }
        if (met) break;
        if (scope === source && startsInside) {
          this.roots.push(strand);
          break;
        }
        box = scope;
        inner = strand;
      }
    }
    if (labelWidth > 0 && targets.length > 0) this.roots[firstRoot].labelled = true;
  }

  private create(net: number, scope: number, source: number, beyond?: Strand): Strand {
    const strand: Strand = {
      net,
      scope,
      ends: [source],
      beyond: [beyond],
      endsAtPort: false,
      labelled: false,
      index: -1,
      portPin: -1,
    };
    this.strands.push(strand);
    return strand;
  }

  private begin(net: number, source: number): Strand {
    const port = this.boxes[source].open ? this.create(net, source, BOTTOM) : undefined;
    const strand = this.create(net, this.parent[source], source, port);
    this.latest[strand.scope] = strand;
    this.roots.push(strand);
    return strand;
  }

  private leave(inner: Strand): Strand {
    const outer = this.create(inner.net, this.parent[inner.scope], inner.scope, inner);
    attach(inner, BOTTOM, outer);
    this.latest[outer.scope] = outer;
    return outer;
  }
}

function findPieces(parent: Int32Array, strands: Strand[]): Cut["pieces"] {
  const boxCount = parent.length;
  // After the boxes, one member per scope stands for its border.
  const forest = identity(2 * boxCount + 1);
  const rootOf = (end: number, scope: number) => findRoot(forest, end < 0 ? boxCount + scope : end);
  // A strand that leaves an open box only to have it as its target leads nowhere.
  const drawn = strands.filter(({ ends }) => ends.length > 1 || ends[0] < 0);
  for (const { ends, scope } of drawn) {
    const root = rootOf(ends[0], scope);
    for (let i = 1; i < ends.length; i++) forest[rootOf(ends[i], scope)] = root;
  }

  const pieces: Cut["pieces"] = new Array(boxCount + 1).fill(undefined);
  const byRoot: (Piece | undefined)[] = new Array(forest.length).fill(undefined);
  const pieceOf = (end: number, scope: number): Piece => {
    const root = rootOf(end, scope);
    if (!byRoot[root]) {
      byRoot[root] = { boxes: [], strands: [], ported: root === rootOf(TOP, scope) };
      pieces[scope] ??= [];
      pieces[scope].push(byRoot[root]);
    }
    return byRoot[root];
  };
  for (let box = 0; box < boxCount; box++) pieceOf(box, parent[box]).boxes.push(box);
  for (const strand of drawn) {
    strand.index = pieceOf(strand.ends[0], strand.scope).strands.push(strand) - 1;
  }
  return pieces;
}
