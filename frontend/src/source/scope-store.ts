/** The scopes of one projection that have arrived so far. */

import { readOpenList } from "../scene/open-list";
import { shownBoxes, shownChildren, type View } from "../scene/view";
import type { Box, Overview, ScopeView } from "./api-types";
import type { ModelSource, Sizes } from "./model";

export class ScopeStore {
  readonly scopes = new Map<string, ScopeView>();
  private readonly boxes = new Map<string, { box: Box; parent: string }>();

  constructor(
    readonly source: ModelSource,
    readonly overview: Overview,
    /** What its scopes were analysed with; null if they were not. */
    readonly sizes: Sizes | null = null,
  ) {
    this.keep(overview.scopes);
  }

  private keep(arrived: ScopeView[]): void {
    for (const scope of arrived) {
      this.scopes.set(scope.id, scope);
      for (const box of scope.boxes) this.boxes.set(box.id, { box, parent: scope.id });
    }
  }

  box(id: string): Box | null {
    return this.boxes.get(id)?.box ?? null;
  }

  parentOf(id: string): string | undefined {
    return this.boxes.get(id)?.parent;
  }

  async load(ids: string[], signal: AbortSignal, deep = false): Promise<void> {
    const missing = ids.filter((id) => !this.scopes.has(id));
    if (missing.length) this.keep(await this.source.scopes(missing, deep, signal));
  }

  /** Loads what a view shows, level by level, so an id that no longer exists is never asked for. */
  async loadView(view: View, signal: AbortSignal): Promise<void> {
    let missing = [view.root];
    do {
      await this.load(missing, signal);
      const asked = new Set(missing);
      missing = shownBoxes(view, this.scopes, view.root)
        .filter(({ id, openable }) => openable && view.open.has(id) && !this.scopes.has(id) && !asked.has(id))
        .map(({ id }) => id);
    } while (missing.length);
  }

  /** Opens what an open list names below `from`, and unrolls the repeats that `unrolls` accepts. */
  async applyOpenList(
    view: View,
    from: string,
    list: string[],
    unrolls: (id: string) => boolean,
    signal: AbortSignal,
  ): Promise<View> {
    const { starred, decide } = readOpenList(list);
    const [open, unrolled] = [new Set(view.open), new Set(view.unrolled)];
    const next = { ...view, open, unrolled };
    let level = [{ id: from, starred }];
    while (level.length) {
      // A repeat that stays rolled up needs one member, not the subtrees of all of them.
      const whole = level.filter(({ id, starred }) => starred && unrolls(id)).map(({ id }) => id);
      await this.load(whole, signal, true);
      await this.load(
        level.map(({ id }) => id),
        signal,
      );
      level = level.flatMap(({ id, starred }) => {
        const [box, scope] = [id === view.root ? null : this.box(id), this.scopes.get(id)];
        if (box) open.add(id);
        if (box?.origin === "repeat" && unrolls(id)) unrolled.add(id);
        const children = scope ? shownChildren(next, box, scope) : [];
        return children
          .map((child) => ({ id: child.id, ...decide(child, starred) }))
          .filter((child) => child.open);
      });
    }
    return next;
  }
}
