/** Clicks, double clicks, taps and hovering on the canvas. */

import { DETAIL_SCALE } from "../../paint/boxes";
import { lastSegment, nameOf, typeText } from "../../scene/format";
import { type Hit, hitAt, type Point } from "../../scene/hit";
import type { Picture } from "../../scene/picture";
import { words } from "../common/preferences";
import { bubbleAt, openBubble } from "../team/bubbles";
import { change, type Edit } from "../viewer/change";
import { reveal, step, toggle, toggleUnrolled } from "../viewer/edits";
import { contextMenu, select, selection, shown } from "../viewer/state";
import { pose } from "./camera";
import { hovered } from "./renderer";

const EDGE_REACH_PX = 6;
const DOUBLE_CLICK_MS = 400;
const DOUBLE_CLICK_PX = 16;

function hitUnder(picture: Picture, at: Point): Hit | null {
  const { x, y, k } = pose.peek();
  const hit = hitAt(picture, { x: (at.x - x) / k, y: (at.y - y) / k }, EDGE_REACH_PX / k);
  // Zoomed out, buttons and rows are not drawn, and so cannot be hit.
  return hit && "box" in hit && k < DETAIL_SCALE ? { box: hit.box } : hit;
}

function selectHit({ scene }: Picture, hit: Hit | null): void {
  const tensors = hit && ("net" in hit ? scene.nets[hit.net] : scene.boxes[hit.box]).tensors;
  if (tensors) selection.value = { tensors: tensors.map(({ key }) => key) };
  else if (hit && "box" in hit) select(hit.row ?? scene.boxes[hit.box].id, scene.boxes[hit.box].id);
  else select(null);
}

/** What a click does in place of selecting, if anything. */
function editFor(picture: Picture, hit: Hit | null, at: Point): Edit | null {
  if (!hit || "net" in hit) return null;
  const { boxes } = picture.scene;
  const { id, look, parent, stepsTo, standsFor } = boxes[hit.box];
  if (hit.button === "toggle") return toggle(id, at);
  if (hit.button === "unroll") return toggleUnrolled(id, hit.button);
  if (hit.button) return step(id, (member) => member + (hit.button === "next" ? 1 : -1), hit.button);
  if (look === "rest") return step(boxes[parent].id, () => stepsTo ?? 0);
  if (look !== "proxy" || !standsFor) return null;
  const real = picture.indexOf(standsFor[0]);
  return boxes[real].box ? reveal({ id: standsFor[0] }) : editFor(picture, { box: real }, at);
}

function tooltip({ scene }: Picture, hit: Hit | null): string {
  if (!hit) return "";
  const { commands, scene: sceneWords } = words.peek();
  if ("net" in hit) {
    const { tensors, label } = scene.nets[hit.net];
    return tensors.length > 1 ? label : `${lastSegment(tensors[0].name)} ${typeText(tensors[0], sceneWords)}`;
  }
  const buttons = {
    toggle: commands.toggle,
    previous: commands.previousMember,
    next: commands.nextMember,
    unroll: commands.unroll,
  };
  const { box, title } = scene.boxes[hit.box];
  return hit.button ? buttons[hit.button] : (box ? nameOf(box, sceneWords) : title).slice(0, 500);
}

export function attachPointer(canvas: HTMLCanvasElement): void {
  function on(
    type: "click" | "contextmenu" | "mousemove",
    act: (picture: Picture, hit: Hit | null, at: Point, event: MouseEvent) => void,
  ): void {
    canvas.addEventListener(type, (event) => {
      const picture = shown.peek()?.picture;
      const at = { x: event.offsetX, y: event.offsetY };
      if (picture) act(picture, hitUnder(picture, at), at, event);
    });
  }

  // Double clicks are counted here, because touch screens send no event for them.
  let last = { time: -Infinity, x: 0, y: 0, toggled: false, acted: false };
  on("click", (picture, hit, at, { timeStamp }) => {
    canvas.parentElement?.focus({ preventScroll: true });
    const bubble = bubbleAt(picture, at);
    if (bubble >= 0) return openBubble(picture, bubble);
    const near = Math.hypot(at.x - last.x, at.y - last.y) < DOUBLE_CLICK_PX;
    const second = near && timeStamp - last.time < DOUBLE_CLICK_MS;
    const box = hit && "box" in hit ? picture.scene.boxes[hit.box].box : null;
    if (second && (last.toggled || (!last.acted && box?.openable))) {
      if (box && !last.toggled) void change(toggle(box.id, at));
      last.time = -Infinity;
      return;
    }
    const toggled = !!hit && "box" in hit && hit.button === "toggle";
    const edit = editFor(picture, hit, at);
    last = { time: timeStamp, ...at, toggled, acted: edit !== null };
    if (edit) void change(edit);
    else selectHit(picture, hit);
  });

  on("contextmenu", (picture, hit, at, event) => {
    event.preventDefault();
    const onBox = hit && "box" in hit && picture.scene.boxes[hit.box].box;
    selectHit(picture, onBox ? { box: hit.box } : null);
    contextMenu.value = at;
  });

  on("mousemove", (picture, hit, at, { buttons }) => {
    if (buttons) return;
    const box = hit && "box" in hit ? hit.box : -1;
    const onFrame = picture.scene.boxes[box]?.look === "frame";
    hovered.value = onFrame || pose.peek().k < DETAIL_SCALE ? -1 : box;
    canvas.style.cursor = !hit || (onFrame && "box" in hit && !hit.button) ? "" : "pointer";
    canvas.title = tooltip(picture, hit);
    if (bubbleAt(picture, at) < 0) return;
    canvas.style.cursor = "pointer";
    canvas.title = words.peek().commands.comments;
  });
  canvas.addEventListener("mouseleave", () => {
    hovered.value = -1;
  });
}
