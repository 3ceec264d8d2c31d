/** What goes into the layout and what comes out. Both survive `postMessage`. */

export type Direction = "down" | "right";

export interface LayoutBox {
  /** The open scope that holds it, always earlier in the list; -1 at the top. */
  parent: number;
  /** A closed box's size. For an open scope, the size of its title, at the top left inside it. */
  width: number;
  height: number;
  open: boolean;
  /** How much of the end of an open scope's title may move right, so that nets can enter before it. */
  tailWidth?: number;
  /** How many operators a closed box holds; 1 if absent. The path that holds most is drawn straight. */
  weight?: number;
  /** An open scope with no border or title. It must have children, and be the end of no net. */
  unframed?: boolean;
}

/** One tensor: a trunk from its source that branches to its targets, at any depth. */
export interface LayoutNet {
  /** An end that is an open scope attaches to that scope's border. */
  source: number;
  /** Distinct, in operand order where that is known. May hold the source. */
  targets: number[];
  /** The room to reserve for its label; 0 for none. */
  labelWidth: number;
}

/** What a picture should fit into. */
export interface Room {
  width: number;
  height: number;
  /** A picture that could be enlarged this much gains nothing by being folded further. */
  ample: number;
  /** A screen, on which the picture cannot shrink, and had better be too long than too wide. */
  scrolls: boolean;
}

export interface LayoutInput {
  boxes: LayoutBox[];
  nets: LayoutNet[];
  direction: Direction;
  /** Folds long chains into columns: to suit a room, or where an earlier layout's `folds` were. */
  folds?: Room | number[];
}

export interface Rect {
  x: number;
  y: number;
  width: number;
  height: number;
}

export interface BoxRect extends Rect {
  /** How far right the tail of an open scope's title has moved; 0 if absent. */
  tailShift?: number;
}

/** A stretch of a net. A net's segments form a tree, so shared stretches exist once. */
export interface Segment {
  net: number;
  /** The segment that this one continues, always earlier in the list; -1 at the source. */
  parent: number;
  /** The box on whose border it ends, or -1 if it only continues. */
  target: number;
  /** Cubic Béziers in the direction of the data: x, y, then six numbers per curve. */
  points: number[];
  /** It runs against the flow, to close a cycle. */
  backward: boolean;
}

export interface Label extends Rect {
  net: number;
}

/** All coordinates are absolute, inside `width` by `height`. */
export interface Layout {
  width: number;
  height: number;
  /** By the index of the box. */
  rects: BoxRect[];
  segments: Segment[];
  labels: Label[];
  /** For each fold, a box that begins the column after it. */
  folds: number[];
}

export const LABEL_HEIGHT = 14;
