/** Leaves out the edges of a stack's hidden members that the member on show already draws. */

import type { SceneBox, SceneNet } from "./types";

/**
 * A mask or a cache reaches every layer, and is drawn to the one that is shown. A stub keeps the edges
 * that only its members have, and those without which it would have no way in or out.
 */
export function withoutRepeated(nets: SceneNet[], boxes: SceneBox[]): SceneNet[] {
  const isStub = (box: number): boolean =>
    boxes[box].look === "rest" && !boxes[boxes[box].parent].box?.parallel;
  const stacks = new Set(boxes.flatMap(({ parent }, box) => (isStub(box) ? parent : [])));
  if (!stacks.size) return nets;
  // By box: the stacks in whose shown member it lies.
  const shownIn: number[][] = [];
  for (const [box, { parent }] of boxes.entries()) {
    const around = shownIn[parent] ?? [];
    shownIn.push(stacks.has(parent) && !isStub(box) ? [...around, parent] : around);
  }
  const drawn = new Set<string>();
  for (const { source, targets, control } of nets) {
    for (const target of targets) {
      for (const stack of shownIn[target]) drawn.add(`${source} into ${stack} ${control}`);
      for (const stack of shownIn[source]) drawn.add(`${target} from ${stack} ${control}`);
    }
  }
  const isOutside = (box: number, stack: number): boolean =>
    boxes[box].parent !== stack && !shownIn[box].includes(stack);
  const echoes = (stub: number, other: number, way: string, { control, change }: SceneNet): boolean => {
    const stack = boxes[stub].parent;
    return (
      isStub(stub) && !change && isOutside(other, stack) && drawn.has(`${other} ${way} ${stack} ${control}`)
    );
  };
  const [fed, read] = [new Set<number>(), new Set<number>()];
  for (const net of nets) {
    for (const target of net.targets) {
      if (!echoes(target, net.source, "into", net)) fed.add(target);
      if (!echoes(net.source, target, "from", net)) read.add(net.source);
    }
  }
  const isRepeated = (net: SceneNet, target: number): boolean =>
    (fed.has(target) && echoes(target, net.source, "into", net)) ||
    (read.has(net.source) && echoes(net.source, target, "from", net));
  return nets
    .map((net) => ({ ...net, targets: net.targets.filter((target) => !isRepeated(net, target)) }))
    .filter(({ targets }) => targets.length);
}
