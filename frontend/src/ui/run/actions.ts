/** Starting a run, moving among its culprits, and saving a part of the model. */

import { batch, computed, signal } from "@preact/signals";
import { caseOf, cutOf, type Part, type RunRequest, running, runOnServer } from "../../source/run";
import { errorText, words } from "../common/preferences";
import { isShared } from "../team/state";
import { change, fail } from "../viewer/change";
import { keepPlace, reveal } from "../viewer/edits";
import { colour, dims, model, notice, selectedNode, shown, store, trace } from "../viewer/state";
import { colourOf, result, showRun } from "./result";

export const format = computed(() => store.value?.overview.format ?? "");
export const isRunnable = computed(() => !isShared && Object.hasOwn(running.runs, format.value));
export const isCuttable = computed(
  () => !isShared && !model.isComparison && running.cuts.includes(format.value),
);

export const choices = signal<Omit<RunRequest, "sizes">>({ files: [], seed: 0, rtol: 1e-4, atol: 0 });
export const underWay = signal<{ done: number | null; cancel(): void } | null>(null);
export const failure = signal<string | null>(null);

export async function startRun(): Promise<void> {
  if (underWay.value) return;
  const [asked, control] = [{ ...choices.value, sizes: dims.value }, new AbortController()];
  const report = (done: number | null): void => {
    underWay.value = { done, cancel: () => control.abort() };
  };
  failure.value = null;
  report(null);
  try {
    const found = await runOnServer(model.id, asked, report, control.signal);
    batch(() => {
      result.value = { ...found, asked };
      if (!colour.value.startsWith("run.")) colour.value = colourOf(found.diff ? "added" : "range");
    });
    const { run, diff } = found;
    const refused = diff?.refused?.model === "b" ? diff.refused : run?.refused;
    const id = refused?.id ?? run?.first_non_finite?.id ?? diff?.culprits[0]?.id_b;
    void change(id ? reveal({ id }) : keepPlace);
  } catch (cause) {
    if (!control.signal.aborted) failure.value = errorText(cause);
  }
  underWay.value = null;
}

export function clearRun(): void {
  batch(() => {
    result.value = null;
    if (colour.value.startsWith("run.")) colour.value = "";
  });
  void change(keepPlace);
}

export const culprits = computed(() => (showRun.value && result.value?.diff?.culprits) || []);

export const currentCulprit = computed(() =>
  culprits.value.findIndex(({ id_b }) => id_b === selectedNode.value?.id),
);

export function stepThroughCulprits(by: 1 | -1): Promise<void> {
  // Worked out in turn, so that quick presses each move one further.
  return change((draft) => {
    const [at, count] = [currentCulprit.value, culprits.value.length];
    const next = ((at < 0 ? Math.min(0, by) : at + by) + count) % count;
    return reveal({ id: culprits.value[next].id_b })(draft);
  });
}

/** What a cut would hold: the traced path, the selection, or all that is in view. */
export const chosenPart = computed((): { kind: "path" | "selection" | "view" | "model"; query: Part } => {
  const [path, id, root] = [trace.value, selectedNode.value?.id, shown.value?.view.root];
  const tree = shown.value?.projection.tree ?? "full";
  if (path?.to) return { kind: "path", query: { from: path.id, to: path.to, tree } };
  if (id) return { kind: "selection", query: { scope: id, tree } };
  const isWhole = !root || root === store.value?.overview.graphs[0].id;
  return isWhole ? { kind: "model", query: {} } : { kind: "view", query: { scope: root, tree } };
});

async function download(asked: Promise<Response>): Promise<void> {
  notice.value = words.value.exporting.preparing;
  try {
    const response = await asked;
    const name = /filename\*?=(?:utf-8''|")([^";]+)/.exec(response.headers.get("Content-Disposition") ?? "");
    const href = URL.createObjectURL(await response.blob());
    Object.assign(document.createElement("a"), {
      href,
      download: decodeURIComponent(name?.[1] ?? ""),
    }).click();
    URL.revokeObjectURL(href);
  } catch (cause) {
    fail(cause);
  }
}

export const saveCut = (): Promise<void> => download(cutOf(model.id, chosenPart.value.query));

/** The server keeps no run, so it repeats this one. */
export async function saveCase(): Promise<void> {
  if (result.value) await download(caseOf(model.id, chosenPart.value.query, result.value.asked));
}
