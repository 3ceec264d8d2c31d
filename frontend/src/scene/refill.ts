/** Puts what analysis found into a picture that is already on screen, without moving anything. */

import type { Label } from "../layout/types";
import type { SceneWords } from "./format";
import { addLabels } from "./labels";
import { Picture } from "./picture";
import type { Scene } from "./types";

function sameWiring(a: Scene, b: Scene): boolean {
  return (
    a.boxes.length === b.boxes.length &&
    a.nets.length === b.nets.length &&
    a.boxes.every(({ id, look }, at) => id === b.boxes[at].id && look === b.boxes[at].look) &&
    a.nets.every(
      ({ source, targets }, at) => source === b.nets[at].source && `${targets}` === `${b.nets[at].targets}`,
    )
  );
}

/** Null if the scene has other boxes or edges, and so needs a layout of its own. */
export function refill(
  { scene: old, layout, direction }: Picture,
  scene: Scene,
  words: SceneWords,
): Picture | null {
  if (!sameWiring(old, scene)) return null;
  // Text that has outgrown its box waits for the next layout.
  const boxes = scene.boxes.map((box, at) => {
    const { width, height, title, note, rows } = old.boxes[at];
    return { ...box, width, height, ...(box.width > width && { title, note, rows }) };
  });
  const nets = scene.nets.map((net) => ({ ...net }));
  addLabels(nets, words, (net) => old.nets[net].room);
  // A skip leaves by the side of its source, and comes after the line that the label stands beside.
  const starts = new Map(
    layout.segments
      .filter(({ parent }) => parent < 0)
      .reverse()
      .map(({ net, points }) => [net, points[0]]),
  );
  const labels = layout.labels.map((label): Label => {
    const [end, width] = [label.x + label.width, nets[label.net].room];
    const endsAtEdge = direction === "down" && end <= (starts.get(label.net) ?? 0);
    return { ...label, x: endsAtEdge ? end - width : label.x, width };
  });
  // The room stays kept, since binding symbols fills the same picture again.
  nets.forEach((net, at) => {
    net.room = old.nets[at].room;
  });
  return new Picture({ boxes, nets }, { ...layout, labels }, direction);
}
