/** Paints the canvas whenever the picture, the camera or the emphasis changes. */

import { computed, effect, signal, untracked } from "@preact/signals";
import { canvasSurface } from "../../paint/canvas-surface";
import { type Motion, paint } from "../../paint/paint";
import { THEMES } from "../../paint/theme";
import { besideChanges, boxAccents, noAccents, tensorAccents } from "../../scene/emphasis";
import type { Picture } from "../../scene/picture";
import { colouring } from "../analysis/state";
import { reducedMotion, themeName } from "../common/preferences";
import { commentCounts } from "../team/state";
import { marking } from "../viewer/answers";
import { type Aim, drawn, model, selection, shown } from "../viewer/state";
import { glideTo, jumpTo, keepFramed, pose, viewport } from "./camera";
import { firstLook, fitted, held, inverse, nudged, onScreen, type Pose, showing } from "./framing";
import { MOST_MOVING_BOXES, MOTION_MS, motionBetween } from "./motion";

/** With more boxes than this in view, a gesture moves a bitmap and the real picture follows. */
const MOST_LIVE_BOXES = 500;
const REST_MS = 110;

export const hovered = signal(-1);

const accents = computed(() => {
  const [picture, selected] = [shown.value?.picture, selection.value];
  if (!picture || !selected) return noAccents();
  const found =
    "id" in selected ? boxAccents(picture, selected.drawnAs) : tensorAccents(picture, selected.tensors[0]);
  return model.isComparison ? besideChanges(picture, found) : found;
});

function announce(): void {
  drawn.value = true;
}

function wholeOrStart(picture: Picture): Pose {
  const { boxes } = picture.scene;
  const start =
    picture.layout.rects[
      Math.max(
        0,
        boxes.findIndex((box) => box.look === "input"),
      )
    ];
  return firstLook(picture.bounds, start ?? picture.bounds, viewport.peek(), picture.direction);
}

/** Where the camera stands when a new picture first shows, and where it then glides. */
function cameraFor(
  before: Picture | null,
  after: Picture,
  aim: Exclude<Aim, { to: "stay" }>,
): [start: Pose, end: Pose] {
  const [now, size] = [pose.peek(), viewport.peek()];
  const rect = aim.to === "fit" ? undefined : after.rectOf(aim.id);
  if (aim.to === "fit" || !rect) return [before ? now : wholeOrStart(after), wholeOrStart(after)];
  if (!before) {
    const end = showing(rect, size, fitted(after.bounds, size));
    return [end, end];
  }
  const { boxes } = after.scene;
  let anchor = after.indexOf(aim.id);
  while (anchor >= 0 && !before.rectOf(boxes[anchor].id)) anchor = boxes[anchor].parent;
  const old = before.rectOf(boxes[anchor]?.id);
  const pointer = aim.to === "hold" ? aim.pointer : undefined;
  const start = old ? held(after.layout.rects[anchor], onScreen(old, now), now.k, pointer) : now;
  if (aim.to === "show") return [start, showing(rect, size, start)];
  return [start, pointer ? start : nudged(rect, size, start)];
}

export function attachRenderer(canvas: HTMLCanvasElement): void {
  const context = canvas.getContext("2d", { alpha: false });
  if (!context) throw new Error("This browser has no 2D canvas.");
  const bitmap = document.createElement("canvas");
  let bitmapPose: Pose | null = null;
  let moving: { start: number; at(share: number): Motion } | null = null;
  let scheduled = false;
  let rest = 0;
  let hadFonts = false;

  const draw = (): void => {
    scheduled = false;
    const [picture, size, camera, theme] = [
      shown.value?.picture,
      viewport.value,
      pose.value,
      THEMES[themeName.value],
    ];
    const ratio = devicePixelRatio;
    const [width, height] = [size.width, size.height].map((length) =>
      Math.max(1, Math.round(length * ratio)),
    );
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    context.resetTransform();
    context.globalAlpha = 1;
    context.fillStyle = theme.canvas;
    context.fillRect(0, 0, width, height);
    if (!picture) return;
    context.setTransform(ratio * camera.k, 0, 0, ratio * camera.k, ratio * camera.x, ratio * camera.y);

    clearTimeout(rest);
    if (bitmapPose) {
      const covered = onScreen({ x: 0, y: 0, ...size }, inverse(bitmapPose));
      context.drawImage(bitmap, covered.x, covered.y, covered.width, covered.height);
      rest = setTimeout(repaint, REST_MS);
      return;
    }
    const share = moving ? (performance.now() - moving.start) / MOTION_MS : 1;
    if (share >= 1) moving = null;
    const area = onScreen({ x: 0, y: 0, ...size }, inverse(camera));
    const emphasis = {
      accents: accents.value,
      marking: marking.value,
      colouring: colouring.value,
      comments: commentCounts.value,
      hovered: hovered.value,
    };
    paint(canvasSurface(context), picture, {
      theme,
      area,
      scale: camera.k,
      motion: moving?.at(share),
      ...emphasis,
    });
    hadFonts ||= [...document.fonts].every(({ status }) => status === "loaded");
    Object.assign(document.body.dataset, { boxes: picture.boxCount, state: "ready" });
    if (!drawn.value) setTimeout(announce, REST_MS);
    if (moving) {
      schedule();
    } else if (picture.boxesIn(area).length > MOST_LIVE_BOXES) {
      Object.assign(bitmap, { width, height }).getContext("2d")?.drawImage(canvas, 0, 0);
      bitmapPose = camera;
    }
  };

  function schedule(): void {
    if (!scheduled) requestAnimationFrame(draw);
    scheduled = true;
  }

  function repaint(): void {
    bitmapPose = null;
    schedule();
  }

  let before: Picture | null = null;
  effect(() => {
    const now = shown.value;
    if (!now) return;
    untracked(() => {
      const { picture, aim } = now;
      if (aim.to === "stay") {
        before = picture;
        return;
      }
      const [was, [start, end]] = [pose.value, cameraFor(before, picture, aim)];
      const light =
        before && Math.max(before.scene.boxes.length, picture.scene.boxes.length) <= MOST_MOVING_BOXES;
      moving = null;
      if (before && light && !reducedMotion.value) {
        const at = motionBetween(before, picture, (rect) => onScreen(onScreen(rect, was), inverse(start)));
        moving = { start: performance.now(), at };
      }
      jumpTo(light ? start : end);
      glideTo(end);
      if (aim.to === "fit") keepFramed(() => wholeOrStart(picture));
      hovered.value = -1;
      before = picture;
    });
  });
  for (const source of [shown, accents, marking, colouring, commentCounts, themeName, viewport, hovered])
    source.subscribe(repaint);
  pose.subscribe(schedule);
  document.fonts.addEventListener("loadingdone", () => hadFonts || repaint());
}
