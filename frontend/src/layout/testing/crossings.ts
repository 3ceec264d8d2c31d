/** Counts crossings from coordinates alone, so that any engine's picture is judged in the same way. */

import type { Layout, Segment } from "../types";

export type Point = [number, number];

/** One edge, all the way from its net's source to one target. */
export interface Line {
  net: number;
  points: Point[];
}

export function sample({ points }: Segment, steps = 12): Point[] {
  const samples: Point[] = [[points[0], points[1]]];
  for (let at = 0; at + 2 < points.length; at += 6) {
    const straight = [0, 1].some((axis) =>
      [2, 4, 6].every((i) => points[at + i + axis] === points[at + axis]),
    );
    for (let step = straight ? steps : 1; step <= steps; step++) {
      const t = step / steps;
      const weights = [(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t * t * (1 - t), t ** 3];
      const mix = (axis: number) =>
        weights.reduce((sum, weight, i) => sum + weight * points[at + 2 * i + axis], 0);
      samples.push([mix(0), mix(1)]);
    }
  }
  return samples;
}

export function linesOf({ segments }: Layout): Line[] {
  const samples = segments.map((segment) => sample(segment, 7));
  return segments.flatMap(({ net, target }, last) => {
    if (target < 0) return [];
    const route: Point[][] = [];
    for (let at = last; at >= 0; at = segments[at].parent) route.push(samples[at]);
    return { net, points: route.reverse().flat() };
  });
}

interface Stretch {
  net: number;
  from: Point;
  to: Point;
  /** How many of the net's edges run along it. */
  edges: number;
}

const side = ({ from, to }: Stretch, [x, y]: Point): number =>
  (to[0] - from[0]) * (y - from[1]) - (to[1] - from[1]) * (x - from[0]);

/**
 * Between different nets. `drawn` counts the places where lines cross, so a trunk counts once.
 * `pairs` counts every edge that runs through such a place, as if no trunk were shared.
 */
export function countCrossings(lines: Line[]): { drawn: number; pairs: number } {
  const shared = new Map<string, Stretch>();
  for (const { net, points } of lines) {
    // Each net is nudged its own way, so that no line meets another exactly at a bend.
    const nudged = points.map(([x, y]): Point => [x + 1e-4 * Math.sin(net), y + 1e-4 * Math.cos(net)]);
    for (let at = 1; at < points.length; at++) {
      const [from, to] = [nudged[at - 1], nudged[at]].sort((a, b) => a[1] - b[1]);
      const key = `${net} ${points[at - 1]} ${points[at]}`;
      const stretch = shared.get(key) ?? { net, from, to, edges: 0 };
      stretch.edges++;
      shared.set(key, stretch);
    }
  }
  const stretches = [...shared.values()].sort((a, b) => a.from[1] - b.from[1]);
  const places = new Set<string>();
  let pairs = 0;
  stretches.forEach((a, first) => {
    for (let at = first + 1; at < stretches.length && stretches[at].from[1] <= a.to[1]; at++) {
      const b = stretches[at];
      const [before, after] = [side(b, a.from), side(b, a.to)];
      if (a.net === b.net || before * after >= 0 || side(a, b.from) * side(a, b.to) >= 0) continue;
      const place = a.from.map((start, axis) => start + ((a.to[axis] - start) * before) / (before - after));
      places.add(`${Math.min(a.net, b.net)} ${Math.max(a.net, b.net)} ${place.map((v) => v.toFixed(2))}`);
      pairs += a.edges * b.edges;
    }
  });
  return { drawn: places.size, pairs };
}
