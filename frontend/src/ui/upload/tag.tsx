import type { JSX } from "preact";
import type { ModelItem } from "../../source/api-types";
import { uploadWords } from "../text/upload";

/** Marks a model whose weights are not on the server. */
export function WeightsTag({ weights }: Pick<ModelItem, "weights">): JSX.Element | null {
  if (weights === "stored") return null;
  const { tags, why } = uploadWords.value;
  return (
    <span class="tag provenance weights" title={why[weights]}>
      {tags[weights]}
    </span>
  );
}
