/**
 * Inside the layout, data always flows down: x runs across the flow and y along it.
 * A left-to-right picture is transposed on the way in and on the way out.
 */

/** In place of a box: the border through which nets enter a scope, and the one through which they leave. */
export const TOP = -1;
export const BOTTOM = -2;

/** The wiring of one piece of a scope. It holds no sizes, so equal blocks share it whatever their names. */
export interface Problem {
  /** By box: how many ranks it is expected to be tall. */
  span: number[];
  /** Net `n` owns the pins from `netStart[n]` to `netStart[n + 1]`, its source first. */
  netStart: number[];
  /** By net: 1 if its label belongs here. */
  labelled: number[];
  /** By pin: a box, TOP or BOTTOM. A pin on a border is a port. */
  pinBox: number[];
  /** By pin: its place among an open box's ports, in the order which that box prefers; otherwise -1. */
  pinSlot: number[];
  /** The boxes that must be the last in their ranks, because they face the inside of a U. */
  inward?: number[];
}

/** What turns a problem's arrangement into a drawing. All are whole numbers. */
export interface Sizes {
  /** By box. */
  halfWidth: number[];
  height: number[];
  weight: number[];
  /** By pin: the distance from an open box's centre; otherwise 0. */
  pinOffset: number[];
  /** By net. */
  labelWidth: number[];
  labelHeight: number[];
  /** Where labels prefer to be: 1 for the side of greater x, -1 for the other. */
  labelSide: number;
  /** Links give up running straight, to make the drawing narrow. */
  tight: boolean;
  /** In a tight drawing, how far in nets must enter to pass the scope's title. */
  inset: number;
}

export function problemKey({ span, netStart, labelled, pinBox, pinSlot, inward = [] }: Problem): string {
  return `${span};${netStart};${labelled};${pinBox};${pinSlot};${inward}`;
}

export function sizesKey(sizes: Sizes): string {
  const { halfWidth, height, weight, pinOffset, labelWidth, labelHeight, labelSide, tight, inset } = sizes;
  return `${halfWidth};${height};${weight};${pinOffset};${labelWidth};${labelHeight};${labelSide};${tight};${inset}`;
}
