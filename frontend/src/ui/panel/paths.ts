/** Long paths, shortened so that neighbours in a list can still be told apart. */

import { type Font, fitText, textWidth } from "../../scene/text";

/** Leaves out levels from the start, but neither the last nor one where a neighbour's path parts from this. */
export function tellingPath(path: string[], neighbours: string[][], font: Font, width: number): string {
  const telling = new Set(neighbours.map((other) => path.findIndex((level, at) => level !== other[at])));
  telling.add(path.length - 1);
  const upTo = (cut: number): string =>
    path
      .map((level, at) => (at < cut && !telling.has(at) ? "…" : level))
      .filter((level, at, levels) => level !== "…" || levels[at - 1] !== "…")
      .join("/");
  // No row has room for more levels than this.
  let cut = Math.max(0, path.length - 40);
  while (cut < path.length && textWidth(upTo(cut), font) > width) cut++;
  return fitText(upTo(cut), font, width);
}

/** A module of one operator is no scope, so only the operator's name has it: `up_proj` in `mlp/up_proj/MatMul`. */
export function moduleLeftOut(name: string, scope: string): string {
  const module = name.split("/").at(-2) ?? "";
  return scope.split("/").includes(module) ? "" : module;
}
