import type { Box, Tensor } from "../source/api-types";
import type { Strip } from "./pattern";

/**
 * How a box is drawn. A `frame` is an open scope, `rest` the members that a repeat does not show,
 * a `proxy` stands in for a busy box far away, and a `port` for the world outside a focused scope.
 */
export type Look = "op" | "input" | "output" | "scope" | "frame" | "rest" | "proxy" | "port";

export interface SceneRow {
  id: string | null;
  slot: string;
  value: string;
}

/** A box's text, already cut to fit its size. */
export interface Content {
  title: string;
  note: string;
  badge: string;
  rows: SceneRow[];
  width: number;
  height: number;
  /** Of a frame: the note or stepper at the end of its title, which the layout may move right. */
  tailWidth?: number;
  /** Of a repeat whose members differ, or of the rest of them. */
  strip?: Strip;
}

export interface SceneBox extends Content {
  id: string;
  look: Look;
  /** An index into the scene's boxes, or -1. */
  parent: number;
  depth: number;
  box: Box | null;
  /** Of a frame that is not drawn, and takes no room. */
  unframed?: boolean;
  /** Of an open repeat; `index` is null when it is unrolled. */
  stepper?: { index: number | null; count: number };
  /** On its upper edge, outside the layout. */
  tags?: { text: string; variant?: number }[];
  /** The ids of the boxes that a `rest` or `proxy` stands for. */
  standsFor?: string[];
  /** Of a `rest`. */
  members?: Box[];
  /** The member that a `rest` steps to. */
  stepsTo?: number;
  /** What passes through a `port`. */
  tensors?: Tensor[];
}

export interface SceneNet {
  source: number;
  targets: number[];
  /** More than one where tensors run the same way. */
  tensors: Tensor[];
  control: boolean;
  change?: Box["change"];
  label: string;
  /** The width that the layout keeps for the label. */
  room: number;
}

export interface Scene {
  /** Parents come before their children. */
  boxes: SceneBox[];
  nets: SceneNet[];
}
