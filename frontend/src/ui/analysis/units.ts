/** A user's value as text, in the unit that suits its size. */

import { bytesText, countText } from "../../scene/format";

/** Each unit is `step` times the one before. */
const LADDERS = [
  { step: 1000, units: ["ns", "µs", "ms", "s"] },
  { step: 1024, units: ["B", "KiB", "MiB", "GiB", "TiB"] },
  { step: 1000, units: ["B", "kB", "MB", "GB", "TB"] },
];

const digits = (value: number): string => `${Number(value.toPrecision(Math.abs(value) >= 999.5 ? 4 : 3))}`;

export function valueText(value: number, unit: string): string {
  if (unit === "B") return bytesText(value);
  const name = unit === "KB" ? "kB" : unit;
  const ladder = LADDERS.find(({ units }) => units.includes(name));
  if (!ladder) return `${Math.abs(value) >= 1000 ? countText(value) : digits(value)} ${unit}`.trim();
  const { step, units } = ladder;
  let [size, at] = [value, units.indexOf(name)];
  for (; size && Math.abs(size) < 1 && at > 0; at--) size *= step;
  for (; Math.abs(size) >= step - 0.5 && at < units.length - 1; at++) size /= step;
  return `${digits(size)} ${units[at]}`;
}
