/** Whether a comparison is coloured by how far its weights moved, or by its edits. */

import { computed, signal } from "@preact/signals";
import { colour } from "../viewer/state";

/** The server's choice, which holds until the user makes one. */
export const driftLeads = signal(false);

export const showsDrift = computed(() => colour.value === "drift" || (!colour.value && driftLeads.value));
