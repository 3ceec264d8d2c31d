/** What the viewer knows of the team features. */

import { computed, signal } from "@preact/signals";
import { pinnedBoxes } from "../../scene/pins";
import type { Comment, ModelItem } from "../../source/api-types";
import { visitor } from "../../source/visitor";
import { model, shown } from "../viewer/state";

export const isShared = visitor.role === "shared";
/** Whether the rest of the library is within reach. */
export const hasLibrary = !model.isEmbedded && !(isShared && !visitor.name);
/** Whether this is a stored model, seen by someone who may read what is attached to it. */
export const hasNotes = !model.isEmbedded && !model.isComparison && !isShared;

export const item = signal<ModelItem | null>(null);
export const comments = signal<Comment[]>([]);
export const showComments = signal(false);
export const teamDialog = signal<"views" | "share" | "edit" | null>(null);
/** The node whose comment field is open and is to take the focus. */
export const commentingOn = signal<{ id: string } | null>(null);

/** By comment. */
export const carriers = computed(() => (shown.value ? pinnedBoxes(shown.value.picture, comments.value) : []));

/** By the index of a box. */
export const commentCounts = computed(() => {
  if (!carriers.value.length) return undefined;
  const counts = new Map<number, number>();
  for (const index of carriers.value) if (index >= 0) counts.set(index, (counts.get(index) ?? 0) + 1);
  return counts;
});
