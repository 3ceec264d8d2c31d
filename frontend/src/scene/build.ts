/** Open scopes in, boxes and edges out. */

import type { Box, ScopeView } from "../source/api-types";
import { closedContent, closedLook, frameContent, restContent } from "./content";
import type { SceneWords } from "./format";
import { addLabels, awaitLabels, type Observed } from "./labels";
import { connect, type Level } from "./nets";
import { tagsOf } from "./pattern";
import { addProxies } from "./proxies";
import type { Scene, SceneBox } from "./types";
import { type Scopes, shownMember, type View } from "./view";

export interface SceneOptions {
  words: SceneWords;
  proxies: boolean;
  /** Analysis may still fill in shapes. */
  awaitsShapes?: boolean;
  /** Tensors as a run saw them. */
  observed?: Observed;
  /** Scopes that have no border or title while they are open. */
  unframed?: readonly string[];
}

export function buildScene(
  view: View,
  scopes: Scopes,
  { words, proxies, awaitsShapes, observed, unframed = [] }: SceneOptions,
): Scene {
  const boxes: SceneBox[] = [];
  const root = scopes.get(view.root);
  if (!root) return { boxes, nets: [] };
  const levels: Level[] = [{ scope: root, frame: -1, drawnAs: [] }];
  const depthIn = (parent: number): number =>
    parent < 0 ? 0 : boxes[parent].depth + (boxes[parent].unframed ? 0 : 1);

  function addChild(box: Box, parent: number): number {
    const base = { id: box.id, parent, depth: depthIn(parent), box, unframed: false };
    const scope = view.open.has(box.id) ? scopes.get(box.id) : undefined;
    const tags = tagsOf(box, !!scope?.boxes.length, words);
    if (!scope?.boxes.length)
      return boxes.push({ ...base, tags, look: closedLook(box), ...closedContent(box, words) }) - 1;
    const count = box.origin === "repeat" && scope.boxes.length > 1 ? scope.boxes.length : null;
    const stepper = count === null ? undefined : { index: shownMember(view, box, scope), count };
    levels.push({ scope, frame: boxes.length, drawnAs: [] });
    if (unframed.includes(box.id)) base.unframed = true;
    return boxes.push({ ...base, tags, look: "frame", stepper, ...frameContent(box, count, words) }) - 1;
  }

  function addRest(members: Box[], parent: number, side: "before" | "more", stepsTo: number): number {
    if (!members.length) return -1;
    const content = restContent(members, words[side](members.length), words);
    const place = { id: `${boxes[parent].id} ${side}`, parent, depth: depthIn(parent) };
    const standsFor = members.map((member) => member.id);
    return boxes.push({ ...place, look: "rest", box: null, standsFor, members, stepsTo, ...content }) - 1;
  }

  /** One member, with the others gathered so that their edges still show. */
  function addMember(scope: ScopeView, frame: number, shown: number): number[] {
    const all = scope.boxes;
    const sideBySide = boxes[frame].box?.parallel ?? false;
    const before = sideBySide ? -1 : addRest(all.slice(0, shown), frame, "before", shown - 1);
    const member = addChild(all[shown], frame);
    const others = sideBySide ? all.toSpliced(shown, 1) : all.slice(shown + 1);
    const after = addRest(others, frame, "more", (shown + 1) % all.length);
    return all.map((_, at) => (at === shown ? member : at < shown && !sideBySide ? before : after));
  }

  for (const level of levels) {
    const shown = boxes[level.frame]?.stepper?.index ?? null;
    level.drawnAs =
      shown === null
        ? level.scope.boxes.map((box) => addChild(box, level.frame))
        : addMember(level.scope, level.frame, shown);
  }
  const scene = { boxes, nets: connect(levels, boxes, words) };
  // An edge that ends on a scope itself needs a border to end on.
  for (const net of unframed.length ? scene.nets : [])
    for (const end of [net.source, ...net.targets]) boxes[end].unframed = false;
  if (observed) {
    for (const net of scene.nets) net.tensors = net.tensors.map(observed);
    addLabels(scene.nets, words);
  }
  if (awaitsShapes) awaitLabels(scene.nets);
  return proxies ? addProxies(scene) : scene;
}
