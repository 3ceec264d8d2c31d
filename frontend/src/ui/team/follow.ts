/** Keeps the model's comments and library entry up to date. */

import { computed, effect, signal } from "@preact/signals";
import { getModel } from "../../source/catalogue";
import type { Projection } from "../../source/model";
import { listComments } from "../../source/notes";
import { visitor } from "../../source/visitor";
import { showCosts } from "../analysis/state";
import { errorText, words } from "../common/preferences";
import { error, model, shown } from "../viewer/state";
import { comments, item, showComments } from "./state";

const POLL_MS = 20_000;

export const projection = computed<Projection>(() => shown.value?.projection ?? { tree: "full", hide: null });
export const commentsFailure = signal<string | null>(null);

let latest = 0;

export async function refreshComments(): Promise<void> {
  const turn = ++latest;
  try {
    const found = await listComments(model.id, projection.value);
    if (turn !== latest) return;
    commentsFailure.value = null;
    // An equal list would only paint the graph again.
    if (JSON.stringify(found) !== JSON.stringify(comments.peek())) comments.value = found;
  } catch (cause) {
    if (turn !== latest) return;
    commentsFailure.value = errorText(cause);
    // Otherwise a graph without badges would pass for one without comments.
    if (turn === 1) error.value = words.peek().viewer.teamFailed;
  }
}

export function followTeam(): void {
  getModel(model.id).then(
    (found) => {
      item.value = found;
    },
    (cause) => {
      error.value = errorText(cause);
    },
  );
  projection.subscribe(() => void refreshComments());
  const look = (): unknown => document.hidden || refreshComments();
  document.addEventListener("visibilitychange", look);
  if (visitor.hasAccounts) setInterval(look, POLL_MS);
  // The two drawers have the same place.
  effect(() => {
    if (showComments.value) showCosts.value = false;
  });
  effect(() => {
    if (showCosts.value) showComments.value = false;
  });
}
