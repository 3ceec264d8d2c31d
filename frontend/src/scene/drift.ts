/** How far weights moved between two models, as a share of their length before. */

import type { BoxDrift } from "../source/api-types";
import { drawnBy, sumOver } from "./measures";
import type { SceneBox } from "./types";

export const relative = ({ moved, before }: BoxDrift): number => (moved ? Math.sqrt(moved / before) : 0);

export function percentText(share: number): string {
  if (!Number.isFinite(share)) return "∞";
  if (share > 0 && share < 1e-6) return "<0.0001%";
  return `${Number((100 * share).toPrecision(share < 0.01 ? 2 : 3))}%`;
}

/** A star marks a figure that leaves out some weights. */
export const driftText = (drift: BoxDrift): string =>
  drift.measured ? `${percentText(relative(drift))}${drift.unmeasured ? "*" : ""}` : "?";

/** Undefined for a box without weights. */
export function driftOf(box: SceneBox): BoxDrift | undefined {
  if (!drawnBy(box).some(({ drift }) => drift)) return undefined;
  const sum = (field: keyof BoxDrift): number => sumOver(box, ({ drift }) => drift?.[field]);
  return {
    moved: sum("moved"),
    before: sum("before"),
    measured: sum("measured"),
    unmeasured: sum("unmeasured"),
  };
}
