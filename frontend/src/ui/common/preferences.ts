/** What one person prefers, kept in their browser and never in a link. */

import { computed, effect, type ReadonlySignal, type Signal, signal } from "@preact/signals";
import type { ThemeName } from "../../paint/theme";
import { ApiError } from "../../source/http";
import { en } from "../text/en";
import { inChinese } from "../text/refusals";
import { zh } from "../text/zh";

/** Where storage is forbidden, a preference lasts as long as the page. */
export function remembered<T>(name: string, initial: T): Signal<T> {
  const key = `opscope.${name}`;
  const value = signal(initial);
  try {
    value.value = JSON.parse(localStorage.getItem(key) ?? "null") ?? initial;
    value.subscribe((now) =>
      now === initial ? localStorage.removeItem(key) : localStorage.setItem(key, JSON.stringify(now)),
    );
  } catch {}
  return value;
}

function matching(query: string): Signal<boolean> {
  const media = matchMedia(query);
  const matches = signal(media.matches);
  media.addEventListener("change", () => {
    matches.value = media.matches;
  });
  return matches;
}

const systemIsDark = matching("(prefers-color-scheme: dark)");
export const reducedMotion = matching("(prefers-reduced-motion: reduce)");

export const chosenTheme = remembered<ThemeName | null>("theme", null);
export const themeName = computed<ThemeName>(
  () => chosenTheme.value ?? (systemIsDark.value ? "dark" : "light"),
);

export const language = remembered<"en" | "zh">(
  "language",
  navigator.language.startsWith("zh") ? "zh" : "en",
);
export const words = computed(() => (language.value === "zh" ? zh : en));

/** The texts of a part that not every page loads. */
export const translated = <T>(english: T, chinese: NoInfer<T>): ReadonlySignal<T> =>
  computed(() => (language.value === "zh" ? chinese : english));

effect(() => {
  document.documentElement.dataset.theme = themeName.value;
  document.documentElement.lang = language.value === "zh" ? "zh-Hans" : "en";
});

export function errorText(error: unknown): string {
  if (error instanceof ApiError && error.status === 0) return words.peek().common.unreachable;
  if (error instanceof ApiError && language.value === "zh") return inChinese(error);
  return error instanceof Error ? error.message : String(error);
}
