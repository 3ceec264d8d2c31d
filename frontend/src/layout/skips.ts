/** Finds a U in a piece's wiring: a main path with skips that lie one inside the other. */

import type { Piece, Strand } from "./strands";
import type { LayoutBox } from "./types";

const MOST_BOXES = 120;
/** A net with more readers is shared by many steps, as a time embedding is, and is no skip. */
const MOST_READERS = 3;
/** Operators nest their skips too, as in a gate inside a residual block, so levels must be blocks. */
const LEAST_BLOCK = 2;

export interface Skip {
  strand: Strand;
  source: number;
  target: number;
}

export interface U {
  /** The pairs that face each other, the outermost first. */
  levels: Skip[];
  /** All that cross from arm to arm. Each ends at a level's target. */
  skips: Skip[];
  /** The main path from the first skip to the last. */
  path: number[];
}

/** The heaviest path, and by box those that feed it. Null if there is a cycle. */
function mainPath({ boxes, strands }: Piece, weightOf: (box: number) => number) {
  const feeders = new Map(boxes.map((box) => [box, [] as number[]]));
  const readers = new Map(boxes.map((box) => [box, [] as number[]]));
  for (const { ends } of strands) {
    for (const target of ends[0] < 0 ? [] : ends.slice(1).filter((end) => end >= 0)) {
      feeders.get(target)?.push(ends[0]);
      readers.get(ends[0])?.push(target);
    }
  }
  const waiting = new Map(boxes.map((box) => [box, feeders.get(box)?.length ?? 0]));
  const ready = boxes.filter((box) => !waiting.get(box));
  const total = new Map<number, number>();
  const heaviest = (among: number[] = []): number =>
    among.reduce((best, box) => ((total.get(box) ?? 0) > (total.get(best) ?? 0) ? box : best), -1);
  for (const box of ready) {
    total.set(box, weightOf(box) + (total.get(heaviest(feeders.get(box))) ?? 0));
    for (const reader of readers.get(box) ?? []) {
      waiting.set(reader, (waiting.get(reader) ?? 0) - 1);
      if (!waiting.get(reader)) ready.push(reader);
    }
  }
  if (ready.length < boxes.length) return null;
  const path: number[] = [];
  for (let box = heaviest(boxes); box >= 0; box = heaviest(feeders.get(box))) path.push(box);
  return { path: path.reverse(), feeders };
}

/** The longest run of skips that each lie inside the last. Of equals, the one that leaves the path latest. */
function deepestNest(skips: Skip[], step: (box: number) => number): Skip[] {
  const lateness = (nest: Skip[]): number => nest.reduce((sum, { source }) => sum + step(source), 0);
  const better = (a: Skip[], b: Skip[]): Skip[] =>
    (b.length - a.length || lateness(b) - lateness(a)) > 0 ? b : a;
  const nests: Skip[][] = [];
  for (const skip of skips.toSorted((a, b) => step(b.source) - step(a.source))) {
    const inside = nests.filter(
      ([{ source, target }]) => step(source) > step(skip.source) && step(target) < step(skip.target),
    );
    nests.push([skip, ...inside.reduce(better, [])]);
  }
  return nests.reduce(better, []);
}

export function findU(piece: Piece, boxes: LayoutBox[]): U | undefined {
  const weightOf = (box: number): number => Math.max(1, boxes[box].weight ?? 1);
  const isBlock = (box: number): boolean => weightOf(box) >= LEAST_BLOCK;
  if (piece.boxes.length < 5 || piece.boxes.length > MOST_BOXES) return undefined;
  const main = piece.boxes.filter(isBlock).length > 1 && mainPath(piece, weightOf);
  if (!main) return undefined;
  const steps = new Map(main.path.map((box, at) => [box, at]));
  const step = (box: number): number => steps.get(box) ?? Number.NaN;
  const all = piece.strands.flatMap((strand): Skip[] => {
    const [source, ...targets] = strand.ends;
    const far = targets.filter((target) => step(target) > step(source) + 1);
    const isSkip = far.length === 1 && targets.length <= MOST_READERS;
    return isSkip && !boxes[source].open && !boxes[far[0]].open ? [{ strand, source, target: far[0] }] : [];
  });
  const levels = deepestNest(all, step);
  if (levels.filter(({ source }) => isBlock(source)).length < 2) return undefined;

  const [outer, inner] = [levels[0], levels[levels.length - 1]];
  const sum = (path: number[]): number => path.reduce((total, box) => total + weightOf(box), 0);
  if (2 * sum(main.path.slice(step(outer.source), step(outer.target) + 1)) < sum(piece.boxes))
    return undefined;
  // An open scope cannot flow upwards, so each must come before the turn.
  const early = new Set([main.path[step(inner.target) - 1]]);
  for (const box of early) for (const feeder of main.feeders.get(box) ?? []) early.add(feeder);
  if (piece.boxes.some((box) => boxes[box].open && !early.has(box))) return undefined;

  const targets = new Set(levels.map(({ target }) => target));
  const skips = all.filter(({ source, target }) => targets.has(target) && step(source) <= step(inner.source));
  const first = Math.min(...skips.map(({ source }) => step(source)));
  const path = main.path.slice(first, step(outer.target) + 1);
  // Where as many other nets join the path, they would cross more in a U than they do in a column.
  const others = piece.strands.filter(
    (strand) =>
      !skips.some((skip) => skip.strand === strand) &&
      strand.ends.some(
        (end, at) => at > 0 && path.indexOf(end) > 0 && step(end) !== step(strand.ends[0]) + 1,
      ),
  );
  if (others.length > levels.length) return undefined;
  // A light stem may lose the main path to a heavier side input, and still have a skip.
  const stem = piece.strands.find(({ ends: [source, ...readers] }) => {
    const isAside = source >= 0 && !steps.has(source) && !boxes[source].open && readers.length === 2;
    return isAside && readers.includes(path[0]) && readers.includes(outer.target);
  });
  if (!stem) return { levels, skips, path };
  const [source] = stem.ends;
  return {
    levels,
    skips: [...skips, { strand: stem, source, target: outer.target }],
    path: [source, ...path],
  };
}

/**
 * Leaves the skips out of what is arranged: each becomes the last end of its strand, and a strand
 * that has no other target goes to the end of the piece. Returns how many strands still have one.
 */
export function setSkipsAside(piece: Piece, { skips }: U): number {
  for (const { strand, target } of skips) {
    const at = strand.ends.indexOf(target);
    strand.ends.push(...strand.ends.splice(at, 1));
    strand.beyond.push(...strand.beyond.splice(at, 1));
  }
  const bare = new Set(skips.map(({ strand }) => strand).filter(({ ends }) => ends.length === 2));
  piece.strands = [...piece.strands.filter((strand) => !bare.has(strand)), ...bare];
  piece.strands.forEach((strand, index) => {
    strand.index = index;
  });
  return piece.strands.length - bare.size;
}
