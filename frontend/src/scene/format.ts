/** Shapes, types and counts as people read them. */

import type { Box, Tensor } from "../source/api-types";

/** The few words that appear inside the picture. */
export interface SceneWords {
  scalar: string;
  ops: (count: number) => string;
  params: (count: string) => string;
  tensors: (count: number) => string;
  more: (count: number) => string;
  before: (count: number) => string;
  partial: string;
  /** A title that the server made, such as "transformer layer". Any other text comes back as it is. */
  title: (english: string) => string;
}

/** A name from the file is never translated. Without its origin, a single word could be one. */
export function nameOf(
  { kind, name, origin }: Pick<Box, "kind" | "name" | "origin">,
  words: SceneWords,
): string {
  const isMade = kind === "scope" && (origin ? origin !== "declared" : !/^\w+$/.test(name));
  return isMade ? words.title(name) : name;
}

export const detailOf = ({ kind, detail = "" }: Box, words: SceneWords): string =>
  kind === "scope" ? words.title(detail) : detail;

export function shapeText(shape: Tensor["shape"], words: SceneWords): string {
  if (shape === null) return "";
  if (shape.length === 0) return words.scalar;
  return shape.map(dimensionText).join("×");
}

function dimensionText(size: number | string | null): string {
  if (typeof size !== "string") return String(size ?? "?");
  return /[-+*/ ]/.test(size) ? `(${size})` : size;
}

export function typeText(tensor: Tensor, words: SceneWords): string {
  return tensor.container ?? [tensor.dtype, shapeText(tensor.shape, words)].filter(Boolean).join(" ");
}

function scaled(value: number, step: number, units: string[]): string {
  let size = value;
  let unit = 0;
  while (Math.abs(size) >= step - 0.5 && unit < units.length - 1) {
    size /= step;
    unit++;
  }
  return `${Number(size.toPrecision(size >= 999.5 ? 4 : 3))}${units[unit]}`;
}

/** Not `toLocaleString`: its first call delays the first view, and in QuickJS it writes no commas. */
export const grouped = (count: number): string => String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ",");

export const countText = (count: number): string => scaled(count, 1000, ["", "K", "M", "B", "T"]);

export const bytesText = (bytes: number): string =>
  scaled(bytes, 1024, [" B", " KiB", " MiB", " GiB", " TiB"]);

/** The end of a path-like name. */
export const lastSegment = (name: string): string => name.split("/").findLast(Boolean) ?? name;

/** An operator's type where room is short. */
export const shortType = ({ op, short_op }: { op?: string; short_op?: string }): string =>
  short_op ?? op ?? "";
