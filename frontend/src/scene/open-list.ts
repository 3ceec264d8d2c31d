/**
 * The open scopes as a short list for a link: `id` opens one scope, `id*` it and all scopes below,
 * and `!id` keeps one closed under a star. A star opens no calls, which could go on for ever.
 */

import type { Box } from "../source/api-types";
import { type Scopes, shownChildren, type View } from "./view";

/** The shortest lists for a box, when a star above it is not in force and when one is. */
type Lists = [plain: string[], starred: string[]];

const shorter = (a: string[], b: string[]): string[] => (b.length < a.length ? b : a);

export function writeOpenList(view: View, scopes: Scopes): string[] {
  function below(id: string, box: Box | null): Lists {
    const scope = scopes.get(id);
    const lists = scope ? shownChildren(view, box, scope).map(forBox) : [];
    return [lists.flatMap(([plain]) => plain), lists.flatMap(([, starred]) => starred)];
  }

  function forBox(box: Box): Lists {
    const inherits = box.kind === "scope";
    if (!view.open.has(box.id)) return [[], inherits ? [`!${box.id}`] : []];
    const [plain, starred] = below(box.id, box);
    const named = shorter([box.id, ...plain], [`${box.id}*`, ...starred]);
    return [named, inherits ? shorter(named, starred) : named];
  }

  const [plain, starred] = below(view.root, null);
  return shorter(plain, ["*", ...starred]);
}

export interface Opening {
  open: boolean;
  /** Whether a star is in force below it. */
  starred: boolean;
}

export function readOpenList(list: string[]): {
  starred: boolean;
  decide(box: Box, starred: boolean): Opening;
} {
  const entries = new Set(list);
  return {
    starred: entries.has("*"),
    decide(box, starred) {
      if (!box.openable) return { open: false, starred: false };
      if (entries.has(`${box.id}*`)) return { open: true, starred: true };
      if (entries.has(box.id)) return { open: true, starred: false };
      const open = starred && box.kind === "scope" && !entries.has(`!${box.id}`);
      return { open, starred: open };
    },
  };
}
