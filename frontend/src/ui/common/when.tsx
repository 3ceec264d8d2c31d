import type { JSX } from "preact";
import { language } from "./preferences";

export const dateText = (at: string): string =>
  new Date(at).toLocaleDateString(language.value, { dateStyle: "medium" });

export const timeText = (at: string): string =>
  new Date(at).toLocaleString(language.value, { dateStyle: "medium", timeStyle: "short" });

/** The time of something that happened today, and otherwise its date. */
export function When({ at }: { at: string }): JSX.Element {
  const date = new Date(at);
  const today = date.toDateString() === new Date().toDateString();
  return (
    <time dateTime={at} title={timeText(at)}>
      {today ? date.toLocaleTimeString(language.value, { timeStyle: "short" }) : dateText(at)}
    </time>
  );
}
