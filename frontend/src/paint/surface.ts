import type { Rect } from "../layout/types";
import type { Font } from "../scene/text";

export interface Style {
  fill?: string;
  stroke?: string;
  width?: number;
  dash?: number[];
}

export interface TextStyle extends Font {
  color: string;
  centred?: boolean;
  italic?: boolean;
}

/** The few strokes that a picture is made of. Canvas and SVG each provide them. */
export interface Surface {
  /** The opacity of all that follows. */
  opacity(value: number): void;
  /** `radius` is one for all corners, or four clockwise from the top left. */
  rect(rect: Rect, radius: number | number[], style: Style): void;
  /** Each path is x, y and then cubic Béziers. */
  curves(paths: number[][], style: Style): void;
  /** Each path is the x and y of its corners. */
  lines(paths: number[][], style: Style): void;
  /** `y` is the baseline. */
  text(text: string, x: number, y: number, style: TextStyle): void;
}
