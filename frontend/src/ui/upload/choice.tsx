import type { JSX } from "preact";
import "../../styles/upload.css";
import { remembered, storageKey } from "../common/preferences";
import { uploadWords } from "../text/upload";

const NAME = "graph-only";

export const graphOnly = remembered(NAME, false);

// A model can be passed to a new tab, which must make the choice that this one shows.
addEventListener("storage", ({ key, newValue }) => {
  if (key === storageKey(NAME)) graphOnly.value = newValue === "true";
});

export function GraphOnlyChoice(): JSX.Element {
  const text = uploadWords.value;
  return (
    <div class="graph-only">
      <label>
        <input
          type="checkbox"
          checked={graphOnly.value}
          onChange={({ currentTarget }) => {
            graphOnly.value = currentTarget.checked;
          }}
        />
        {text.graphOnly}
      </label>
      {graphOnly.value && <span class="muted">{text.graphOnlyHint}</span>}
    </div>
  );
}
