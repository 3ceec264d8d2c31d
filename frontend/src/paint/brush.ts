/** What every painter is given. */

import type { Rect } from "../layout/types";
import type { Accents } from "../scene/emphasis";
import type { Colouring } from "./colouring";
import type { Surface } from "./surface";
import type { Theme } from "./theme";

export interface Marking {
  kind: "search" | "trace";
  /** By box. */
  counts: Int32Array;
  segments: ReadonlySet<number>;
}

/** A change of picture that is under way. */
export interface Motion {
  rects: Rect[];
  /** By box: new boxes fade in. */
  opacities: number[];
  edgeOpacity: number;
}

export interface PaintOptions {
  theme: Theme;
  /** What is in view, in the picture's coordinates. */
  area: Rect;
  /** Screen pixels per unit; decides how much detail is worth painting. */
  scale: number;
  accents?: Accents;
  marking?: Marking;
  colouring?: Colouring;
  /** How many comments a box carries, by its index. */
  comments?: ReadonlyMap<number, number>;
  hovered?: number;
  motion?: Motion;
  /** A figure, in which nothing can be clicked, has no buttons. */
  still?: boolean;
}

export interface Brush extends PaintOptions {
  surface: Surface;
}

export const DIMMED = 0.22;
