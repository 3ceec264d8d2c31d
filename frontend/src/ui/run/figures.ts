/** A run's numbers as text, and gathered for the scopes around their operators. */

import type { RunTensor } from "../../source/api-types";

export function numberText(value: number): string {
  const size = Math.abs(value);
  if (!size || (Number.isInteger(value) && size < 1e6)) return `${value}`;
  const isPlain = size >= 1e-3 && size < 1e5;
  return isPlain ? `${Number(value.toPrecision(3))}` : value.toExponential(1).replace("+", "");
}

export const rangeText = ({ minimum, maximum }: RunTensor): string =>
  minimum === null || maximum === null ? "" : [...new Set([minimum, maximum].map(numberText))].join(" … ");

/** For an edge, where there is room for only what matters most. */
export const noteText = (tensor: RunTensor): string =>
  tensor.nans ? "NaN" : tensor.infinities ? "∞" : rangeText(tensor);

export const largestOf = ({ minimum, maximum, nans, infinities }: RunTensor): number =>
  nans || infinities ? Number.POSITIVE_INFINITY : Math.max(-(minimum ?? 0), maximum ?? 0);

/** Each value goes to its box and to every scope around it. */
export function gathered(
  values: [id: string, value: number | null][],
  parents: ReadonlyMap<string, string>,
  combine: (a: number, b: number) => number,
): Map<string, number> {
  const found = new Map<string, number>();
  for (const [start, value] of values) {
    if (value === null) continue;
    for (let id: string | undefined = start; id !== undefined; id = parents.get(id))
      found.set(id, combine(found.get(id) ?? 0, value));
  }
  return found;
}
