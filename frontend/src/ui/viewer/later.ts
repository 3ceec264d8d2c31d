/** The parts that the first picture does not need, which are fetched once it is drawn. */

import { signal } from "@preact/signals";
import { words } from "../common/preferences";
import type * as Parts from "./later-parts";

export const later = signal<typeof Parts | null>(null);

export async function loadLater(): Promise<void> {
  try {
    // Saving a picture must work even when the server has gone.
    [later.value] = await Promise.all([import("./later-parts"), import("../../export/download")]);
  } catch {
    throw new Error(words.peek().viewer.partsFailed);
  }
}
