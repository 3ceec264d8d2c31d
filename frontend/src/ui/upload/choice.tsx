import type { JSX } from "preact";
import "../../styles/upload.css";
import { remembered } from "../common/preferences";
import { uploadWords } from "../text/upload";

export const graphOnly = remembered("graph-only", false);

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
