/** Paints the part of a picture that is in view, back to front, on either surface. */

import type { Picture } from "../scene/picture";
import { paintBadges } from "./badges";
import { paintBox, paintOutline } from "./boxes";
import { DIMMED, type PaintOptions } from "./brush";
import { paintEdges, paintLabels } from "./edges";
import { paintFrame, paintFrameTitles } from "./frames";
import type { Surface } from "./surface";

export function paint(surface: Surface, picture: Picture, options: PaintOptions): void {
  const { area, accents, marking, motion, theme } = options;
  const brush = { ...options, surface };
  const { boxes } = picture.scene;
  const rects = motion?.rects ?? picture.layout.rects;
  const inView = motion ? [...boxes.keys()].filter((index) => !boxes[index].unframed) : picture.boxesIn(area);
  const frames = inView.filter((index) => boxes[index].look === "frame");
  const opacityOf = (index: number): number =>
    (motion?.opacities[index] ?? 1) * (marking?.kind === "trace" && !marking.counts[index] ? DIMMED : 1);

  for (const index of frames) {
    surface.opacity(motion?.opacities[index] ?? 1);
    paintFrame(brush, boxes[index], rects[index]);
  }
  paintEdges(brush, picture);
  paintLabels(brush, picture);
  paintFrameTitles(
    brush,
    frames.map((index) => ({ box: boxes[index], rect: rects[index], opacity: opacityOf(index) })),
    (tag) => picture.boxesIn(tag).flatMap((index) => (boxes[index].look === "frame" ? [] : rects[index])),
  );
  for (const index of inView) {
    if (boxes[index].look === "frame") continue;
    surface.opacity(opacityOf(index));
    if (marking?.kind === "search" && marking.counts[index])
      paintOutline(brush, boxes[index], rects[index], theme.mark, 5);
    paintBox(brush, boxes[index], rects[index], options.colouring?.swatches[index]);
  }
  surface.opacity(1);
  for (const [index, accent] of accents?.boxes ?? [])
    if (boxes[index].unframed) paintOutline(brush, boxes[index], rects[index], theme[accent], 1.5);
  for (const index of inView) {
    const accent = accents?.boxes.get(index);
    if (accent)
      paintOutline(brush, boxes[index], rects[index], theme[accent], accent === "selected" ? 2.5 : 1.5);
    else if (index === options.hovered) paintOutline(brush, boxes[index], rects[index], theme.scopeLine, 1.5);
  }
  for (const index of inView) {
    surface.opacity(opacityOf(index));
    paintBadges(brush, boxes[index], rects[index], index);
  }
}
