/** Which box of a picture carries the badge of a comment. */

import type { Comment } from "../source/api-types";
import type { Picture } from "./picture";

/**
 * For each comment, the index of its own box or else of the innermost one that hides it: a closed scope,
 * or the members that a repeat does not show. -1 if it lies outside the picture.
 */
export function pinnedBoxes(picture: Picture, comments: Pick<Comment, "on" | "within">[]): number[] {
  if (!comments.length) return [];
  const folded = new Map<string, number>();
  picture.scene.boxes.forEach(({ look, standsFor = [] }, index) => {
    if (look === "rest") for (const id of standsFor) folded.set(id, index);
  });
  const indexOf = (id: string): number => {
    const index = folded.get(id) ?? picture.indexOf(id);
    // An unframed scope has no corner for a badge, so the first box in it carries that.
    const { boxes } = picture.scene;
    return boxes[index]?.unframed
      ? boxes.findIndex((box, at) => !box.unframed && picture.within(at, index))
      : index;
  };
  return comments.map(
    ({ on, within }) => [on.id, ...[...within].reverse()].map(indexOf).find((index) => index >= 0) ?? -1,
  );
}
