/** Which boxes and edges stand out, for a selection, a search or a trace. */

import type { Picture } from "./picture";

export type Accent = "selected" | "incoming" | "outgoing";

export interface Accents {
  boxes: Map<number, Accent>;
  segments: Map<number, Accent>;
}

export const noAccents = (): Accents => ({ boxes: new Map(), segments: new Map() });

/** The segments on the way from a net's source to each target that `wanted` accepts. */
export function routes(picture: Picture, wanted: (net: number, target: number) => boolean): Set<number> {
  const { segments } = picture.layout;
  const found = new Set<number>();
  segments.forEach(({ net, target }, index) => {
    if (target < 0 || !wanted(net, target)) return;
    for (let at = index; at >= 0 && !found.has(at); at = segments[at].parent) found.add(at);
  });
  return found;
}

function accentRoutes(picture: Picture, accents: Accents, found: Set<number>, accent: Accent): void {
  for (const index of found) {
    const { net, target } = picture.layout.segments[index];
    accents.segments.set(index, accent);
    if (accent !== "outgoing") accents.boxes.set(picture.scene.nets[net].source, "incoming");
    if (accent !== "incoming" && target >= 0) accents.boxes.set(target, "outgoing");
  }
}

/** A box and its proxies, with what flows in and what flows out. */
export function boxAccents(picture: Picture, id: string): Accents {
  const { boxes, nets } = picture.scene;
  const accents = noAccents();
  const index = picture.indexOf(id);
  if (index < 0) return accents;
  const isProxy = (box: number): boolean => boxes[box].look === "proxy" && boxes[box].standsFor?.[0] === id;
  const inside = (box: number): boolean => picture.within(box, index) || isProxy(box);
  const incoming = routes(picture, (net, target) => inside(target) && !inside(nets[net].source));
  const outgoing = routes(picture, (net, target) => inside(nets[net].source) && !inside(target));
  accentRoutes(picture, accents, incoming, "incoming");
  accentRoutes(picture, accents, outgoing, "outgoing");
  for (const box of boxes.keys()) if (box === index || isProxy(box)) accents.boxes.set(box, "selected");
  return accents;
}

export function tensorAccents(picture: Picture, key: string): Accents {
  const accents = noAccents();
  const carries = picture.scene.nets.map((net) => net.tensors.some((tensor) => tensor.key === key));
  const found = routes(picture, (net) => carries[net]);
  accentRoutes(picture, accents, found, "selected");
  return accents;
}

/** In a comparison, green and orange mean changes. Only the selection and its unchanged edges stand out. */
export function besideChanges({ scene, layout }: Picture, { boxes, segments }: Accents): Accents {
  const unchanged = [...segments.keys()].filter((index) => !scene.nets[layout.segments[index].net].change);
  return {
    boxes: new Map([...boxes].filter(([, accent]) => accent === "selected")),
    segments: new Map(unchanged.map((index) => [index, "selected"])),
  };
}

/** How many marked nodes each box of the scene is or holds. */
export function markCounts({ scene }: Picture, counts: ReadonlyMap<string, number>): Int32Array {
  const total = (ids: string[]): number => ids.reduce((sum, id) => sum + (counts.get(id) ?? 0), 0);
  return Int32Array.from(scene.boxes, (box) => total(box.standsFor ?? [box.id]));
}

/** The edges between marked boxes. A port leads out of sight, so it counts as marked. */
export function markedRoutes(picture: Picture, counts: Int32Array): Set<number> {
  const { boxes, nets } = picture.scene;
  const marked = (box: number): boolean => counts[box] > 0 || boxes[box].look === "port";
  return routes(picture, (net, target) => marked(nets[net].source) && marked(target));
}
