/** A layered layout of nested graphs. docs/layout.md describes its stages and guarantees. */

import { assemble } from "./assemble";
import { LayoutCache } from "./cache";
import { bestFit, foldsBefore } from "./fit";
import { agreeOnPorts, arrangeScopes, drawScopes, type Folding } from "./scopes";
import { cut } from "./strands";
import type { Layout, LayoutInput } from "./types";
import { withUnframed } from "./unframed";

export type { LayoutCache };

/** Keeps solved pieces between layouts. It changes how long they take, never the picture. */
export function createLayoutCache(): LayoutCache {
  return new LayoutCache();
}

export function layout(input: LayoutInput, cache: LayoutCache = createLayoutCache()): Layout {
  return withUnframed(input, (framed) => solve(framed, cache));
}

function solve(input: LayoutInput, cache: LayoutCache): Layout {
  const { folds = [] } = input;
  const strands = cut(input);
  const arranged = arrangeScopes(input, strands, cache);
  agreeOnPorts(input, arranged, cache);
  const draw = (folding?: Folding, tight?: boolean) => drawScopes(input, arranged, cache, folding, tight);
  const scopes = Array.isArray(folds) ? draw(foldsBefore(folds)) : bestFit(input, folds, draw);
  cache.trim();
  return assemble(input, scopes, strands.roots);
}
