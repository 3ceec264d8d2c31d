/** What one person prefers, kept in their browser and never in a link. */

import { computed, effect, type ReadonlySignal, type Signal, signal } from "@preact/signals";
import type { ThemeName } from "../../paint/theme";
import { ApiError } from "../../source/http";
import type * as Chinese from "../text/chinese";
import { en } from "../text/en";

export const storageKey = (name: string): string => `opscope.${name}`;

/** Where storage is forbidden, a preference lasts as long as the page. */
export function remembered<T>(name: string, initial: T): Signal<T> {
  const key = storageKey(name);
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

export const chosenLanguage = remembered<"en" | "zh">(
  "language",
  navigator.language.startsWith("zh") ? "zh" : "en",
);
const fetched = signal<typeof Chinese | null>(null);

/** Resolves once the chosen language can be shown. If its texts cannot be fetched, the page stays in English. */
export async function loadLanguage(): Promise<void> {
  if (chosenLanguage.peek() === "zh") fetched.value ??= await import("../text/chinese").catch(() => null);
}
chosenLanguage.subscribe(() => void loadLanguage());

const chineseInUse = computed(() => (chosenLanguage.value === "zh" ? fetched.value : null));
export const language = computed(() => (chineseInUse.value ? "zh" : "en"));
export const words = computed(() => chineseInUse.value?.zh ?? en);

/** The texts of a part that not every page loads. */
export const translated = <T>(english: T, chinese: NoInfer<T>): ReadonlySignal<T> =>
  computed(() => (language.value === "zh" ? chinese : english));

effect(() => {
  document.documentElement.dataset.theme = themeName.value;
  document.documentElement.lang = language.value === "zh" ? "zh-Hans" : "en";
});

export function errorText(error: unknown): string {
  if (error instanceof ApiError && error.status === 0) return words.peek().common.unreachable;
  if (error instanceof ApiError && chineseInUse.value) return chineseInUse.value.inChinese(error);
  return error instanceof Error ? error.message : String(error);
}
