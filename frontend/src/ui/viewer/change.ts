/** The one way that the picture changes: edit a draft, load what it needs, lay it out, show it. */

import { batch } from "@preact/signals";
import { buildScene } from "../../scene/build";
import { layoutInput, Picture } from "../../scene/picture";
import { refill } from "../../scene/refill";
import { shownBoxes, viewOf } from "../../scene/view";
import type { TraceRequest } from "../../source/api-types";
import { apiSource, type Projection, type Sizes } from "../../source/model";
import { ScopeStore } from "../../source/scope-store";
import { errorText, loadLanguage, words } from "../common/preferences";
import { observed } from "../run/result";
import { askAgain, isPassing } from "./answers";
import { arrange } from "./arrange";
import { foldsFor } from "./folds";
import {
  type Aim,
  analysedWith,
  analysisFailure,
  busy,
  error,
  failedAttempt,
  model,
  type Place,
  type Selection,
  selection,
  shown,
  trace,
  useProxies,
} from "./state";
import { noteViewpoint } from "./visits";

export interface Draft extends Place {
  aim: Aim;
  /** Left out, the selection stays, or moves to the scope that now hides it. */
  selection?: Selection;
  /** Left out, the trace stays. */
  trace?: TraceRequest | null;
  signal: AbortSignal;
}

export type Edit = (draft: Draft) => void | Promise<void>;

export async function openProjection(projection: Projection, signal: AbortSignal): Promise<ScopeStore> {
  const sizes = analysedWith.peek();
  const source = apiSource(model.id, projection, sizes);
  return new ScopeStore(source, await source.overview(signal), sizes);
}

/** The sizes that analysis answered for, when its scopes then failed to arrive. */
let notTakenUp: Sizes | null = null;

/** The draft's scopes again, with what analysis has found. If that fails, the graph goes on without it. */
async function takeUpAnalysis(draft: Draft): Promise<void> {
  const { projection, view, signal } = draft;
  if (draft.store.sizes === analysedWith.peek()) return;
  try {
    const store = await openProjection(projection, signal);
    const open = shownBoxes(view, draft.store.scopes, view.root).filter(
      ({ id, openable }) => openable && view.open.has(id),
    );
    await store.load([view.root, ...open.map(({ id }) => id)], signal);
    draft.store = store;
    notTakenUp = null;
  } catch (cause) {
    signal.throwIfAborted();
    notTakenUp = analysedWith.peek();
    analysedWith.value = draft.store.sizes;
    analysisFailure.value = errorText(cause);
  }
}

export const firstView = ({ overview }: ScopeStore) => viewOf(overview.graphs[0].id, overview.open);

function stillSelected({ store }: Draft, picture: Picture): Selection {
  const before = selection.peek();
  if (!before || !("id" in before) || picture.indexOf(before.drawnAs) >= 0) return before;
  let id = store.parentOf(before.drawnAs);
  while (id !== undefined && picture.indexOf(id) < 0) id = store.parentOf(id);
  return id === undefined ? null : { id, drawnAs: id };
}

async function apply(edit: Edit, first: Projection | undefined, signal: AbortSignal): Promise<void> {
  let place: Place | null = shown.peek();
  if (!place) {
    if (!first) return;
    const store = await openProjection(first, signal);
    place = { projection: first, store, view: firstView(store), direction: "down" };
  }
  const draft: Draft = { ...place, aim: { to: "fit" }, signal };
  await edit(draft);
  await takeUpAnalysis(draft);
  const { projection, store, view, direction, aim } = draft;
  await loadLanguage();
  await store.loadView(view, signal);
  const { unframed } = store.overview;
  const awaitsShapes = !store.sizes && !model.isComparison && !analysisFailure.peek();
  const options = { words: words.peek().scene, proxies: useProxies.peek(), awaitsShapes, unframed };
  const scene = buildScene(view, store.scopes, { ...options, observed: observed.peek() });
  const before = aim.to === "stay" && shown.peek()?.picture;
  const picture =
    (before && refill(before, scene, options.words)) ||
    new Picture(
      scene,
      await arrange(layoutInput(scene, direction, foldsFor(scene, draft)), signal),
      direction,
    );
  noteViewpoint();
  batch(() => {
    if (draft.trace !== undefined) trace.value = draft.trace;
    selection.value = draft.selection === undefined ? stillSelected(draft, picture) : draft.selection;
    shown.value = { projection, store, view, direction, picture, aim };
  });
}

const stay: Edit = (draft) => {
  draft.aim = { to: "stay" };
};

/** Shows what analysis has found in the picture as it stands. */
export const fillIn = (): Promise<void> => change(stay);

export function retryAnalysis(): void {
  if (!analysisFailure.peek()) return;
  batch(() => {
    analysisFailure.value = null;
    if (notTakenUp) analysedWith.value = notTakenUp;
    askAgain();
  });
  if (notTakenUp) void fillIn();
}

interface ChangeOptions {
  /** What to open if nothing is shown yet. */
  first?: Projection;
  /** What Retry does, if not just this change again. */
  retry?(): void;
}

export function fail(cause: unknown, retry?: () => void): void {
  const text = errorText(cause);
  batch(() => {
    error.value = text;
    failedAttempt.value = retry && isPassing(cause) ? { error: text, retry } : null;
  });
}

let queue = Promise.resolve();
let waiting = 0;
let control = new AbortController();

/** Changes run in turn, each on the result of the last. One that fails leaves the picture as it was. */
export function change(edit: Edit, { first, retry }: ChangeOptions = {}): Promise<void> {
  const { signal } = control;
  waiting++;
  busy.value = true;
  queue = queue.then(async () => {
    try {
      signal.throwIfAborted();
      if ((shown.peek() || first) && edit !== stay) error.value = null;
      await apply(edit, first, signal);
    } catch (cause) {
      if (!signal.aborted) fail(cause, retry ?? (() => change(edit)));
    }
    busy.value = --waiting > 0;
  });
  return queue;
}

export function cancelChanges(): void {
  control.abort();
  control = new AbortController();
}
