/** What analysis says about the model. It is asked once the first view is drawn. */

import { computed, effect, signal, untracked } from "@preact/signals";
import { byChange, byMeasure, colourBy } from "../../paint/colouring";
import { THEMES } from "../../paint/theme";
import { themeName, words } from "../common/preferences";
import { asked } from "../viewer/answers";
import { fillIn } from "../viewer/change";
import { analysedWith, analysisFailure, colour, dims, drawn, model, shown, store } from "../viewer/state";
import { dataMeasures } from "./own-data";

export const showCosts = signal(false);

const answer = asked(() => {
  const [source, sizes] = [drawn.value && store.peek()?.source, dims.value];
  if (!source || model.isComparison) return null;
  return async (signal) => ({ sizes, view: await source.analysis(sizes, signal) });
});

export const analysis = computed(() => answer.value.value?.view ?? null);
export const analysing = computed(() => !model.isComparison && (!drawn.value || answer.value.pending));

export function followAnalysis(): void {
  effect(() => {
    const { value, error, pending } = answer.value;
    if (pending || (!value && !error)) return;
    analysedWith.value = value?.sizes ?? null;
    analysisFailure.value = error;
    untracked(fillIn);
  });
  effect(() => {
    const done = !analysing.value && store.value?.sizes === analysedWith.value;
    document.body.dataset.analysis = analysisFailure.value ? "failed" : done ? "done" : "pending";
  });
}

/** The reader's findings at first, and then all of them. */
export const findings = computed(() => analysis.value?.findings ?? store.value?.overview.findings ?? []);

export const colouring = computed(() => {
  const [scene, theme, name] = [shown.value?.picture.scene, THEMES[themeName.value], colour.value];
  if (!scene) return undefined;
  if (model.isComparison) return byChange(scene, theme);
  const text = words.value.scene;
  const own = dataMeasures.value.get(name);
  return own ? byMeasure(scene, own, theme, text) : colourBy(scene, name, theme, text);
});
