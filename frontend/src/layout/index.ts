/** A layered layout of nested graphs. docs/layout.md describes its stages and guarantees. */

import { assemble } from "./assemble";
import { LayoutCache } from "./cache";
import { agreeOnPorts, arrangeScopes, drawScopes } from "./scopes";
import { cut } from "./strands";
import type { Layout, LayoutInput } from "./types";

export type { LayoutCache };

/** Keeps solved pieces between layouts. It changes how long they take, never the picture. */
export function createLayoutCache(): LayoutCache {
  return new LayoutCache();
}

export function layout(input: LayoutInput, cache: LayoutCache = createLayoutCache()): Layout {
  const strands = cut(input);
  const arranged = arrangeScopes(input, strands, cache);
  agreeOnPorts(input, arranged, cache);
  const scopes = drawScopes(input, arranged, cache);
  cache.trim();
  return assemble(input, scopes, strands.roots);
}
