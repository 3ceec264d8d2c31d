/** Checks a finished picture against the layout's guarantees, knowing nothing of how it was made. */

import type { Layout, LayoutInput, Rect, Segment } from "../types";
import { sample } from "./crossings";

const EPSILON = 1e-6;
const ARROWHEAD = 6;

/** The rectangles round consecutive samples, so that a long straight run cannot jump over a box. */
function stretches(segment: Segment): Rect[] {
  const samples = sample(segment);
  return samples.slice(1).map(([x, y], i) => {
    const [fromX, fromY] = samples[i];
    return {
      x: Math.min(x, fromX),
      y: Math.min(y, fromY),
      width: Math.abs(x - fromX),
      height: Math.abs(y - fromY),
    };
  });
}

function overlap(a: Rect, b: Rect): boolean {
  return (
    a.x + EPSILON < b.x + b.width &&
    b.x + EPSILON < a.x + a.width &&
    a.y + EPSILON < b.y + b.height &&
    b.y + EPSILON < a.y + a.height
  );
}

function holds(outer: Rect, inner: Rect): boolean {
  return (
    inner.x + EPSILON >= outer.x &&
    inner.y + EPSILON >= outer.y &&
    inner.x + inner.width <= outer.x + outer.width + EPSILON &&
    inner.y + inner.height <= outer.y + outer.height + EPSILON
  );
}

function onBorder(rect: Rect, x: number, y: number): boolean {
  const point = { x, y, width: 0, height: 0 };
  return holds(rect, point) && !overlap(rect, point);
}

function withAncestors({ boxes }: LayoutInput, ends: number[]): Set<number> {
  const found = new Set<number>();
  for (const end of ends) for (let box = end; box >= 0; box = boxes[box].parent) found.add(box);
  return found;
}

/** What nothing may cover: a closed box, or the head and tail of an open one's title. */
function solids({ boxes }: LayoutInput, { rects }: Layout, box: number): Rect[] {
  const { width, height, tailWidth = 0 } = boxes[box];
  const { x, y, tailShift } = rects[box];
  if (!tailShift) return [{ x, y, width, height }];
  return [
    { x, y, width: width - tailWidth, height },
    { x: x + width - tailWidth + tailShift, y, width: tailWidth, height },
  ];
}

function* boxFaults(input: LayoutInput, picture: Layout): Generator<string> {
  const { rects, width, height } = picture;
  for (const [box, { parent, open }] of input.boxes.entries()) {
    const fits = (own: Rect) => holds(rects[box], own) && (open || holds(own, rects[box]));
    if (!solids(input, picture, box).every(fits)) yield `box ${box} has the wrong size`;
    if (!holds(rects[parent] ?? { x: 0, y: 0, width, height }, rects[box]))
      yield `box ${box} leaves its scope`;
    if (parent >= 0 && rects[box].y < rects[parent].y + input.boxes[parent].height) {
      yield `box ${box} is not below the title`;
    }
    for (let other = 0; other < box; other++) {
      if (input.boxes[other].parent === parent && overlap(rects[box], rects[other])) {
        yield `boxes ${other} and ${box} overlap`;
      }
    }
  }
}

function* netFaults(input: LayoutInput, picture: Layout): Generator<string> {
  const { rects, segments, labels, width, height } = picture;
  const reached = input.nets.map((): number[] => []);
  const continued = new Set(segments.map(({ parent }) => parent));
  const arrivals = new Set<string>();
  for (const [index, segment] of segments.entries()) {
    const { net, parent, target, points } = segment;
    const { source, targets } = input.nets[net];
    if (points.length < 8 || points.length % 6 !== 2 || !points.every(Number.isFinite))
      yield `net ${net} is malformed`;
    if (parent < 0) {
      if (!onBorder(rects[source], points[0], points[1])) yield `net ${net} does not start at its source`;
    } else {
      const [x, y] = segments[parent].points.slice(-2);
      const joined = Math.hypot(x - points[0], y - points[1]) < EPSILON;
      if (parent >= index || segments[parent].net !== net || !joined) yield `net ${net} is broken`;
    }
    if (target >= 0) {
      reached[net].push(target);
      const [fromX, fromY, , , , , x, y] = points.slice(-8);
      const [along, across] = input.direction === "down" ? [y - fromY, x - fromX] : [x - fromX, y - fromY];
      if (!onBorder(rects[target], x, y)) yield `net ${net} misses box ${target}`;
      // In a U, nets also arrive from below, and skips from the side, where they share an arrowhead.
      const isSkip = along === 0 && across >= ARROWHEAD;
      if (!isSkip && (Math.abs(along) < ARROWHEAD || across !== 0))
        yield `net ${net} has no room for an arrowhead`;
      if (!isSkip && arrivals.has(`${target} ${x} ${y}`)) yield `two nets meet box ${target} at one point`;
      arrivals.add(`${target} ${x} ${y}`);
    } else if (!continued.has(index)) {
      yield `net ${net} ends nowhere`;
    }
    const path = stretches(segment);
    const related = withAncestors(input, [source, ...targets]);
    if (!path.every((stretch) => holds({ x: 0, y: 0, width, height }, stretch)))
      yield `net ${net} leaves the picture`;
    for (const box of rects.keys()) {
      for (const obstacle of related.has(box) ? solids(input, picture, box) : [rects[box]]) {
        if (path.some((stretch) => overlap(stretch, obstacle))) yield `net ${net} crosses box ${box}`;
      }
    }
    for (const label of labels) {
      if (path.some((stretch) => overlap(stretch, label)))
        yield `net ${net} crosses the label of ${label.net}`;
    }
  }
  for (const [net, { targets }] of input.nets.entries()) {
    if (`${reached[net].toSorted()}` !== `${targets.toSorted()}`) yield `net ${net} reaches the wrong boxes`;
  }
}

function* labelFaults(input: LayoutInput, picture: Layout): Generator<string> {
  const { rects, labels, width, height } = picture;
  for (const [net, { labelWidth, targets }] of input.nets.entries()) {
    const count = labels.filter((label) => label.net === net).length;
    if (count !== (labelWidth > 0 && targets.length > 0 ? 1 : 0)) yield `net ${net} has ${count} labels`;
  }
  for (const [index, label] of labels.entries()) {
    const around = withAncestors(input, [input.nets[label.net].source]);
    if (!holds({ x: 0, y: 0, width, height }, label)) yield `label ${label.net} leaves the picture`;
    for (const box of rects.keys()) {
      const inside = around.has(box) && holds(rects[box], label);
      const obstacles = inside ? solids(input, picture, box) : [rects[box]];
      if (obstacles.some((obstacle) => overlap(label, obstacle)))
        yield `label ${label.net} covers box ${box}`;
    }
    if (labels.slice(0, index).some((other) => overlap(label, other)))
      yield `label ${label.net} covers another`;
  }
}

export function faults(input: LayoutInput, picture: Layout): string[] {
  return [...boxFaults(input, picture), ...netFaults(input, picture), ...labelFaults(input, picture)];
}
