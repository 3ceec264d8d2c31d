import { useSignalEffect } from "@preact/signals";
import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import { swatchOf } from "../../paint/boxes";
import { THEMES } from "../../paint/theme";
import type { Picture } from "../../scene/picture";
import { colouring } from "../analysis/state";
import { themeName, words } from "../common/preferences";
import { marking } from "../viewer/answers";
import { selectedIndex, shown } from "../viewer/state";
import { jumpTo, pose, viewport } from "./camera";
import { centredOn } from "./framing";
import { areaInView, isAllInView } from "./viewpoint";

const LONGEST = 170;
const SHORTEST = 44;

/** A long, thin picture is stretched across, so that there is something to see and to grab. */
function sizeOf({ bounds }: Picture): { width: number; height: number } {
  const k = LONGEST / Math.max(bounds.width, bounds.height);
  const [width, height] = [bounds.width, bounds.height].map((size) =>
    Math.max(SHORTEST, Math.round(size * k)),
  );
  return { width, height };
}

function paintMap(canvas: HTMLCanvasElement, picture: Picture): void {
  const [theme, context] = [THEMES[themeName.value], canvas.getContext("2d")];
  if (!context) return;
  const { width, height } = sizeOf(picture);
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  const [kx, ky] = [canvas.width / picture.bounds.width, canvas.height / picture.bounds.height];
  const fill = (index: number, color: string, least: number): void => {
    const rect = picture.layout.rects[index];
    context.fillStyle = color;
    context.fillRect(
      rect.x * kx,
      rect.y * ky,
      Math.max(least, rect.width * kx),
      Math.max(least, rect.height * ky),
    );
  };
  const { boxes } = picture.scene;
  boxes.forEach((box, index) => {
    if (box.look !== "frame")
      fill(index, (colouring.value?.swatches[index] ?? swatchOf(box, theme)).line, 0.5);
    else if (!box.unframed) fill(index, box.depth % 2 ? theme.surface : theme.scope, 0);
  });
  marking.value?.counts.forEach((count, index) => {
    if (count && boxes[index].look !== "frame") fill(index, theme.mark, 2);
  });
  const selected = selectedIndex.value;
  if (selected >= 0 && boxes[selected].look !== "frame") fill(selected, theme.selected, 4);
}

function Thumbnail({ picture }: { picture: Picture }): JSX.Element {
  const canvas = useRef<HTMLCanvasElement>(null);
  useSignalEffect(() => {
    if (canvas.current && shown.value) paintMap(canvas.current, shown.value.picture);
  });
  return <canvas ref={canvas} style={pixels(sizeOf(picture))} />;
}

const pixels = (lengths: Record<string, number>): Record<string, string> =>
  Object.fromEntries(Object.entries(lengths).map(([name, length]) => [name, `${length}px`]));

/** Shown only while part of the picture is out of view. */
export function Minimap(): JSX.Element | null {
  const picture = shown.value?.picture;
  if (!picture?.scene.boxes.length) return null;
  const { bounds } = picture;
  if (isAllInView(picture, viewport.value, pose.value)) return null;
  const area = areaInView(viewport.value, pose.value);
  const size = sizeOf(picture);
  const [kx, ky] = [size.width / bounds.width, size.height / bounds.height];
  const [left, top] = [Math.max(0, area.x * kx), Math.max(0, area.y * ky)];
  const width = Math.min(size.width, (area.x + area.width) * kx) - left;
  const height = Math.min(size.height, (area.y + area.height) * ky) - top;

  const steer = (event: PointerEvent): void => {
    if (!(event.buttons & 1)) return;
    const map = event.currentTarget as HTMLElement;
    map.setPointerCapture(event.pointerId);
    const corner = map.getBoundingClientRect();
    const point = {
      x: (event.clientX - corner.x) / kx,
      y: (event.clientY - corner.y) / ky,
      width: 0,
      height: 0,
    };
    jumpTo(centredOn(point, viewport.value, pose.value.k));
  };
  return (
    <div class="minimap card">
      <div role="img" aria-label={words.value.viewer.minimap} onPointerDown={steer} onPointerMove={steer}>
        <Thumbnail picture={picture} />
        <span style={pixels({ left, top, width: Math.max(3, width), height: Math.max(3, height) })} />
      </div>
    </div>
  );
}
