/** The canvas, and what stands for it to a keyboard and a screen reader. */

import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { type Step, walk } from "../../scene/walk";
import { words } from "../common/preferences";
import { describe } from "../panel/describe";
import { commentCounts } from "../team/state";
import { withoutHistory } from "../viewer/address";
import { marking } from "../viewer/answers";
import { busy, select, selectedBox, selectedIndex, shown } from "../viewer/state";
import { attachCamera, destination, glideTo, panBy, pose, viewport } from "./camera";
import { nudged, onScreen } from "./framing";
import { attachPointer } from "./pointer";
import { attachRenderer } from "./renderer";

const PAN_PX = 120;

const ARROWS = new Map<string, { down: Step; right: Step; pan: [number, number] }>([
  ["ArrowDown", { down: "forward", right: "after", pan: [0, -PAN_PX] }],
  ["ArrowUp", { down: "back", right: "before", pan: [0, PAN_PX] }],
  ["ArrowRight", { down: "after", right: "forward", pan: [-PAN_PX, 0] }],
  ["ArrowLeft", { down: "before", right: "back", pan: [PAN_PX, 0] }],
]);

export function focusGraph(): void {
  document.querySelector<HTMLElement>(".graph")?.focus({ preventScroll: true });
}

/** Selects a box of the picture and keeps it in view. */
export function moveTo(index: number): void {
  const picture = shown.value?.picture;
  if (!picture?.scene.boxes[index]?.box) return;
  withoutHistory(() => select(picture.scene.boxes[index].id));
  glideTo(nudged(picture.layout.rects[index], viewport.value, destination()));
}

/** Walks or pans, wherever the focus is, unless that is on something to scroll. False for other keys. */
export function pressArrow(event: KeyboardEvent): boolean {
  const [arrow, picture, target] = [ARROWS.get(event.key), shown.value?.picture, event.target as Element];
  const scrolls =
    target.scrollHeight > target.clientHeight && /auto|scroll/.test(getComputedStyle(target).overflowY);
  if (!arrow || !picture || scrolls) return false;
  event.preventDefault();
  focusGraph();
  if (event.shiftKey) panBy(...arrow.pan);
  else if (selectedIndex.value >= 0) moveTo(walk(picture, selectedIndex.value, arrow[picture.direction]));
  else
    moveTo(
      Math.max(
        0,
        picture.scene.boxes.findIndex((box) => box.look === "input"),
      ),
    );
  return true;
}

/** Lies over the selected box, so that a screen magnifier follows the selection and a reader speaks it. */
function Cursor(): JSX.Element {
  const [box, rect] = [selectedBox.value, shown.value?.picture.layout.rects[selectedIndex.value]];
  const { x, y, width, height } = rect ? onScreen(rect, pose.value) : { x: 0, y: 0, width: 0, height: 0 };
  const hits =
    marking.value?.kind === "search" && box?.openable ? marking.value.counts[selectedIndex.value] : 0;
  const comments = commentCounts.value?.get(selectedIndex.value);
  return (
    <div
      class="cursor"
      aria-live="polite"
      style={{ left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` }}
    >
      <span class="unseen">
        {box && describe(box, words.value)}
        {hits > 0 && `, ${words.value.panel.hits(hits)}`}
        {comments && `, ${words.value.viewer.comments(comments)}`}
      </span>
    </div>
  );
}

export function Graph(): JSX.Element {
  const canvas = useRef<HTMLCanvasElement>(null);
  useLayoutEffect(() => {
    if (!canvas.current) return;
    attachCamera(canvas.current);
    attachRenderer(canvas.current);
    attachPointer(canvas.current);
    canvas.current.parentElement?.focus({ focusVisible: false } as FocusOptions);
  }, []);
  const label = words.value.viewer.graph;
  return (
    <div
      class="graph"
      role="application"
      // biome-ignore lint/a11y/noNoninteractiveTabindex: an application takes the keys itself
      tabIndex={0}
      aria-label={label}
      aria-busy={busy.value}
    >
      <canvas ref={canvas} />
      <Cursor />
    </div>
  );
}
