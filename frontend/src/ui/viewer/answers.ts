/** What the server says about the selection, the search and the trace, kept up to date. */

import { computed, effect, type ReadonlySignal, signal } from "@preact/signals";
import type { Marking } from "../../paint/brush";
import { markCounts, markedRoutes } from "../../scene/emphasis";
import { ApiError } from "../../source/http";
import { errorText, words } from "../common/preferences";
import { model, query, selectedBox, selection, shown, store, trace } from "./state";

export interface Answer<T> {
  value: T | null;
  error: string | null;
  pending: boolean;
  /** There if the error may pass. */
  retry?(): void;
}

const NOTHING = { value: null, error: null, pending: false };
const MOST_TENSORS = 20;
const TYPING_MS = 120;

/** Whether the same request could succeed later: the fault lay with the network or the server. */
export const isPassing = (cause: unknown): boolean =>
  cause instanceof ApiError && (cause.status >= 500 || [0, 408, 429].includes(cause.status));

const retries = signal(0);

/** Asks every question that failed once more. They tend to fail together. */
export function askAgain(): void {
  retries.value = retries.peek() + 1;
}

/**
 * `question` reads signals and returns how to ask, or null. The last answer stays until the next
 * arrives, so that panels do not flicker. A question that overtakes an unanswered one waits for
 * `delay`, so that fast typing does not pile up work on the server.
 */
export function asked<T>(
  question: () => ((signal: AbortSignal) => Promise<T>) | null,
  delay = 0,
): ReadonlySignal<Answer<T>> {
  const answer = signal<Answer<T>>(NOTHING);
  const attempt = signal(0);
  retries.subscribe(() => {
    if (answer.peek().error) attempt.value = attempt.peek() + 1;
  });
  effect(() => {
    attempt.value;
    const ask = question();
    const overtakes = answer.peek().pending;
    answer.value = ask ? { ...answer.peek(), pending: true } : NOTHING;
    if (!ask) return;
    const control = new AbortController();
    const settle = (value: T | null, error: string | null, retry?: () => void): void => {
      if (!control.signal.aborted) answer.value = { value, error, pending: false, retry };
    };
    const send = (): void => {
      ask(control.signal).then(
        (value) => settle(value, null),
        (cause) => settle(null, errorText(cause), isPassing(cause) ? askAgain : undefined),
      );
    };
    let timer = 0;
    if (overtakes) timer = setTimeout(send, delay);
    else queueMicrotask(() => control.signal.aborted || send()); // a timer would wait for the next frame
    return () => {
      clearTimeout(timer);
      control.abort();
    };
  });
  return answer;
}

export const details = asked(() => {
  const [source, selected] = [store.value?.source, selection.value];
  if (!source || !selected) return null;
  return async (signal) =>
    "id" in selected
      ? { node: await source.details({ id: selected.id }, signal) }
      : {
          tensors: await Promise.all(
            selected.tensors.slice(0, MOST_TENSORS).map((key) => source.tensor(key, signal)),
          ),
          total: selected.tensors.length,
        };
});

// A selected scope is likely to be opened next. The file's own scopes can be of any size, so they wait.
asked(() => {
  const [scopes, box] = [store.value, selectedBox.value];
  if (!scopes || !box?.openable || shown.peek()?.projection.tree !== "full") return null;
  return (signal) => scopes.load([box.id], signal);
}, TYPING_MS);

/** An empty search has the server build its index, before the first letter is typed. */
export function prepareSearch(): void {
  if (model.isEmbedded) return;
  store
    .peek()
    ?.source.search("", false)
    .catch(() => {});
}

export const results = asked(() => {
  const [source, { text, regex }] = [store.value?.source, query.value];
  if (!source || !text.trim()) return null;
  const english = words.value.scene.untranslated(text);
  return async (signal) => {
    const found = await source.search(text, regex, signal);
    if (found.total || english === text) return { ...found, q: text, regex };
    // The server knows the labels on the canvas only in English.
    return { ...(await source.search(english, regex, signal)), q: english, regex };
  };
}, TYPING_MS);

/** A search is marked once its results are in, so that marks do not race the typing. */
const searchResult = computed(() => results.value.value);

export const marks = asked(() => {
  const [now, traced] = [shown.value, trace.value];
  const found = traced ? null : searchResult.value;
  const wanted = traced ? { trace: traced } : found && { search: { q: found.q, regex: found.regex } };
  if (!now || !wanted) return null;
  const frames = now.picture.scene.boxes.filter((box) => box.look === "frame");
  const scopes = [now.view.root, ...frames.map((box) => box.id)];
  return async (signal) => {
    const { total, counts } = await now.store.source.marks({ scopes, ...wanted }, signal);
    return { kind: traced ? ("trace" as const) : ("search" as const), total, counts: new Map(counts) };
  };
});

export const marking = computed<Marking | undefined>(() => {
  const [picture, found] = [shown.value?.picture, marks.value.value];
  if (!picture || !found) return undefined;
  const counts = markCounts(picture, found.counts);
  return {
    kind: found.kind,
    counts,
    segments: found.kind === "trace" ? markedRoutes(picture, counts) : new Set(),
  };
});
