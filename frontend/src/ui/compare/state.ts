/** The changes between two models, and moving from one to the next. */

import { computed, signal } from "@preact/signals";
import { comparisonOf, costComparisonOf } from "../../source/model";
import { asked, details } from "../viewer/answers";
import { change } from "../viewer/change";
import { reveal } from "../viewer/edits";
import { dims, drawn, model, selectedNode, shown } from "../viewer/state";

export const comparison = asked(() =>
  model.isComparison && drawn.value ? (signal) => comparisonOf(model.id, signal) : null,
);

export const modelCosts = asked(() => {
  const sizes = dims.value;
  return model.isComparison && drawn.value ? (signal) => costComparisonOf(model.id, sizes, {}, signal) : null;
});

const tree = computed(() => shown.value?.projection.tree ?? "full");

const selectedScope = computed(() => {
  const box = model.isComparison ? details.value.value?.node?.box : undefined;
  return box && !["op", "input", "output", "weight"].includes(box.kind) ? box.id : null;
});

export const scopeCosts = asked(() => {
  const scope = selectedScope.value;
  if (!scope) return null;
  const [sizes, part] = [dims.value, { scope, tree: tree.value }];
  return (signal) => costComparisonOf(model.id, sizes, part, signal);
});

/** One for each edit in the list. A node that was changed and also renamed is there twice. */
export const places = computed(
  () =>
    comparison.value.value?.groups.flatMap((group) => group.places.map(({ id }) => ({ id, group }))) ?? [],
);

const lastStep = signal(-1);

export const currentPlace = computed(() => {
  const isSelected = (place?: { id: string }): boolean => place?.id === (selectedNode.value?.id ?? "");
  return isSelected(places.value[lastStep.value]) ? lastStep.value : places.value.findIndex(isSelected);
});

export function stepThroughChanges(by: 1 | -1): Promise<void> {
  // Worked out in turn, so that quick presses each move one further.
  return change((draft) => {
    const count = places.value.length;
    lastStep.value = ((currentPlace.value < 0 ? Math.min(0, by) : currentPlace.value + by) + count) % count;
    return reveal({ id: places.value[lastStep.value].id })(draft);
  });
}
