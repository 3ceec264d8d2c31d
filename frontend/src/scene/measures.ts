/** The numbers that a graph can be coloured and sorted by. */

import type { Box, Costs } from "../source/api-types";
import { bytesText, countText } from "./format";
import type { SceneBox } from "./types";

export interface Measure {
  /** Null where it is not known. */
  of(box: Box): number | null;
  text(value: number): string;
  /** Whether `of` leaves something out. */
  isPartial?(box: Box): boolean;
  /** Several boxes have the greatest of their values, and not the sum. */
  isPeak?: boolean;
  /** Above what each step of colour begins, if that does not depend on what is in view. */
  floor?(step: number): number;
}

export const COST_NAMES = ["params", "weight_bytes", "macs", "activation_bytes"] as const;
export type CostName = (typeof COST_NAMES)[number];

export const isCost = (name: string): name is CostName => COST_NAMES.some((cost) => cost === name);

const LEFT_OUT = {
  params: "unknown_weights",
  weight_bytes: "unknown_weights",
  macs: "uncounted",
  activation_bytes: "unsized",
} as const satisfies Record<CostName, keyof Costs>;

/** Whether a sum leaves out operators that could not be counted. */
export const isPartial = (costs: Costs, name: CostName): boolean => Boolean(costs[LEFT_OUT[name]]);

/** A sum that leaves something out ends in a plus, and is a question mark if it has nothing else. */
export const marked = (value: number, isPartial: boolean, text: (value: number) => string): string =>
  isPartial ? (value ? `${text(value)}+` : "?") : text(value);

export const costMeasure = (name: CostName): Measure => ({
  of: (box) => box.costs?.[name] ?? null,
  isPartial: ({ costs }) => !!costs && (costs[name] === null || isPartial(costs, name)),
  text: name.endsWith("bytes") ? bytesText : countText,
});

export const formulaOf = (costs: Costs, name: CostName): string | undefined =>
  name === "macs" ? costs.macs_formula : name === "activation_bytes" ? costs.activation_formula : undefined;

/** The model's boxes that a box of the scene draws. */
export const drawnBy = ({ box, members }: SceneBox): Box[] => members ?? (box ? [box] : []);

export const sumOver = (box: SceneBox, of: (box: Box) => number | null | undefined): number =>
  drawnBy(box).reduce((sum, each) => sum + (of(each) ?? 0), 0);
