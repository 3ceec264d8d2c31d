/** The three passes over the tree of scopes. Parents come before their children, so loops replace recursion. */

import { type Arrangement, arrange, grants, heading, portPlace } from "./arrange";
import { bend } from "./bend";
import type { LayoutCache } from "./cache";
import { type Fold, inColumns, possibleFolds } from "./columns";
import { draw } from "./draw";
import { type Frame, frame, type Part, titleInset } from "./frame";
import { type Problem, problemKey, type Sizes, sizesKey, TOP } from "./problem";
import { findU, setSkipsAside, type U } from "./skips";
import type { Cut, Piece, Strand } from "./strands";
import { LABEL_HEIGHT, type LayoutBox, type LayoutInput } from "./types";

export interface Arranged extends Piece {
  arrangement: Arrangement;
  /** By pin: the strand inside the open box that it lies on. */
  inner: (Strand | undefined)[];
  u?: U;
}

export interface Placed extends Part, Piece {
  /** A box after each fold. */
  folds: number[];
}

/** Chooses among the folds that are possible in one piece of a scope. */
export type Folding = (scope: number, boxes: number[], height: number, possible: () => Fold[]) => Fold[];

export interface Scope extends Frame {
  parts: Placed[];
  weight: number;
}

/** Children first: each piece finds the order that suits it, and tells its parent the order of its ports. */
export function arrangeScopes({ boxes }: LayoutInput, { pieces }: Cut, cache: LayoutCache): Arranged[][] {
  const arranged: Arranged[][] = new Array(boxes.length + 1);
  const numberInPiece = new Int32Array(boxes.length);
  const spanOf = new Int32Array(boxes.length + 1).fill(1);
  const ported: Arrangement[] = new Array(boxes.length + 1);
  for (const scope of childrenFirst(boxes)) {
    arranged[scope] = (pieces[scope] ?? []).map((piece) => {
      const problem: Problem = { span: [], netStart: [], labelled: [], pinBox: [], pinSlot: [] };
      const inner: Arranged["inner"] = [];
      const u = findU(piece, boxes);
      const skipping = u && new Set(u.skips.map(({ strand }) => strand));
      const netCount = u ? setSkipsAside(piece, u) : piece.strands.length;
      for (const box of piece.boxes) numberInPiece[box] = problem.span.push(u ? 1 : spanOf[box]) - 1;
      if (u) problem.inward = u.path.map((box) => numberInPiece[box]);
      for (const strand of piece.strands.slice(0, netCount)) {
        problem.netStart.push(inner.length);
        problem.labelled.push(strand.labelled ? 1 : 0);
        for (let i = 0; i < strand.ends.length - (skipping?.has(strand) ? 1 : 0); i++) {
          const end = strand.ends[i];
          if (end < 0) strand.portPin = inner.length;
          const inside = end < 0 ? undefined : strand.beyond[i];
          inner.push(inside);
          problem.pinBox.push(end < 0 ? end : numberInPiece[end]);
          problem.pinSlot.push(inside ? portPlace(ported[end], inside.portPin) : -1);
        }
      }
      problem.netStart.push(inner.length);
      const arrangement = cache.remember(problemKey(problem), (id) => arrange(id, problem));
      spanOf[scope] = Math.max(spanOf[scope], arrangement.layers.ranking.span);
      if (piece.ported) ported[scope] = arrangement;
      return { boxes: piece.boxes, strands: piece.strands, ported: piece.ported, arrangement, inner, u };
    });
  }
  return arranged;
}

/** Parents first: each open box takes its ports in the order in which its neighbours lie. */
export function agreeOnPorts({ boxes }: LayoutInput, arranged: Arranged[][], cache: LayoutCache): void {
  for (const scope of childrenFirst(boxes).reverse()) {
    for (const piece of arranged[scope]) {
      const { problem, layers, position } = piece.arrangement;
      const pinsOn = new Map<number, number[]>();
      piece.inner.forEach((strand, pin) => {
        if (strand && !pinsOn.get(problem.pinBox[pin])?.push(pin)) pinsOn.set(problem.pinBox[pin], [pin]);
      });
      // Going down the ranks, a box follows the ports of those above it, which are settled.
      const settled = new Float64Array(piece.inner.length);
      for (const [box, pins] of [...pinsOn].sort(([a], [b]) => layers.rank[a] - layers.rank[b])) {
        const child = arranged[piece.boxes[box]].find(({ ported }) => ported) as Arranged;
        const free = child.arrangement;
        const portOf = (pin: number) => (piece.inner[pin] as Strand).portPin;
        if (pins.some((pin) => problem.pinSlot[pin] > 0)) {
          const headings = pins.map((pin) => heading(layers, position, pin, (far) => settled[far]));
          const wish = new Int32Array(child.inner.length).fill(-1);
          for (const entering of [true, false]) {
            const side = [...pins.keys()].filter(
              (i) => (free.problem.pinBox[portOf(pins[i])] === TOP) === entering,
            );
            side.sort((a, b) => headings[a] - headings[b]);
            for (let at = 0, key = 0; at < side.length; at++) {
              if (at > 0 && headings[side[at]] > headings[side[at - 1]]) key++;
              wish[portOf(pins[side[at]])] = key;
            }
          }
          if (!grants(free, wish)) {
            const key = `ports ${free.id};${child.strands.map(({ portPin }) => wish[portPin])}`;
            child.arrangement = cache.remember(key, (id) => arrange(id, free.problem, wish, free));
          }
        }
        const places = child.arrangement.position.length;
        for (const pin of pins) settled[pin] = portPlace(child.arrangement, portOf(pin)) / places;
      }
    }
  }
}

/** Children first again, now with sizes. */
export function drawScopes(
  input: LayoutInput,
  arranged: Arranged[][],
  cache: LayoutCache,
  folding?: Folding,
  tight = false,
): Scope[] {
  const { boxes, direction } = input;
  const scopes: Scope[] = new Array(boxes.length + 1);
  for (const scope of childrenFirst(boxes)) {
    let weight = 0;
    const parts = arranged[scope].map((piece): Placed => {
      const { arrangement, strands, ported } = piece;
      const sizes = measure(input, piece, scopes, boxes[scope], tight);
      for (const held of sizes.weight) weight += held;
      const plain = cache.remember(`sizes ${arrangement.id};${sizesKey(sizes)}`, () =>
        draw(arrangement, sizes),
      );
      const possible = () => (piece.u ? [] : possibleFolds(arrangement, plain));
      const chosen = folding?.(scope, piece.boxes, plain.height, possible) ?? [];
      const folds = chosen.map(({ boxes }) => piece.boxes[boxes[0]]);
      let drawing = plain;
      if (piece.u) drawing = bend(arrangement, sizes, plain, piece.u, piece.boxes);
      else if (chosen.length) drawing = inColumns(arrangement, sizes, plain, chosen);
      const entries: number[] = [];
      for (const { ends, portPin } of strands) {
        if (ends[0] === TOP && ends.length > 1) entries.push(drawing.pinX[portPin]);
      }
      return { boxes: piece.boxes, strands, ported, drawing, entries, folds, x: 0, y: 0 };
    });
    scopes[scope] = { parts, weight, ...frame(parts, direction, boxes[scope]) };
  }
  return scopes;
}

function measure(
  { boxes, nets, direction }: LayoutInput,
  piece: Arranged,
  scopes: Scope[],
  title: LayoutBox | undefined,
  tight: boolean,
): Sizes {
  const down = direction === "down";
  const sizes: Sizes = {
    halfWidth: [],
    height: [],
    weight: [],
    pinOffset: [],
    labelWidth: [],
    labelHeight: [],
    labelSide: down ? 1 : -1,
    tight,
    inset: tight && down && title ? titleInset(title) : 0,
  };
  for (const box of piece.boxes) {
    const { width, height, open, weight = 1 } = boxes[box];
    sizes.weight.push(Math.max(1, open ? scopes[box].weight : Math.ceil(weight)));
    sizes.halfWidth.push(open ? scopes[box].halfWidth : Math.ceil((down ? width : height) / 2));
    sizes.height.push(open ? scopes[box].height : Math.ceil(down ? height : width));
  }
  for (const strand of piece.inner) {
    const part = strand && scopes[strand.scope].parts.find(({ ported }) => ported);
    sizes.pinOffset.push(
      part ? part.x + part.drawing.pinX[strand.portPin] - scopes[strand.scope].halfWidth : 0,
    );
  }
  for (const { net, labelled } of piece.strands) {
    const length = labelled ? Math.ceil(nets[net].labelWidth) : 0;
    sizes.labelWidth.push(down ? length : LABEL_HEIGHT);
    sizes.labelHeight.push(down ? LABEL_HEIGHT : length);
  }
  return sizes;
}

/** The open boxes from last to first, then the top level. */
export function childrenFirst(boxes: LayoutInput["boxes"]): number[] {
  const scopes: number[] = [];
  for (let box = boxes.length - 1; box >= 0; box--) if (boxes[box].open) scopes.push(box);
  scopes.push(boxes.length);
  return scopes;
}
