/** Asking the server from a component. */

import { useSignal } from "@preact/signals";
import { useEffect, useRef } from "preact/hooks";
import { errorText } from "./preferences";

const DOUBLE_CLICK_MS = 600;
let steadyUntil = 0;

/** After a click that removes a row. The next one must not slide under the second click of a double one. */
export function holdRows(): void {
  steadyUntil = performance.now() + DOUBLE_CLICK_MS;
}

export async function rowsMayMove(): Promise<void> {
  while (performance.now() < steadyUntil)
    await new Promise((resolve) => setTimeout(resolve, steadyUntil - performance.now()));
}

export interface Task {
  busy: boolean;
  error: string | null;
  /** Does nothing while earlier work is under way, so that a double click acts once. */
  run(work: () => Promise<unknown>): Promise<void>;
}

export function useTask(): Task {
  const [busy, error] = [useSignal(false), useSignal<string | null>(null)];
  async function run(work: () => Promise<unknown>): Promise<void> {
    if (busy.peek()) return;
    busy.value = true;
    error.value = null;
    try {
      await work();
    } catch (cause) {
      error.value = errorText(cause);
    }
    busy.value = false;
  }
  return { busy: busy.value, error: error.value, run };
}

export interface Loaded<T> {
  value: T | null;
  error: string | null;
  reload(): Promise<void>;
  /** Makes a change and loads again. If it fails, `error` says why. */
  change(work: () => Promise<unknown>): Promise<void>;
  /** As `change`, for one that removes a row. A double click removes that row, once. */
  remove(row: string, work: () => Promise<unknown>): Promise<void>;
}

/** Loads once, when the component appears. */
export function useLoaded<T>(load: () => Promise<T>): Loaded<T> {
  const [value, error] = [useSignal<T | null>(null), useSignal<string | null>(null)];
  const [latest, leaving] = [useRef(0), useRef(new Set<string>())];
  async function change(work: () => Promise<unknown>): Promise<void> {
    error.value = null;
    const report = (cause: unknown): void => {
      error.value ??= errorText(cause);
    };
    await work().catch(report);
    const turn = ++latest.current;
    await load().then(async (answer) => {
      await rowsMayMove();
      if (turn === latest.current) value.value = answer;
    }, report);
  }
  async function remove(row: string, work: () => Promise<unknown>): Promise<void> {
    if (leaving.current.has(row)) return;
    leaving.current.add(row);
    holdRows();
    await change(work);
    leaving.current.delete(row);
  }
  const reload = (): Promise<void> => change(async () => {});
  useEffect(() => void reload(), []);
  return { value: value.value, error: error.value, reload, change, remove };
}
