/** Replaces the long edges of very busy boxes with small stand-ins beside their neighbours. */

import { chipContent } from "./content";
import type { Scene, SceneBox, SceneNet } from "./types";

/** A box is busy when this many neighbours on one side lie beyond its nearest ones. */
export const BUSY = 12;

/** Each box's longest distance from a source. Boxes on or after a cycle keep what they had reached. */
function depths({ boxes, nets }: Scene): Int32Array {
  const depth = new Int32Array(boxes.length);
  const waiting = new Int32Array(boxes.length);
  const next: number[][] = boxes.map(() => []);
  for (const { source, targets } of nets) {
    for (const target of targets) {
      next[source].push(target);
      waiting[target]++;
    }
  }
  const ready = [...boxes.keys()].filter((box) => !waiting[box]);
  for (const box of ready) {
    for (const target of next[box]) {
      depth[target] = Math.max(depth[target], depth[box] + 1);
      if (!--waiting[target]) ready.push(target);
    }
  }
  return depth;
}

/** The members of a repeat count as one neighbour: a trunk along them is the clearest picture. */
function outermostRepeats(boxes: SceneBox[]): Int32Array {
  const repeat = new Int32Array(boxes.length).fill(-1);
  boxes.forEach(({ parent }, index) => {
    if (parent >= 0) repeat[index] = repeat[parent] < 0 && boxes[parent].stepper ? parent : repeat[parent];
  });
  return repeat;
}

/** For each busy box, the neighbours that get a proxy of it. */
function farNeighbours(scene: Scene, side: "consumers" | "producers"): Map<number, Set<number>> {
  const neighbours: number[][] = scene.boxes.map(() => []);
  for (const { source, targets } of scene.nets) {
    for (const target of targets) {
      if (side === "consumers") neighbours[source].push(target);
      else neighbours[target].push(source);
    }
  }
  const far = new Map<number, Set<number>>();
  if (neighbours.every((list) => list.length <= BUSY)) return far;
  const depth = depths(scene);
  const repeat = outermostRepeats(scene.boxes);
  neighbours.forEach((list, box) => {
    if (list.length <= BUSY) return;
    const distance = (other: number): number => Math.abs(depth[other] - depth[box]);
    const nearest = list.reduce((least, other) => Math.min(least, distance(other)), Infinity);
    const beyond = list.filter((other) => distance(other) > nearest);
    const distinct = new Set(beyond.map((other) => (repeat[other] < 0 ? other : repeat[other])));
    if (distinct.size >= BUSY) far.set(box, new Set(beyond));
  });
  return far;
}

export function addProxies(scene: Scene): Scene {
  const farConsumers = farNeighbours(scene, "consumers");
  const farProducers = farNeighbours(scene, "producers");
  if (!farConsumers.size && !farProducers.size) return scene;

  const boxes = [...scene.boxes];
  const made = new Map<string, number>();
  function proxy(of: number, beside: number, side: string): number {
    const [real, { parent, depth, id: neighbour }] = [boxes[of], boxes[beside]];
    const id = `${real.id} ${side} ${neighbour}`;
    if (!made.has(id)) {
      const content = chipContent(real.look === "op" ? `${real.title} ${real.note}`.trim() : real.title);
      made.set(id, boxes.length);
      boxes.push({ id, look: "proxy", parent, depth, box: null, standsFor: [real.id], ...content });
    }
    return made.get(id) ?? -1;
  }

  const nets: SceneNet[] = [];
  for (const net of scene.nets) {
    const targets: number[] = [];
    for (const target of net.targets) {
      if (farConsumers.get(net.source)?.has(target)) {
        nets.push({ ...net, source: proxy(net.source, target, "to"), targets: [target], label: "", room: 0 });
      } else {
        targets.push(farProducers.get(target)?.has(net.source) ? proxy(target, net.source, "from") : target);
      }
    }
    if (targets.length) nets.push({ ...net, targets });
  }
  return { boxes, nets };
}
