/** Which part of a model is on screen, and how far it is open. */

import type { Box, ScopeView } from "../source/api-types";

export type Scopes = ReadonlyMap<string, ScopeView>;

export interface View {
  /** The graph or scope that fills the canvas. */
  root: string;
  open: ReadonlySet<string>;
  /** Repeats that show all their members. */
  unrolled: ReadonlySet<string>;
  /** The member that each other repeat shows, if not its first. */
  members: ReadonlyMap<string, number>;
}

export const viewOf = (root: string, open: Iterable<string> = []): View => ({
  root,
  open: new Set(open),
  unrolled: new Set(),
  members: new Map(),
});

/** The position of the one member that an open repeat shows, or null if all children show. */
export function shownMember(view: View, box: Box | null, scope: ScopeView): number | null {
  if (box?.origin !== "repeat" || view.unrolled.has(box.id) || scope.boxes.length < 2) return null;
  return Math.min(view.members.get(box.id) ?? 0, scope.boxes.length - 1);
}

export function shownChildren(view: View, box: Box | null, scope: ScopeView): Box[] {
  const member = shownMember(view, box, scope);
  return member === null ? scope.boxes : [scope.boxes[member]];
}

/** Every box on screen below a scope, parents first. Open scopes that are not loaded end the walk. */
export function shownBoxes(view: View, scopes: Scopes, id: string, box: Box | null = null): Box[] {
  const start = scopes.get(id);
  const found = start ? [...shownChildren(view, box, start)] : [];
  for (const child of found) {
    const scope = view.open.has(child.id) ? scopes.get(child.id) : undefined;
    if (scope) for (const inner of shownChildren(view, child, scope)) found.push(inner);
  }
  return found;
}
