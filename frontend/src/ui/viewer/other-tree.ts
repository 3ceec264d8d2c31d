/** Going between the full tree and the file's own. Both have the same nodes, but not the same scopes. */

import { ApiError } from "../../source/http";
import { destination, isUntouched, viewport } from "../canvas/camera";
import { isAllInView, middleBox } from "../canvas/viewpoint";
import { words } from "../common/preferences";
import type { Edit } from "./change";
import { project, reveal } from "./edits";
import { notice, pathStart, selectedNode, shown, trace } from "./state";

/** The operator in the middle of the canvas, unless the canvas shows an overview. */
function operatorInView(): string | undefined {
  const [picture, size, pose] = [shown.peek()?.picture, viewport.peek(), destination()];
  if (!picture || isUntouched() || isAllInView(picture, size, pose)) return undefined;
  const { boxes } = picture.scene;
  return boxes[middleBox(picture, size, pose, (box) => boxes[box].look === "op")]?.id;
}

export const toggleTree: Edit = async (draft) => {
  const { signal, store: old } = draft;
  const [selected, traced, middle] = [selectedNode.peek()?.id, trace.peek(), operatorInView()];
  await project(draft, { ...draft.projection, tree: draft.projection.tree === "full" ? "declared" : "full" });

  // An id that both trees have may still name two different scopes.
  async function carriesOver(id: string | null | undefined): Promise<boolean> {
    if (!id) return true;
    try {
      const [a, b] = await Promise.all(
        [old, draft.store].map(({ source }) => source.details({ id }, signal)),
      );
      return a.box.kind !== "scope" || (a.box.name === b.box.name && a.box.ops === b.box.ops);
    } catch (cause) {
      if (cause instanceof ApiError && cause.status === 404) return false;
      throw cause;
    }
  }

  const [keepsSelection, keepsStart, ...keepsEnds] = await Promise.all(
    [selected, pathStart.peek(), traced?.id, traced?.to].map(carriesOver),
  );
  if (selected && keepsSelection) {
    await reveal({ id: selected })(draft);
  } else {
    if (middle) await reveal({ id: middle })(draft);
    draft.selection = selected ? null : undefined;
  }
  draft.aim = { to: "keep" };
  if (!keepsStart) pathStart.value = null;
  if (keepsEnds.includes(false)) draft.trace = null;
  if (!keepsStart || draft.trace === null) notice.value = words.peek().viewer.traceCleared;
};
