/** The signs on a box that open it, close it and step through a repeat. */

import type { Rect } from "../layout/types";
import { BUTTON, NOTE } from "../scene/content";
import { type ButtonName, buttonsOf } from "../scene/hit";
import type { SceneBox } from "../scene/types";
import type { Brush } from "./brush";

/** Strokes around the button's centre. */
function signOf(name: ButtonName, box: SceneBox): number[][] {
  const minus = [-4, 0, 4, 0];
  if (name === "toggle") return box.look === "frame" ? [minus] : [minus, [0, -4, 0, 4]];
  if (name === "previous") return [[2, -4, -2, 0, 2, 4]];
  if (name === "next") return [[-2, -4, 2, 0, -2, 4]];
  const [tips, ends] = box.stepper?.index === null ? [1.5, 5] : [5.5, 2];
  return [-1, 1].map((side) => [-3.5, side * ends, 0, side * tips, 3.5, side * ends]);
}

export function paintButtons(brush: Brush, box: SceneBox, rect: Rect, color: string): void {
  const { surface, theme, still } = brush;
  const buttons = buttonsOf(box, rect);
  for (const [name, { x, y }] of still ? [] : buttons) {
    const centre = [x + BUTTON / 2, y + BUTTON / 2];
    const strokes = signOf(name, box).map((stroke) => stroke.map((value, at) => value + centre[at % 2]));
    surface.lines(strokes, { stroke: color, width: 1.5 });
  }
  if (!box.stepper || box.stepper.index === null) return;
  const [, [, previous], [, next]] = buttons;
  const text = `${box.stepper.index + 1} / ${box.stepper.count}`;
  const middle = (previous.x + BUTTON + next.x) / 2;
  surface.text(text, middle, previous.y + 14, { ...NOTE, color: theme.text, centred: true });
}
