/** Paints the canvas whenever the picture, the camera or the emphasis changes. */

import { computed, effect, signal, untracked } from "@preact/signals";
import type { Motion } from "../../paint/brush";
import { canvasSurface } from "../../paint/canvas-surface";
import { paint } from "../../paint/paint";
import { THEMES } from "../../paint/theme";
import { besideChanges, boxAccents, noAccents, tensorAccents } from "../../scene/emphasis";
import type { Picture } from "../../scene/picture";
import { colouring } from "../analysis/state";
import { reducedMotion, themeName } from "../common/preferences";
import { commentCounts } from "../team/state";
import { marking } from "../viewer/answers";
import { drawn, model, selection, shown } from "../viewer/state";
import { cameraMove, wholeOrStart } from "./aiming";
import { glideTo, isUntouched, jumpTo, keepFramed, pose, viewport } from "./camera";
import { inverse, onScreen, type Pose } from "./framing";
import { MOST_MOVING_BOXES, MOTION_MS, motionBetween } from "./motion";
import { areaInView } from "./viewpoint";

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

export function attachRenderer(canvas: HTMLCanvasElement): void {
  const context = canvas.getContext("2d", { alpha: false });
  if (!context) throw new Error("This browser has no 2D canvas.");
  const bitmap = document.createElement("canvas");
  let bitmapPose: Pose | null = null;
  let moving: { start: number; at(share: number): Motion } | null = null;
  let scheduled = false;
  let rest = 0;
  let hadFonts = false;
  let isBlank = true;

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
    isBlank = false;
    context.setTransform(ratio * camera.k, 0, 0, ratio * camera.k, ratio * camera.x, ratio * camera.y);

    clearTimeout(rest);
    if (bitmapPose) {
      const covered = areaInView(size, bitmapPose);
      context.drawImage(bitmap, covered.x, covered.y, covered.width, covered.height);
      rest = setTimeout(repaint, REST_MS);
      return;
    }
    const share = moving ? (performance.now() - moving.start) / MOTION_MS : 1;
    if (share >= 1) moving = null;
    const area = areaInView(size, camera);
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
    // The first picture does not wait for a frame: it is then in the one that is due anyway.
    if (!scheduled) (isBlank ? queueMicrotask : requestAnimationFrame)(draw);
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
      const was = pose.value;
      const camera = { pose: was, size: viewport.value, untouched: isUntouched() };
      const move = cameraMove(before, picture, aim, selection.value, camera);
      const firstLook = (): Pose => wholeOrStart(picture, viewport.peek());
      const [start, end] = move ?? [before ? was : firstLook(), firstLook()];
      const light =
        before && Math.max(before.scene.boxes.length, picture.scene.boxes.length) <= MOST_MOVING_BOXES;
      moving = null;
      if (before && light && !reducedMotion.value) {
        const at = motionBetween(before, picture, (rect) => onScreen(onScreen(rect, was), inverse(start)));
        moving = { start: performance.now(), at };
      }
      jumpTo(light ? start : end);
      glideTo(end);
      if (!move) keepFramed(firstLook);
      hovered.value = -1;
      before = picture;
    });
  });
  for (const source of [shown, accents, marking, colouring, commentCounts, themeName, viewport, hovered])
    source.subscribe(repaint);
  pose.subscribe(schedule);
  document.fonts.addEventListener("loadingdone", () => hadFonts || repaint());
}
