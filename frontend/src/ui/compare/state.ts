/** The changes between two models, and moving from one to the next. */

import { computed } from "@preact/signals";
import { comparisonOf } from "../../source/model";
import { asked } from "../viewer/answers";
import { change } from "../viewer/change";
import { reveal } from "../viewer/edits";
import { drawn, model, selectedNode } from "../viewer/state";

export const comparison = asked(() =>
  model.isComparison && drawn.value ? (signal) => comparisonOf(model.id, signal) : null,
);

export const places = computed(() => [
  ...new Set(comparison.value.value?.groups.flatMap((group) => group.places.map(({ id }) => id))),
]);

export const currentPlace = computed(() => places.value.indexOf(selectedNode.value?.id ?? ""));

export function stepThroughChanges(by: 1 | -1): Promise<void> {
  // Worked out in turn, so that quick presses each move one further.
  return change((draft) => {
    const next = currentPlace.value < 0 ? Math.min(0, by) : (currentPlace.value + by) % places.value.length;
    return reveal({ id: places.value.at(next) ?? "" })(draft);
  });
}
