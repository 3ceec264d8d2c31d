/** What analysis says about the model. It is asked once the first view is drawn. */

import { computed, effect, signal, untracked } from "@preact/signals";
import { byChange, byDrift, byMeasure, colourBy } from "../../paint/colouring";
import { THEMES } from "../../paint/theme";
import type { FindingView } from "../../source/api-types";
import { scanWeights } from "../../source/scan";
import { themeName, words } from "../common/preferences";
import { showsDrift } from "../compare/shows-drift";
import { asked } from "../viewer/answers";
import { fillIn } from "../viewer/change";
import {
  analysedWith,
  analysisFailure,
  colour,
  dims,
  drawn,
  model,
  shown,
  store,
  weights,
} from "../viewer/state";
import { dataMeasures } from "./own-data";

export const showCosts = signal(false);

/** Set once shapes and costs are in the picture, so that reading the weights delays neither. */
const mayScan = signal(false);
const scan = asked(() =>
  mayScan.value && weights.value === "stored" ? (signal) => scanWeights(model.id, signal) : null,
);
const hasScanFound = computed(() => scan.value.value === true);
const weightsAtFirst = weights.peek();

const answer = asked(() => {
  // The picture takes an answer up if its sizes are a new list.
  const sizes = hasScanFound.value || weights.value !== weightsAtFirst ? [...dims.value] : dims.value;
  const source = drawn.value && store.peek()?.source;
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
    if (done && analysedWith.value && !model.isEmbedded) mayScan.value = true;
    const isScanned = done && (scan.value.value !== null || weights.value === "withheld");
    document.body.dataset.scan = scan.value.error ? "failed" : isScanned ? "done" : "pending";
  });
}

/** The reader's findings at first, and then all of them. */
export const findings = computed((): FindingView[] => {
  const found = analysis.value?.findings ?? store.value?.overview.findings ?? [];
  const cause = scan.value.error;
  if (!cause) return found;
  const message = words.value.weight.notScanned(cause);
  return [...found, { code: "unread-weights", severity: "info", message, node: null }];
});

export const colouring = computed(() => {
  const [scene, theme, name] = [shown.value?.picture.scene, THEMES[themeName.value], colour.value];
  if (!scene) return undefined;
  const text = words.value.scene;
  const own = dataMeasures.value.get(name);
  if (own) return byMeasure(scene, own, theme, text);
  if (model.isComparison) return showsDrift.value ? byDrift(scene, theme, text) : byChange(scene, theme);
  return colourBy(scene, name, theme, text);
});
