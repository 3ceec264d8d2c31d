/** Says that a graph was derived, or that there is none. */

import type { JSX } from "preact";
import { checkpointWords } from "../text/checkpoints";
import { store } from "../viewer/state";

/** For the bar, which is in view even when the panel is not. */
export function ProvenanceTag(): JSX.Element | null {
  const overview = store.value?.overview;
  if (!overview || overview.provenance === "file") return null;
  const { tags, reason } = checkpointWords.value;
  return (
    <span class="tag provenance" title={reason(overview.provenance_reason)}>
      {tags[overview.provenance]}
    </span>
  );
}

export function ProvenanceNote(): JSX.Element | null {
  const reason = store.value?.overview.provenance_reason;
  return reason ? <p class="provenance-note muted">{checkpointWords.value.reason(reason)}</p> : null;
}
